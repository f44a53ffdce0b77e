package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"

	noResult = "outcome_unknown: this call was interrupted and has no result. It may or may not have run. " +
		"Do not repeat a change without checking first."
)

// entry is a message of a history that the APIs accept. The roles of user and assistant
// alternate, and an assistant's entry holds the results of its own calls.
type entry struct {
	role   string
	text   string
	images []*pb.Image
	calls  []call
	state  providerState
}

// call is a tool call of the history, with its result.
type call struct {
	// id is what is sent: the provider's own, or else neutralID.
	id, neutralID string
	// storedID is the id by which the server names the call in its result.
	storedID  string
	name      string
	arguments json.RawMessage

	answered bool
	result   string
	isError  bool
	images   []*pb.Image
}

// markedResult is the result for the formats that have no mark for an error.
func (c call) markedResult() string {
	if c.isError {
		return "Error: " + c.result
	}
	return c.result
}

// prepare repairs a copy of the history, and adds the screenshot.
func prepare(req *pb.PlanRequest) []entry {
	entries := pair(req.GetHistory(), req.GetModel())
	if len(entries) == 0 || entries[0].role != roleUser {
		entries = slices.Insert(entries, 0, entry{role: roleUser, text: "[The conversation goes on from the summary.]"})
	}
	if last := entries[len(entries)-1]; last.role == roleAssistant && last.calls == nil {
		entries = append(entries, entry{role: roleUser, text: "[Continue.]"})
	}
	shot := req.GetScreenshot()
	if len(shot.GetData()) > 0 && req.GetModel().GetVision() {
		attachToLastCall(entries, shot)
	}
	assignCallIDs(entries, req.GetModel())
	return entries
}

func attachToLastCall(entries []entry, picture *pb.Image) {
	for _, e := range slices.Backward(entries) {
		if len(e.calls) > 0 {
			last := &e.calls[len(e.calls)-1]
			last.images = append(slices.Clip(last.images), picture)
			return
		}
	}
}

// pair gives every call one result. A result belongs to the assistant message before
// it, even past a user message that came in between; any other result is dropped.
func pair(history []*pb.Message, m *pb.Model) []entry {
	var entries []entry
	// open is the calls of the latest assistant message. It shares its array with that message's entry.
	var open []call
	ids := neutralIDs{}
	for _, message := range history {
		switch message.GetRole() {
		case roleTool:
			answerCall(open, message)
		case roleAssistant:
			open = unansweredCalls(message, ids)
			entries = appendEntry(entries, entry{
				role:  roleAssistant,
				text:  textOf(message),
				calls: open,
				state: replayable(message, m),
			})
		default:
			entries = appendEntry(entries, entry{role: roleUser, text: textOf(message), images: message.GetImages()})
		}
	}
	return entries
}

// textOf treats a text of only white space as none, because APIs refuse it.
func textOf(message *pb.Message) string {
	if strings.TrimSpace(message.GetText()) == "" {
		return ""
	}
	return message.GetText()
}

// unansweredCalls returns a message's calls, each with the result that stays if no other comes.
func unansweredCalls(message *pb.Message, ids neutralIDs) []call {
	var calls []call
	for _, c := range message.GetCalls() {
		arguments, _ := parseArguments(c.GetArguments())
		calls = append(calls, call{
			storedID:  c.GetId(),
			neutralID: ids.next(c.GetId()),
			name:      toolName(c.GetToolId()),
			arguments: arguments,
			result:    noResult,
			isError:   true,
		})
	}
	return calls
}

// answerCall gives a result to the first of the calls that waits for it.
func answerCall(calls []call, result *pb.Message) {
	i := slices.IndexFunc(calls, func(c call) bool { return !c.answered && c.storedID == result.GetCallId() })
	if i < 0 {
		return
	}
	calls[i].answered = true
	calls[i].result = cmp.Or(textOf(result), "[No output.]")
	calls[i].isError = result.GetIsError()
	calls[i].images = result.GetImages()
}

// appendEntry drops an empty entry, and joins two of one role unless calls stand between them.
func appendEntry(entries []entry, e entry) []entry {
	if e.text == "" && len(e.images) == 0 && e.calls == nil {
		return entries
	}
	if len(entries) == 0 {
		return []entry{e}
	}
	last := &entries[len(entries)-1]
	if last.role != e.role || last.calls != nil {
		return append(entries, e)
	}
	e.text = paragraphs(last.text, e.text)
	e.images = slices.Concat(last.images, e.images)
	*last = e
	return entries
}

// parseArguments returns the text if it is one JSON object, and {} if not. It repairs nothing.
func parseArguments(text []byte) (arguments json.RawMessage, ok bool) {
	text = bytes.TrimSpace(text)
	if isObject(text) && json.Valid(text) && utf8.Valid(text) {
		return text, true
	}
	return json.RawMessage(`{}`), false
}

func paragraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}
