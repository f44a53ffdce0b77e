package notice

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// shown returns the code blocks of a prompt, as a Markdown reader finds them, with whether each is JSON.
func shown(markdown string) (blocks []string, isJSON []bool) {
	source := []byte(markdown)
	for n := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
		if code, ok := n.(*ast.FencedCodeBlock); ok {
			blocks = append(blocks, string(bytes.TrimSuffix(code.Lines().Value(source), []byte("\n"))))
			isJSON = append(isJSON, string(code.Language(source)) == "json")
		}
	}
	return blocks, isJSON
}

func TestAPromptShowsEachArgumentExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{
		"`", "```", "\n", "\n\n", " ", "\t", "DELETE", "**", "<b>", "\u202e", "\r", "\u200b", "删除", "~~~", `"`, `\`,
	}
	for range 2000 {
		var value string
		for range random.IntN(8) {
			value += pieces[random.IntN(len(pieces))]
		}
		encoded, _ := json.Marshal(value)
		prompt, _ := Prompt(core.User{},
			core.Approval{ID: "apr_1", ToolID: "db_execute_sql", Summary: value, ResourceLabel: value,
				Arguments: []byte(`{"sql":` + string(encoded) + `,"params":[9007199254740993]}`)}, value)
		blocks, isJSON := shown(prompt)
		if len(blocks) != 2 || blocks[1] != "[9007199254740993]" || core.HidesCharacters(prompt) {
			t.Fatalf("%q gave:\n%s", value, prompt)
		}
		got := blocks[0]
		if isJSON[0] {
			_ = json.Unmarshal([]byte(got), &got)
		}
		if got != value {
			t.Fatalf("%q is shown as %q", value, got)
		}
	}
}

func TestArgumentsTooLongForAChatCannotBeApprovedByButton(t *testing.T) {
	prompt, actions := Prompt(core.User{Preferences: core.Preferences{Language: core.Chinese}}, core.Approval{
		ID:        "apr_1",
		Arguments: []byte(`{"sql":"` + strings.Repeat("x", 9000) + `"}`),
	}, "")
	if len(actions) != 1 || actions[0].Text != "@{approval:apr_1} reject" || !strings.Contains(prompt, "控制台") {
		t.Fatalf("got %+v with:\n%s", actions, prompt)
	}
}
