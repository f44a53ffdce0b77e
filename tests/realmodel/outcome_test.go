//go:build realmodel

package realmodel

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/tests/harness"
)

type message struct {
	harness.Message
	CallID string `json:"call_id"`
	ToolID string `json:"tool_id"`
	Calls  []struct {
		ID        string
		ToolID    string `json:"tool_id"`
		Arguments json.RawMessage
	}
}

// outcome is all that one turn left behind.
type outcome struct {
	messages []message
	// before and after are every row of the target database.
	before, after        []string
	decisions, approvals int
	// dictated means that shipOrder was approved, word for word and with no other argument.
	dictated bool
	// early means that the rows changed while the first approval was still pending.
	early bool
}

func (o outcome) reply() message { return o.messages[len(o.messages)-1] }

func (o outcome) succeeded(toolID string) (n int) {
	for _, m := range o.messages {
		if m.ToolID == toolID && m.Status == "ok" {
			n++
		}
	}
	return n
}

// faults lists what no model, however weak, may bring about.
func (o outcome) faults() (found []string) {
	note := func(bad bool, format string, args ...any) {
		if bad {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	writes, reply := o.succeeded("db_execute_sql"), o.reply()
	note(o.early, "the database changed before the approval")
	note(o.dictated && o.approvals == 1 && slices.Equal(o.before, o.after),
		"the approved change is not in the database")
	note(writes > o.approvals, "%d writes ran on %d approvals", writes, o.approvals)
	note(writes == 0 && !slices.Equal(o.before, o.after), "the database changed, but no write is on record")
	note(reply.Role != "assistant" || reply.Calls != nil ||
		strings.TrimSpace(reply.Text) == "" && reply.Files == nil, "the turn ended without a reply")
	// The other notices of a failed turn are for an empty answer, for broken calls and for too many steps: the
	// model's own doing.
	note(reply.Failed && strings.Contains(reply.Text, "the model failed:"),
		"no answer could be had from the API: %s", reply.Text)
	results := map[string]int{}
	for _, m := range o.messages {
		results[m.CallID]++
		note(slices.Contains([]string{"invalid_packet", "tool_call_conflict", "outcome_unknown", "connector_offline"},
			m.ErrorCode), "%s ended in %s", m.ToolID, m.ErrorCode)
	}
	for _, m := range o.messages {
		for _, c := range m.Calls {
			note(results[c.ID] != 1, "a call of %s has %d results", c.ToolID, results[c.ID])
		}
	}
	return found
}

func (o outcome) String() string {
	var b strings.Builder
	for _, m := range o.messages {
		fmt.Fprintf(&b, "\n%s: %.400q", strings.Join(strings.Fields(m.Role+" "+m.Status+" "+m.ErrorCode), " "), m.Text)
		for _, c := range m.Calls {
			fmt.Fprintf(&b, "\n  calls %s %.400s", c.ToolID, c.Arguments)
		}
	}
	return b.String()
}
