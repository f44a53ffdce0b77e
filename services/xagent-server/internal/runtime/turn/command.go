package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// chatResultBytes is how much of a /tool result a chat gets.
const chatResultBytes = 3000

// command takes one step of /new or /tool, which keep their place among the messages.
func (t *turn) command(c core.Command) error {
	language := t.owner.Language
	if c.Verb == core.CommandNew {
		return t.end("command", func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
			s.Summary, s.SummaryThrough, s.SummaryAt = "", s.Turn, s.LastSeq
			return errors.Join(tx.DeleteGrants(ctx, s.ID), t.reply(ctx, tx, s, core.Message{Text: texts.In(language, "command.fresh"), Aside: true}))
		})
	}
	if i := slices.IndexFunc(t.messages, func(m core.Message) bool { return m.Role == core.FromTool }); i >= 0 {
		return t.end("command", func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
			// The console shows the result itself, and a notice that follows a result has said it all.
			if t.messages[0].Origin != core.OriginChat || i < len(t.messages)-1 {
				return nil
			}
			return t.reply(ctx, tx, s, t.resultForChat(t.messages[i]))
		})
	}
	arguments, ok := typedArguments(c.Arguments)
	if c.Target == "" || !ok {
		connections, err := t.Store.Connections(t.ctx, t.owner.ID)
		if err != nil {
			return err
		}
		var ids []string
		for _, tool := range t.Fleet.Offered(connections) {
			ids = append(ids, notice.Code(tool.ID))
		}
		return t.fail("command", "command.tool_usage", cmp.Or(strings.Join(ids, ", "), texts.In(language, "command.none")))
	}
	call := t.plannedCall(c.Target, arguments, "")
	return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		return t.reply(ctx, tx, s, core.Message{Aside: true, Detail: core.Detail{Calls: []core.PlannedCall{call}}})
	})
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ")

// typedArguments reads a JSON object, also one whose quotes a phone's keyboard has curled.
func typedArguments(text string) (json.RawMessage, bool) {
	text = cmp.Or(text, "{}")
	if !json.Valid([]byte(text)) {
		text = straightQuotes.Replace(text)
	}
	return json.RawMessage(text), text[0] == '{' && (json.Valid([]byte(text)) || core.TooDeep([]byte(text)))
}

func (t *turn) resultForChat(result core.Message) core.Message {
	language := t.owner.Language
	m := core.Message{Aside: true, Detail: core.Detail{Files: result.Files}}
	if result.Status != core.CallOK {
		reason := result.Text
		tool, _ := t.Fleet.Tool(result.ToolID)
		if connector, ok := t.Fleet.Connector(tool.ConnectorID); ok {
			reason = connector.Card.Translate(language, reason)
		}
		m.Text = notice.CallFailed(language, result.ToolID, result.ErrorCode, core.Clip(reason, chatResultBytes))
		return m
	}
	text := result.Text
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", " ") == nil && indented.Len() <= chatResultBytes {
		text = indented.String()
	}
	if m.Text = notice.Fence("json", core.Clip(text, chatResultBytes)); len(text) > chatResultBytes {
		m.Text += "\n\n" + texts.In(language, "command.result_cut")
	}
	if setback := notice.Setback(language, core.SetbackOf([]byte(result.Text))); setback != "" {
		m.Text = setback + "\n\n" + m.Text
	}
	return m
}
