package notice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// maxPromptArguments is what a few chat messages hold. Longer arguments are not cut, since nobody
// should approve what they have not seen: the prompt sends the user to the console.
const maxPromptArguments = 8 << 10

// Prompt asks for a decision. Group is the title of the group that the call came from, if it did.
func Prompt(language string, a core.Approval, group string) (text string, actions []protocol.Action) {
	head := texts.In(language, "prompt.heading", Code(a.ToolID))
	switch {
	case a.Resource != "" && a.ResourceLabel != "" && a.ResourceLabel != a.Resource:
		head += texts.In(language, "prompt.on_resource", Code(a.ResourceLabel+" ("+a.Resource+")"))
	case a.Resource != "" || a.ResourceLabel != "":
		head += texts.In(language, "prompt.on_resource", Code(max(a.Resource, a.ResourceLabel)))
	}
	parts := []string{head}
	if group != "" {
		parts = append(parts, texts.In(language, "prompt.asked_in_group", Code(group)))
	}
	if a.Summary != "" {
		parts = append(parts, Code(a.Summary))
	}
	yes, no := core.DecisionText(a.ID, texts.In(language, "prompt.approve_word")), core.DecisionText(a.ID, texts.In(language, "prompt.reject_word"))
	actions = []protocol.Action{{Label: texts.In(language, "prompt.reject_button"), Text: core.DecisionText(a.ID, "reject")}}
	if len(a.Arguments) > maxPromptArguments {
		return strings.Join(append(parts, texts.In(language, "prompt.arguments_too_long")), "\n\n"), actions
	}
	parts = append(parts, arguments(a.Arguments)...)
	switch a.Approver {
	case core.ByAdmin:
		parts = append(parts, texts.In(language, "prompt.needs_admin"))
	case core.BySecond:
		parts = append(parts, texts.In(language, "prompt.needs_second_person"))
	}
	actions = append([]protocol.Action{{Label: texts.In(language, "prompt.approve_button"), Text: core.DecisionText(a.ID, "approve")}}, actions...)
	if a.Grantable {
		actions = append(actions, protocol.Action{Label: texts.In(language, "prompt.grant_button"), Text: core.DecisionText(a.ID, "approve session")})
	}
	return strings.Join(append(parts, texts.In(language, "prompt.how_to_decide"), Code(yes), Code(no)), "\n\n"), actions
}

// Choices says how to decide an approval.
func Choices(language string, approvalID core.ApprovalID) string {
	return texts.In(language, "prompt.unclear", Code(core.DecisionText(approvalID, texts.In(language, "prompt.approve_word"))), Code(core.DecisionText(approvalID, texts.In(language, "prompt.reject_word"))))
}

// arguments gives each argument a block of its own, so that no value can pose as another argument.
// Text is shown as it is, unless it is blank at an end or hides characters: then it is shown as JSON.
func arguments(object json.RawMessage) (blocks []string) {
	dec := jsontext.NewDecoder(bytes.NewReader(object))
	for _, err := dec.ReadToken(); err == nil && dec.PeekKind() == '"'; {
		token, _ := dec.ReadToken()
		name := token.String()
		var value jsontext.Value
		if value, err = dec.ReadValue(); err != nil {
			break
		}
		var text string
		if json.Unmarshal(value, &text) == nil && text != "" && text == strings.TrimSpace(text) && !core.HidesCharacters(text) {
			blocks = append(blocks, Code(name)+"\n"+Fence("", text))
		} else {
			blocks = append(blocks, Code(name)+" (JSON)\n"+Fence("json", reveal(string(value))))
		}
	}
	return blocks
}

// reveal writes hidden characters as JSON escapes.
func reveal(s string) string {
	var b strings.Builder
	done := 0
	for at, r := range core.HiddenCharacters(s) {
		b.WriteString(s[done:at])
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		done = at + utf8.RuneLen(r)
	}
	return b.String() + s[done:]
}

// ticks returns a run of at least n backticks that text does not hold.
func ticks(text string, n int) string {
	run := 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

// Code keeps any text on one line and free of markup.
func Code(text string) string {
	text = reveal(strings.Join(strings.Fields(text), " "))
	mark := ticks(text, 1)
	if len(mark) > 1 || text == "" {
		text = " " + text + " "
	}
	return mark + text + mark
}

// Fence keeps any text as it is, in a code block.
func Fence(language, text string) string {
	mark := ticks(text, 3)
	return mark + language + "\n" + text + "\n" + mark
}
