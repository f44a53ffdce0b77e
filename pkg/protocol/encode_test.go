package protocol

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestEncodeWritesEveryFieldAsEncodingJSONDoes(t *testing.T) {
	full := Packet{Time: 7, Payload: json.RawMessage(`{"n":1}`)}
	for field, v := range reflect.ValueOf(&full).Elem().Fields() {
		if v.Kind() == reflect.String {
			v.SetString(field.Name + "\"\\\n\x00中\xff")
		}
	}
	for _, p := range []Packet{{}, full} {
		got, err := p.Encode()
		want, _ := json.Marshal(p)
		var a, b any
		if err != nil || json.Unmarshal(got, &a) != nil || json.Unmarshal(want, &b) != nil || !reflect.DeepEqual(a, b) {
			t.Errorf("got %s, want %s (%v)", got, want, err)
		}
	}
}
