package turn

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// await commits the prompt for the approvals that have had none, together with the freeing of the lease.
// From then on the approvals' rows are all that waits.
func (t *turn) await(ctx context.Context, ids []core.ApprovalID) error {
	t.screenshot = nil
	inGroup := t.session.Kind == core.KindGroup && t.messages.question().ReplyTarget() == core.ToChat
	scope := t.scope()
	if inGroup {
		scope = storage.OnUser(t.ref.UserID) // the prompt goes to other sessions of the owner's
	}
	return t.commitIn(ctx, scope, func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		pending, err := tx.SessionApprovals(ctx, s.ID)
		if err != nil {
			return err
		}
		if !allAmong(ids, pending) {
			return nil // one is decided already, so the next step goes on
		}
		if s.Kind == core.KindGroup && !inGroup && t.messages.question().ReplyTarget() == core.ToChat {
			return nil // the chat has just become a group, so the next step asks in the wider scope
		}
		s.State = core.StateWaiting
		s.LeaseUntil = 0
		asked := slices.DeleteFunc(pending, t.messages.hasPromptFor)
		switch {
		case len(asked) == 0:
			return nil
		case inGroup:
			return t.askPrivately(ctx, tx, s, asked)
		}
		return t.reply(ctx, tx, s, t.prompt(asked, ""))
	})
}

func allAmong(ids []core.ApprovalID, approvals []core.Approval) bool {
	for _, id := range ids {
		if !slices.ContainsFunc(approvals, func(a core.Approval) bool { return a.ID == id }) {
			return false
		}
	}
	return true
}

func (t transcript) hasPromptFor(a core.Approval) bool {
	return slices.ContainsFunc(t, func(m core.Message) bool { return slices.Contains(m.Approvals(), a.ID) })
}

// askPrivately tells a group that something waits, but not what. The owner is asked in the console and directly.
func (t *turn) askPrivately(ctx context.Context, tx *storage.Tx, group *core.Session, asked []core.Approval) error {
	inConsole := t.prompt(asked, "")
	inConsole.Turn = group.Turn
	if err := t.Outbox.Say(ctx, tx, group, inConsole, core.ToSession); err != nil {
		return err
	}
	if err := t.reply(ctx, tx, group, t.aside("prompt.asked_privately")); err != nil {
		return err
	}
	chats, err := tx.DirectChats(ctx, t.owner.ID)
	if err != nil {
		return err
	}
	for _, direct := range chats {
		if direct.ID == group.ID {
			continue // it was a group until a moment ago, and the caller saves it
		}
		if err := t.Outbox.Say(ctx, tx, &direct, t.prompt(asked, group.Title), core.ToChat); err != nil {
			return err
		}
		if err := tx.SaveSession(ctx, direct); err != nil {
			return err
		}
	}
	return nil
}

// prompt makes the one message that asks for all these approvals.
func (t *turn) prompt(asked []core.Approval, groupTitle string) core.Message {
	var translated []core.Approval
	var ids []core.ApprovalID
	for _, a := range asked {
		connector, _ := t.Fleet.Connector(a.ConnectorID)
		translated = append(translated, notice.Translated(t.owner.Language, connector.Card, a))
		ids = append(ids, a.ID)
	}
	m := core.Message{Aside: true, Detail: core.Detail{ApprovalID: ids[0]}}
	if len(asked) == 1 {
		m.Text, m.Actions = notice.Prompt(t.owner, translated[0], groupTitle)
		return m
	}
	m.ApprovalIDs = ids
	m.Text, m.Actions, m.Unshown = notice.PromptTogether(t.owner, translated, groupTitle)
	return m
}
