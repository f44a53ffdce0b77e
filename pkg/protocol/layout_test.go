package protocol

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
)

// filled sets every field but an Error, so that a field which the layout lacks is noticed.
func filled[T any](suffix string) (v T) {
	var fill func(reflect.Value)
	fill = func(s reflect.Value) {
		for field, v := range s.Fields() {
			switch v.Interface().(type) {
			case *Error:
			case string, Type:
				v.SetString(field.Name + suffix)
			case []string:
				v.Set(reflect.ValueOf([]string{"a" + suffix, "b"}))
			case json.RawMessage:
				v.SetBytes([]byte(`{"n":1,"result":{"arguments":[{}]}}`))
			case int64:
				v.SetInt(70)
			case bool:
				v.SetBool(true)
			default:
				fill(v)
			}
		}
	}
	fill(reflect.ValueOf(&v).Elem())
	return v
}

func TestTheLayoutHasEveryFieldAsEncodingJSONWritesIt(t *testing.T) {
	const awkward = "\"\\\n\x00中\xff"
	for _, v := range []interface{ layOut() []byte }{Packet{}, Invoke{}, InvokeAck{}, filled[Packet](awkward), filled[Invoke](awkward), filled[InvokeAck](awkward)} {
		got := v.layOut()
		want, _ := json.Marshal(v)
		var a, b any
		if json.Unmarshal(got, &a) != nil || json.Unmarshal(want, &b) != nil || !reflect.DeepEqual(a, b) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestArgumentsThatAreNotJSONAreNotSent(t *testing.T) {
	for _, arguments := range []string{`{"a":`, `{},"tool_id":"other"`} {
		if p, err := NewPacket(TypeInvoke, "", Invoke{ToolID: "t", Arguments: []byte(arguments)}); err == nil {
			t.Errorf("made %s", p.Payload)
		}
	}
}

func laidOut() [][]byte {
	return [][]byte{filled[Packet]("").layOut(), filled[Invoke]("").layOut(), filled[InvokeAck]("").layOut(), Invoke{Arguments: []byte("{}")}.layOut()}
}

// readDirectly reports whether a direct reader took data, and fails unless the library reads the same.
func readDirectly(t *testing.T, data []byte) (taken bool) {
	compare := func(ok bool, got, want any) {
		if !ok {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s was declined, but left %+v", data, got)
			}
			return
		}
		taken = true
		if err := jsonv2.Unmarshal(data, want, lenient); err != nil && !tooDeep(data) || err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, want %+v, %v", data, got, want, err)
		}
	}
	p, ok := readPacket(data)
	compare(ok, &p, new(Packet))
	call, ack := new(Invoke), new(InvokeAck)
	compare(call.read(data), call, new(Invoke))
	compare(ack.read(data), ack, new(InvokeAck))
	return taken
}

func TestTheLayoutIsReadAsTheLibraryReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", `"`, `\`, `\u0041`, ",", ":", "{", "}", "[", "]", " ", "\n", "0", "-", "e", "é", "\xff", "null", `"type":"x",`, `},"x":{`, "99999999999999999999"}
	for _, data := range laidOut() {
		if !readDirectly(t, data) {
			t.Errorf("%s was not read directly", data)
		}
		for range 5000 {
			changed := slices.Clone(data)
			for range 1 + random.IntN(2) {
				at := random.IntN(len(changed) + 1)
				changed = slices.Replace(changed, at, min(at+random.IntN(3), len(changed)), []byte(pieces[random.IntN(len(pieces))])...)
			}
			readDirectly(t, changed)
		}
	}
}

func FuzzLayout(f *testing.F) {
	for _, data := range laidOut() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { readDirectly(t, data) })
}
