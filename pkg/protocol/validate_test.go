package protocol

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const card = `{"schema":"xagent.connector/v1","protocol_version":"4.3","connector_card_id":"im.test",
"connector":{"name":"Test","version":"1"},"supports":{"profiles":["p"]},"relay_paths":["ext/ws"],"future":1,
"tools":[{"tool_id":"a.b","profile":"p","input_schema":{"type":"object","properties":{"x":{}}}},
{"tool_id":"c","effect":"read","input_schema":{"type":"object"}}],
"auth_flows":[{"id":"f","type":"form","fields":[{"name":"n","label":"N","input_type":"password","secret":true}]},
{"id":"q","type":"qr_login","download":{"path":"/x.zip"}}]}`

func TestParseCardFillsInDefaults(t *testing.T) {
	for _, version := range admitted {
		c, err := ParseCard([]byte(strings.Replace(card, "4.3", version, 1)))
		if err != nil || c.Supports.ChannelMode != ModeSingle ||
			c.Tools[0].Effect != EffectWrite || c.Tools[1].Effect != EffectRead {
			t.Errorf("%s: got %+v, %v", version, c, err)
		}
	}
}

func TestParseCardNamesTheBrokenRule(t *testing.T) {
	for want, edits := range map[string][]string{
		"protocol 5.0; this host speaks 4.3": {`"4.3"`, `"5.0"`, `"tools":[`, `"tools":[7,`},
		"protocol 1.0":                       {`"protocol_version":"4.3",`, ``},
		"protocol 4.4":                       {`"4.3"`, `"4.4"`},
		"not the JSON object":                {`{"schema"`, `<html>`},
		"schema is":                          {"connector/v1", "connector/v2"},
		`"im/test" must be`:                  {"im.test", "im/test"},
		`".." must be`:                       {"im.test", ".."},
		"connector.version":                  {`"version":"1"`, `"version":""`},
		"profiles is empty":                  {`["p"]`, `[]`},
		"3.0 Card must": {`"4.3"`, `"3.0"`,
			`"profiles"`, `"user_channel_mode":"multiple","profiles"`},
		"neither single":                 {`"profiles"`, `"user_channel_mode":"many","profiles"`},
		"its id must match":              {"a.b", strings.Repeat("a", 257)},
		`tool "c": it is declared twice`: {"a.b", "c"},
		"not in supports.profiles":       {`"profile":"p"`, `"profile":"q"`},
		"its effect":                     {`"read"`, `"none"`},
		"of type object":                 {`{"type":"object"}`, `{"type":"array"}`},
		"named connector_card_id":        {`"x":{}`, `"connector_card_id":{}`},
		`flow "f": it is declared twice`: {`"id":"q"`, `"id":"f"`},
		"its effect must be read":        {`"tool_id":"a.b"`, `"tool_id":"a.b","listing":"all"`},
		"must not take a resource_key": {`"a.b"`,
			`"a.b","listing":"all","effect":"read"`, `"x"`, `"resource_key"`},
		"at least one field": {"qr_login", "form"},
		"input_type":         {`"password"`, `"number"`},
		"no default":         {`"secret":true`, `"secret":true,"default_value":"x"`},
		"download path":      {"/x.zip", "//elsewhere/x.zip"},
		"relay path":         {"ext/ws", "ext/../ws"},
	} {
		_, err := ParseCard([]byte(strings.NewReplacer(edits...).Replace(card)))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// stable checks that a Card which is admitted is admitted again after the host has stored it.
func stable(t *testing.T, data []byte) bool {
	c, err := ParseCard(data)
	if err != nil {
		return false
	}
	stored, _ := json.Marshal(c)
	c, err = ParseCard(stored)
	if again, _ := json.Marshal(c); err != nil || string(again) != string(stored) {
		t.Fatalf("%s came back as %s, %v", stored, again, err)
	}
	return true
}

func TestDamagedCardsAreRefusedOrStable(t *testing.T) {
	random, admitted := rand.New(rand.NewPCG(2, 2)), 0
	values := []any{nil, "", "x", 1, true, []any{}, []any{nil}, map[string]any{}}
	var damage func(v any) any
	damage = func(v any) any {
		if random.IntN(30) == 0 {
			return values[random.IntN(len(values))]
		}
		switch v := v.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(v)) {
				v[name] = damage(v[name])
			}
		case []any:
			for i := range v {
				v[i] = damage(v[i])
			}
		}
		return v
	}
	for range 1000 {
		var v any
		_ = json.Unmarshal([]byte(card), &v)
		if data, _ := json.Marshal(damage(v)); stable(t, data) {
			admitted++
		}
	}
	if admitted == 0 || admitted == 1000 {
		t.Fatalf("%d of 1000 were admitted", admitted)
	}
}

func FuzzParseCard(f *testing.F) {
	f.Add([]byte(card))
	f.Fuzz(func(t *testing.T, data []byte) { stable(t, data) })
}

func TestParseBaseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"\ufeff HTTP://Host:1/a/b//\r\n": "http://host:1/a/b", "https://[::1]": "https://[::1]",
		"host:1": "", "ws://host": "", "http://": "", "http://u:marked@host": "",
		"http://host?marked": "", "http://host/#": "", "http://marked host": "",
	} {
		u, err := ParseBaseURL(raw)
		if (err != nil) != (want == "") || err == nil && u.String() != want ||
			strings.Contains(fmt.Sprint(err), "marked") {
			t.Errorf("%q: got %v, %v", raw, u, err)
		}
	}
}

func TestSkillPathAllowed(t *testing.T) {
	for path, want := range map[string]bool{
		"SKILL.md": true, "a/b.YAML": true, "..a.txt": true,
		"run.sh": false, "": false, "/a.md": false, "../a.md": false,
		"a/../../b.md": false, `a\b.md`: false, "C:a.md": false, "a//b.md": false,
	} {
		if SkillPathAllowed(path) != want {
			t.Errorf("%q: want %t", path, want)
		}
	}
}

func TestVersionsCompareAsNumbers(t *testing.T) {
	ordered := []string{"junk", "3.0", "4.3", "4.10", "10.0"}
	for i := 1; i < len(ordered); i++ {
		if CompareVersions(ordered[i-1], ordered[i]) >= 0 || CompareVersions(ordered[i], ordered[i]) != 0 {
			t.Errorf("%s is not below %s", ordered[i-1], ordered[i])
		}
	}
}
