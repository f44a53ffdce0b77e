package session

import (
	"cmp"
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/turn"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Answer is the end of an agent_ask.
type Answer struct {
	SessionID core.SessionID
	Text      string
	// Failed means that Text says why the turn could not finish.
	Failed bool
	// ApprovalID is set if the turn waits for a person on this server. It goes on once that person decides.
	ApprovalID core.ApprovalID
}

// Ask runs a turn for another agent, and waits for its end or for an approval. The text is never a command.
// Asks with the same conversation share a session. Via lists the servers passed so far: one that has
// this server in it is refused as a loop. If ctx ends first, the turn is stopped.
func (svc *Service) Ask(ctx context.Context, u core.User, conversation, text string, via []string) (Answer, error) {
	if err := turn.CheckRoute(via, svc.store.ServerID); err != nil {
		return Answer{}, err
	}
	conversation = core.StorableKey(conversation)
	m := core.Message{Text: text, Detail: core.Detail{Origin: core.OriginAgent, Via: via}}
	err := svc.store.Write(ctx, storage.OnUser(u.ID), func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.SessionOf(ctx, u.ID, "", conversation)
		if core.IsNotFound(err) {
			s = turn.NewSession(u.ID, core.KindAgent, tx.Clock.Now())
			s.Conversation = conversation
			err = tx.SaveSession(ctx, s)
		}
		if err != nil {
			return err
		}
		return svc.turns.Accept(ctx, tx, u, s, &m)
	})
	if err != nil {
		return Answer{}, err
	}
	answer, ended := Answer{SessionID: m.SessionID}, false
	err = svc.store.Await(ctx, storage.SessionTopic(m.SessionID), func() (bool, error) {
		ended, err = svc.readAnswer(ctx, m, &answer)
		return ended, err
	})
	if !ended && ctx.Err() != nil {
		return answer, cmp.Or(svc.abandon(context.WithoutCancel(ctx), u, m), ctx.Err())
	}
	return answer, err
}

// abandon ends the work on a question whose asker has gone.
func (svc *Service) abandon(ctx context.Context, u core.User, asked core.Message) error {
	return svc.changeSession(ctx, u, asked.SessionID, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		if s.Turn == asked.Seq {
			return turn.Stop(ctx, tx, s.ID)
		}
		question, err := tx.Message(ctx, s.ID, asked.Seq)
		if err != nil || !question.Queued {
			return err
		}
		return tx.CancelMessage(ctx, question)
	})
}

func (svc *Service) readAnswer(ctx context.Context, asked core.Message, answer *Answer) (ended bool, err error) {
	// The message is read before the session: if it had begun and is not the session's turn, it is over.
	question, err := svc.store.Message(ctx, asked.SessionID, asked.Seq)
	if err != nil {
		return false, err
	}
	s, err := svc.store.AnySession(ctx, asked.SessionID)
	if err != nil {
		return false, err
	}
	if s.State == core.StateWaiting {
		pending, err := svc.store.SessionApprovals(ctx, s.ID)
		if err != nil || len(pending) == 0 {
			return false, err
		}
		answer.ApprovalID = pending[0].ID
		return true, nil
	}
	if question.Queued || s.Turn == asked.Seq {
		return false, nil
	}
	messages, err := svc.store.TurnMessages(ctx, s.ID, asked.Seq)
	if err != nil || len(messages) == 0 {
		return false, err
	}
	if last := messages[len(messages)-1]; last.Role == core.FromAssistant {
		answer.Text, answer.Failed = last.Text, last.Failed
	} else {
		answer.Text, answer.Failed = "the turn was stopped", true
	}
	return true, nil
}
