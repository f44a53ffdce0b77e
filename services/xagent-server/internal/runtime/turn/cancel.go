package turn

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/redact"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Cancel takes back a queued message. No connector will say what is secret in a canceled /tool command,
// so it keeps no argument that could be.
func (r *Runner) Cancel(ctx context.Context, tx *storage.Tx, s core.Session, m core.Message) error {
	typed := m.Text
	m.Text = r.withoutSecrets(m)
	if err := tx.CancelMessage(ctx, m); err != nil {
		return err
	}
	if m.Text == typed {
		return nil
	}
	tx.ScrubAfterCommit()
	if s.Title != titleOf(typed) {
		return nil
	}
	s.Title = titleOf(m.Text)
	tx.AnnounceSessions(s.UserID)
	return tx.SaveSession(ctx, s)
}

// withoutSecrets returns a message's text. Of a /tool command it withholds the arguments that may hold a secret.
func (r *Runner) withoutSecrets(m core.Message) string {
	command, isCommand := m.Command()
	if !isCommand || command.Verb != core.CommandTool || command.Arguments == "" {
		return m.Text
	}
	tool, _ := executor.FindTool(r.Fleet, command.Target)
	if !executor.MayHoldSecrets(tool) {
		return m.Text
	}
	kept := redact.NotKept
	if arguments, ok := typedArguments(command.Arguments); ok {
		kept = string(redact.Withhold(arguments, tool.PlainArguments))
	}
	return "/" + core.CommandTool + " " + command.Target + " " + kept
}
