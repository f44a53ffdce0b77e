package protocol

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const opening = `{"schema":"xagent.connector.packet/v1","packet_id":"p1","type":"ping"`

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
}

func TestDecodePacket(t *testing.T) {
	for frame, valid := range map[string]bool{
		opening + `}`: true,
		opening + `,"payload":null,"error":null,"future":[1]}`: true,
		opening + `,"payload": ` + nested(MaxDepth-1) + `}`:    true,
		opening + `,"x":"\"` + strings.Repeat("{", 99) + `"}`:  true,
		opening + `,"payload":` + nested(MaxDepth) + `}`:       false,
		opening + `,"x":"\\","y":` + nested(MaxDepth) + `}`:    false,
		opening + `,"payload":[]}`:                             false,
		opening + `,"time":"now"}`:                             false,
		opening + `}{}`:                                        false,
		opening:                                                false,
		strings.Replace(opening, "v1", "v2", 1) + `}`:          false,
		strings.Replace(opening, "ping", "", 1) + `}`:          false,
	} {
		p, err := DecodePacket([]byte(frame))
		if (err == nil) != valid || !valid && CodeOf(err) != CodeInvalidPacket {
			t.Errorf("%.150s: %v", frame, err)
		}
		if p.ID != "p1" {
			t.Errorf("%.150s: a refusal could not name the packet", frame)
		}
	}
}

func TestADecodeErrorNamesTheFieldAndNotItsValue(t *testing.T) {
	err := Packet{Type: TypeAuthStart, Payload: []byte(`{"input":{"password":739100}}`)}.Decode(new(AuthRequest))
	if CodeOf(err) != CodeInvalidPacket || !strings.Contains(err.Error(), "/input/password") ||
		strings.Contains(err.Error(), "739100") {
		t.Fatalf("got %v", err)
	}
}

func TestPacketsSurviveTheWire(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() (s string) {
		for range random.IntN(6) {
			s += pick(`"`, `\`, "{", "}", "<", "\n", "\x00", "\u2028", "字", "😀", "a")
		}
		return s
	}
	for range 1000 {
		ack := InvokeAck{ToolID: text(), ScreenshotRef: text()}
		result := pick("", `{}`, `{"n":9007199254740993}`, `{"d":0.10000000000000000001,"e":1e999}`, `{"s":"<\u0041"}`)
		if result != "" {
			ack.Result = json.RawMessage(result)
		}
		sent, err := NewPacket(TypeInvoke.Ack(), text(), ack)
		if err != nil {
			t.Fatal(err)
		}
		sent.ResourceKey = text()
		if random.IntN(2) == 0 {
			sent.Error = Busyf("%s", text())
		}
		frame, _ := sent.Encode()
		if direct, err := sent.EncodeWith(ack); string(direct) != string(frame) {
			t.Fatalf("Encode gave %s, and EncodeWith %s, %v", frame, direct, err)
		}
		got, err := DecodePacket(frame)
		clear(frame) // the link uses its buffer again
		var gotAck InvokeAck
		if err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("sent %+v, got %+v, %v", sent, got, err)
		}
		if err := got.Decode(&gotAck); err != nil || !reflect.DeepEqual(gotAck, ack) {
			t.Fatalf("sent %+v, got %+v, %v", ack, gotAck, err)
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

func TestPayloadsAreWrittenAsEncodingJSONWritesThem(t *testing.T) {
	for _, payload := range []any{
		Hello{}, Hello{Profiles: []string{}}, Descriptor{}, AuthState{}, ChatAck{}, ChatMessage{}, Invoke{}, Progress{},
		AuthRequest{Input: map[string]string{"b": "1", "a": "2"}}, struct{}{},
	} {
		p, err := NewPacket(TypePing, "", payload)
		want, _ := json.Marshal(payload)
		if string(p.Payload) != string(want) {
			t.Errorf("got %s, %v, want %s", p.Payload, err, want)
		}
	}
}

func FuzzDecodePacket(f *testing.F) {
	f.Add([]byte(opening + `,"error":{"code":"busy"},"payload":{"input":{"a":"\ud800"}}}`))
	f.Add([]byte(opening + `,"payload":` + nested(MaxDepth-1) + `}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := DecodePacket(data)
		if err != nil {
			if CodeOf(err) != CodeInvalidPacket {
				t.Fatalf("a refusal without its code: %v", err)
			}
			return
		}
		frame, _ := p.Encode()
		again, err := DecodePacket(frame)
		if second, _ := again.Encode(); err != nil || string(second) != string(frame) {
			t.Fatalf("%s came back as %s, %v", frame, second, err)
		}
	})
}
