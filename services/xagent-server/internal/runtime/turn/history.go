package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	// maxPast compacts a session by its count of messages too, so that a turn's cost does not grow with the model's context.
	maxPast = 400
	// A model reads this much of a result at most, and of an old one when room is short or it is summarized.
	maxResultBytes   = 48 << 10
	briefResultBytes = 1 << 10
)

// history returns the messages for the model in room bytes. It cuts only between whole turns.
func (t *turn) history(ctx context.Context, model core.Model, room int) ([]*xagentv1.Message, error) {
	if t.pastOf != t.session.Turn {
		past, err := t.Store.History(ctx, t.session.ID, t.session.SummaryThrough, t.session.Turn, 2*maxPast)
		if err != nil {
			return nil, err
		}
		t.past, t.pastOf = past[turnStart(past, 0):], t.session.Turn
	}
	present := slices.DeleteFunc(slices.Clone(t.messages), func(m core.Message) bool { return m.Aside })
	resultBytes := min(maxResultBytes, max(room/3, briefResultBytes))
	told := t.forModel(slices.Concat(t.past, present), resultBytes)
	if len(t.past) > maxPast || (len(t.past) > 0 && sizeOf(told) > room) {
		// Down to half, so that the next compaction is many turns away.
		cut, size := len(t.past), sizeOf(told[len(t.past):])
		for ; cut > max(0, len(t.past)-maxPast/4) && size+sizeOf(told[cut-1:cut]) <= room/2; cut-- {
			size += sizeOf(told[cut-1 : cut])
		}
		if err := t.compact(ctx, model, turnStart(t.past, cut), room); err != nil {
			return nil, err
		}
		told = t.forModel(slices.Concat(t.past, present), resultBytes)
	}
	// One long turn can outgrow the room by itself. Its older results then give way.
	for i, size := 0, sizeOf(told); i < len(told)-1 && size > room; i++ {
		if m := told[i]; m.GetRole() == core.FromTool {
			size -= len(m.GetText())
			m.Text = clipResult(m.GetText(), briefResultBytes)
			size += len(m.GetText())
		}
	}
	t.addImages(ctx, model, slices.Concat(t.past, present), told)
	return told, nil
}

// turnStart returns the index of the first user message from i on.
func turnStart(messages []core.Message, i int) int {
	for i < len(messages) && messages[i].Role != core.FromUser {
		i++
	}
	return i
}

func sizeOf(messages []*xagentv1.Message) (size int) {
	for _, m := range messages {
		size += tokensOf(m) * bytesPerToken
	}
	return size
}

// compact replaces the first n past messages by a summary. If the model gives none, they are left out of this turn only.
func (t *turn) compact(ctx context.Context, model core.Model, n, room int) error {
	if n == 0 {
		return nil
	}
	old := t.past[:n]
	t.past = t.past[n:]
	told := t.forModel(old, briefResultBytes)
	if sizeOf(told) > room { // after a switch to a smaller model, or one huge message
		for _, m := range told {
			m.Text = core.Clip(m.GetText(), max(room/len(told), 200))
		}
	}
	resp, err := t.Planner.Summarize(ctx, &xagentv1.SummarizeRequest{Model: modelOf(model), Summary: t.session.Summary, History: told})
	if err != nil || resp.GetFailure() != nil || resp.GetSummary() == "" {
		t.Log.Warn("a session could not be compacted", zap.String("session", string(t.session.ID)), zap.String("reason", resp.GetFailure().GetMessage()))
		return ctx.Err()
	}
	return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		s.Summary, s.SummaryThrough, s.SummaryAt = core.Clip(resp.GetSummary(), room/3), old[n-1].Turn, s.LastSeq
		return tx.AddUsage(ctx, s.Ref(), model.Name, resp.GetUsage().GetInputTokens(), resp.GetUsage().GetOutputTokens())
	})
}

// forModel turns stored messages into the Planner's, one for one.
func (t *turn) forModel(messages []core.Message, resultBytes int) []*xagentv1.Message {
	newestScene := -1
	for i, m := range messages {
		if m.Scene {
			newestScene = i
		}
	}
	told := make([]*xagentv1.Message, len(messages))
	for i, m := range messages {
		out := &xagentv1.Message{Role: m.Role, Text: m.Text, CallId: string(m.CallID), ModelId: string(m.ModelID), ProviderState: m.ProviderState, PredatesSummary: m.Seq <= t.session.SummaryAt}
		for _, c := range m.Calls {
			out.Calls = append(out.Calls, &xagentv1.ToolCall{Id: string(c.ID), ToolId: c.ToolID, Arguments: c.Arguments, Invalid: c.Invalid})
		}
		switch {
		case m.Role == core.FromUser:
			out.Text = userText(t.session, m)
		case m.Role != core.FromTool:
		case m.Status != core.CallOK:
			out.Text, out.IsError = clipResult(m.ErrorCode+": "+m.Text, resultBytes), true
		case m.Scene && i != newestScene:
			out.Text = clipResult(withoutSceneText(m.Text), resultBytes)
		default:
			out.Text = clipResult(m.Text, resultBytes)
		}
		told[i] = out
	}
	return told
}

// userText adds what the model cannot see in the text: who wrote it and where, what it quotes, and its files.
func userText(s core.Session, m core.Message) string {
	var b strings.Builder
	switch {
	case m.Stranger:
		fmt.Fprintf(&b, "[from a person who is not the owner, named %q]\n", m.Sender)
	case m.Origin == core.OriginChat && (s.Kind == core.KindGroup || s.Shared):
		fmt.Fprintf(&b, "[from the owner, named %q]\n", m.Sender)
	case m.Origin == core.OriginConsole && s.IsChat():
		b.WriteString("[from the owner, in the console: the chat sees neither this nor your answer]\n")
	}
	if m.Quote != "" {
		b.WriteString("[in reply to]\n> " + strings.ReplaceAll(m.Quote, "\n", "\n> ") + "\n\n")
	}
	b.WriteString(m.Text)
	for _, f := range m.Files {
		fmt.Fprintf(&b, "\n[file %q, %s, %d bytes, file_ref %s]", f.Name, f.MIMEType, f.Size, f.ID)
	}
	return strings.TrimLeft(b.String(), "\n")
}

func clipResult(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s\n[cut: the result has %d bytes; ask for less at a time]", core.Clip(text, limit), len(text))
}

// withoutSceneText keeps where an old Scene was, and drops its text, whose refs no longer work.
func withoutSceneText(result string) string {
	var members, scene map[string]json.RawMessage
	if json.Unmarshal([]byte(result), &members) != nil || json.Unmarshal(members["scene"], &scene) != nil || scene == nil {
		return result
	}
	members["scene"], _ = json.Marshal(map[string]any{"url": scene["url"], "title": scene["title"], "text": "(replaced by a newer scene)"})
	shorter, _ := json.Marshal(members)
	return string(shorter)
}
