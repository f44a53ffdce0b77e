package planner

import (
	"bytes"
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

	noResult = "outcome_unknown: this call was interrupted and has no result. It may or may not have run. Do not repeat a change without checking first."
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

type call struct {
	// id is what is sent: the provider's own, or else neutralID.
	id, neutralID string
	name          string
	arguments     json.RawMessage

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
	if shot := req.GetScreenshot(); len(shot.GetData()) > 0 && req.GetModel().GetVision() {
		for _, e := range slices.Backward(entries) {
			if n := len(e.calls); n > 0 {
				e.calls[n-1].images = append(slices.Clip(e.calls[n-1].images), shot)
				break
			}
		}
	}
	assignCallIDs(entries, req.GetModel())
	return entries
}

// pair gives every call one result. A result belongs to the assistant message before
// it, even past a user message that came in between; any other result is dropped.
func pair(history []*pb.Message, m *pb.Model) []entry {
	var (
		entries []entry
		ids     = neutralIDs{}
		stored  []*pb.ToolCall
		open    []call
	)
	for _, msg := range history {
		text := msg.GetText()
		if strings.TrimSpace(text) == "" {
			text = ""
		}
		e := entry{role: msg.GetRole(), text: text}
		switch e.role {
		case roleTool:
			for i := range open {
				if c := &open[i]; !c.answered && stored[i].GetId() == msg.GetCallId() {
					c.answered, c.result, c.isError, c.images = true, text, msg.GetIsError(), msg.GetImages()
					if text == "" {
						c.result = "[No output.]"
					}
					break
				}
			}
			continue
		case roleAssistant:
			for _, c := range msg.GetCalls() {
				arguments, _ := parseArguments(c.GetArguments())
				e.calls = append(e.calls, call{
					neutralID: ids.next(c.GetId()),
					name:      toolName(c.GetToolId()),
					arguments: arguments,
					result:    noResult,
					isError:   true,
				})
			}
			stored, open, e.state = msg.GetCalls(), e.calls, replayable(msg, m)
		default:
			e.role, e.images = roleUser, msg.GetImages()
		}
		if e.text == "" && len(e.images) == 0 && e.calls == nil {
			continue
		}
		if n := len(entries); n > 0 && entries[n-1].role == e.role && entries[n-1].calls == nil {
			e.text, e.images = paragraphs(entries[n-1].text, e.text), slices.Concat(entries[n-1].images, e.images)
			entries = entries[:n-1]
		}
		entries = append(entries, e)
	}
	return entries
}

// parseArguments returns the text if it is one JSON object, and {} if not. It repairs nothing.
func parseArguments(text []byte) (arguments json.RawMessage, ok bool) {
	if text = bytes.TrimSpace(text); isObject(text) && json.Valid(text) && utf8.Valid(text) {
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
