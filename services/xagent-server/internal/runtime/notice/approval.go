package notice

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// maxPromptArguments is what a few chat messages hold. Longer arguments are not cut, since nobody
// should approve what they have not seen: the prompt sends the user to the console.
const maxPromptArguments = 8 << 10

// Prompt asks for a decision. Group is the title of the group that the call came from, if it did.
func Prompt(language string, approval core.Approval, group string) (text string, actions []protocol.Action) {
	button := func(label locale.Code, decision string) protocol.Action {
		return protocol.Action{Label: texts.In(language, label), Text: core.DecisionText(approval.ID, decision)}
	}
	reject := button("prompt.reject_button", "reject")

	paragraphs := introduction(language, approval, group)
	if len(approval.Arguments) > maxPromptArguments {
		paragraphs = append(paragraphs, texts.In(language, "prompt.arguments_too_long"))
		return strings.Join(paragraphs, "\n\n"), []protocol.Action{reject}
	}
	paragraphs = append(paragraphs, arguments(approval.Arguments)...)
	switch approval.Approver {
	case core.ByAdmin:
		paragraphs = append(paragraphs, texts.In(language, "prompt.needs_admin"))
	case core.BySecond:
		paragraphs = append(paragraphs, texts.In(language, "prompt.needs_second_person"))
	}
	yes, no := replies(language, approval.ID)
	paragraphs = append(paragraphs, texts.In(language, "prompt.how_to_decide"), yes, no)

	actions = []protocol.Action{button("prompt.approve_button", "approve"), reject}
	if approval.Grantable {
		actions = append(actions, button("prompt.grant_button", "approve session"))
	}
	return strings.Join(paragraphs, "\n\n"), actions
}

// Choices says how to decide an approval.
func Choices(language string, approvalID core.ApprovalID) string {
	yes, no := replies(language, approvalID)
	return texts.In(language, "prompt.unclear", yes, no)
}

// replies returns what a user types to approve and to reject, as Markdown code.
func replies(language string, approvalID core.ApprovalID) (yes, no string) {
	yes = core.DecisionText(approvalID, texts.In(language, "prompt.approve_word"))
	no = core.DecisionText(approvalID, texts.In(language, "prompt.reject_word"))
	return Code(yes), Code(no)
}

// introduction returns the paragraphs that say which call waits, and where it came from.
func introduction(language string, approval core.Approval, group string) []string {
	heading := texts.In(language, "prompt.heading", Code(approval.ToolID))
	if resource := resourceName(approval); resource != "" {
		heading += texts.In(language, "prompt.on_resource", Code(resource))
	}
	paragraphs := []string{heading}
	if group != "" {
		paragraphs = append(paragraphs, texts.In(language, "prompt.asked_in_group", Code(group)))
	}
	if approval.Summary != "" {
		paragraphs = append(paragraphs, Code(approval.Summary))
	}
	return paragraphs
}

// resourceName gives both the label and the key of a resource, where they differ.
func resourceName(approval core.Approval) string {
	key := approval.Resource
	label := approval.ResourceLabel
	if key == "" || label == "" || key == label {
		return cmp.Or(key, label)
	}
	return label + " (" + key + ")"
}

// arguments gives each argument a block of its own, in the order of the call, so that no value can pose as another
// argument. The Executor has checked that they are one JSON object.
func arguments(object json.RawMessage) []string {
	decoder := jsontext.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	var blocks []string
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String() // the token is void after the next read
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		blocks = append(blocks, argument(name, value))
	}
	return blocks
}

// argument shows a text as it is, unless it is blank at an end or hides characters. All else is shown as JSON.
func argument(name string, value jsontext.Value) string {
	var text string
	isText := json.Unmarshal(value, &text) == nil && text != ""
	if isText && text == strings.TrimSpace(text) && !core.HidesCharacters(text) {
		return Code(name) + "\n" + Fence("", text)
	}
	return Code(name) + " (JSON)\n" + Fence("json", reveal(string(value)))
}
