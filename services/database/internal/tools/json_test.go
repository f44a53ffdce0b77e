package tools

import (
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

func randomText(r *rand.Rand) string {
	pieces := []string{"{", "}", ",", `"`, `\`, "NULL", " ", "\x01", "é", "0", "12", "-", ".", "e", "+"}
	var b strings.Builder
	for range r.IntN(6) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

// randomArray returns an array as PostgreSQL writes it, and as JSON reads it.
func randomArray(r *rand.Rand, depth int) (string, []any) {
	var items []string
	values := []any{}
	for range r.IntN(4) {
		item, value := "NULL", any(nil)
		if depth > 1 {
			item, value = randomArray(r, depth-1)
		} else if r.IntN(5) > 0 {
			item = randomText(r)
			value = item
			if item == "" || item == "NULL" || strings.ContainsAny(item, `{},"\ `) {
				item = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(item) + `"`
			}
		}
		items, values = append(items, item), append(values, value)
	}
	return "{" + strings.Join(items, ",") + "}", values
}

func TestArraysRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		literal, want := randomArray(r, 1+r.IntN(3))
		text := appendCell(nil, &driver.Cell{Array: true, Data: []byte(literal)})
		var got any
		if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %s: %v", literal, text, err)
		}
	}
}

func FuzzCell(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		f.Add([]byte(randomText(r)))
	}
	f.Add([]byte("a\xff\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for kind := range driver.Binary + 1 {
			for _, array := range []bool{false, true} {
				text := appendCell(nil, &driver.Cell{Kind: kind, Array: array, Data: data})
				if !json.Valid(text) || !utf8.Valid(text) {
					t.Fatalf("%q of kind %d became %q", data, kind, text)
				}
			}
		}
		got, want := "", string(data)
		if !utf8.Valid(data) {
			want = `\x` + hex.EncodeToString(data)
		}
		if err := json.Unmarshal(appendString(nil, data), &got); err != nil || got != want {
			t.Fatalf("%q came back as %q: %v", data, got, err)
		}
	})
}
