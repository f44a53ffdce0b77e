package redact_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
)

// marked writes the placeholder as #, to keep the tables short.
func marked(text string) string { return strings.ReplaceAll(text, "#", protocol.Hidden) }

func TestSecretsAreFoundBehindPlaceholders(t *testing.T) {
	for _, c := range []struct {
		arguments, shown string
		want             []string
	}{
		{`{"text":"hunter2"}`, `{"text":"#"}`, []string{"hunter2"}},
		{`{"input":"hunter2\nls\n"}`, `{"input":"#\nls\n"}`, []string{"hunter2"}},
		{`{"sql":"by 'a1' replace 'b2'"}`, `{"sql":"by '#' replace '#'"}`, []string{"a1", "b2"}},
		{`{"params":["bo",1234,7]}`, `{"params":["bo","#",7]}`, []string{"1234"}},
		{`{"login":{"pin":"99","key":["k1"]}}`, `{"login":"#"}`, []string{"99", "k1"}},
		{`{"url":"https://bo:密码@shop"}`, `{"url":"https://bo:***@shop"}`, []string{"密码"}},
		{`{"text":"a\"b"}`, `{"text":"#"}`, []string{`a"b`, `a\"b`}},
		{`{"key":"a"}`, `{"key":"#"}`, nil},
		{`{"a":1.0,"b":"same"}`, `{"b":"same","a":1}`, nil},
	} {
		got := redact.Between(json.RawMessage(c.arguments), json.RawMessage(marked(c.shown)))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s shown as %s gave %q", c.arguments, c.shown, got)
		}
	}
}

func TestOneTypedDigitIsNotTakenOutOfOtherText(t *testing.T) {
	secrets := redact.Between(json.RawMessage(`{"text":"4"}`), json.RawMessage(marked(`{"text":"#"}`)), "4", "it's")
	if got := secrets.Text("it's 4 at 4.50"); got != marked("# 4 at 4.50") {
		t.Errorf("got %q", got)
	}
}

func TestTextKeepsAllButTheSecrets(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"x", "set x for the example, 'x'", "set # for the example, '#'"},
		{"abc123", "密码是abc123。", "密码是#。"},
		{"long-password", "mysql -plong-password1", "mysql -p#1"},
		{"secret", marked("# and secret"), "# and #"},
		{"!a", "yes!a !ab", "yes# !ab"},
	} {
		if got := (redact.Secrets{}).With(c.secret).Text(c.text); got != marked(c.want) {
			t.Errorf("hiding %q in %q gave %q", c.secret, c.text, got)
		}
	}
	overlapping := redact.Secrets{}.With("first-and-", "and-second")
	if got := overlapping.Text("<first-and-second>"); got != marked("<#>") {
		t.Errorf("overlapping secrets gave %q", got)
	}
}

func TestJSONChangesOnlyInItsStringValues(t *testing.T) {
	secrets := redact.Secrets{}.With("12", "pa<ss")
	got := secrets.JSON(json.RawMessage(`{"12": 12, "b":[ "12","pa\u003css",9007199254740993], "c":"\u0041"}`))
	if want := marked(`{"12": 12, "b":[ "#","#",9007199254740993], "c":"\u0041"}`); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWithholdKeepsOnlyWhatIsPlain(t *testing.T) {
	got := redact.Withhold(json.RawMessage(`{"ref":"e7","text":"pw","pin":1,"resource_key":"shop"}`), []string{"ref"})
	if want := `{"pin":"[not kept]","ref":"e7","resource_key":"shop","text":"[not kept]"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
	if !redact.HasPlaceholder(got) || !redact.HasPlaceholder(json.RawMessage(`{"a":["x\u005bhidden secret]"]}`)) {
		t.Error("a placeholder was missed")
	}
	if redact.HasPlaceholder(json.RawMessage(`{"sql":"select '[not kept]'"}`)) {
		t.Error("ordinary text was taken for a placeholder")
	}
}

// checkHidden marks a value in a call, and expects it to be found, and gone from a message about it.
func checkHidden(t *testing.T, before, value, after string) {
	value = strings.ToValidUTF8("Zq7~"+value+"~9Kz", "?")
	before, after = strings.ToValidUTF8(before, "?"), strings.ToValidUTF8(after, "?")
	if strings.Contains(before+value+after, protocol.Hidden) {
		return // the server refuses such a call
	}
	arguments, _ := json.Marshal(map[string]string{"sql": before + value + after})
	shown, _ := json.Marshal(map[string]string{"sql": before + protocol.Hidden + after})
	secrets := redact.Between(arguments, shown)
	var hidden map[string]string
	if err := json.Unmarshal(secrets.JSON(arguments), &hidden); err != nil {
		t.Fatalf("%s is no longer JSON: %v", arguments, err)
	}
	if strings.Contains(hidden["sql"], value) || !strings.Contains(hidden["sql"], protocol.Hidden) {
		t.Fatalf("%q is still in %q", value, hidden["sql"])
	}
	if again := secrets.Text(hidden["sql"]); again != hidden["sql"] {
		t.Fatalf("hiding twice turned %q into %q", hidden["sql"], again)
	}
}

func TestAnyMarkedValueIsHidden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "'", `"`, `\`, " ", "\n", "密", "<", "[", "]", "secret", "\x00"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(8) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 2000 {
		checkHidden(t, text(), text(), text())
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("create user bo password '", "it''s", "'")
	f.Fuzz(checkHidden)
}
