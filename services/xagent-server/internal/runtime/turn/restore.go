package turn

import (
	"context"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Halted counts what HaltRestored has ended.
type Halted struct {
	Approvals, Calls, Turns, Messages, Replies, Grants int
}

// HaltRestored ends all that a backup holds unfinished, since it may have been finished after the backup was taken.
// It needs no running server, and leaves every session idle.
func HaltRestored(ctx context.Context, tx *storage.Tx) (halted Halted, err error) {
	halted.Approvals, halted.Calls, err = executor.EndRestored(ctx, tx)
	if err != nil {
		return halted, err
	}
	// A grant would let the model repeat a write unasked, and may have been revoked since.
	halted.Grants, err = tx.DeleteAllGrants(ctx)
	if err != nil {
		return halted, err
	}
	halted.Replies, err = tx.FailUnsentReplies(ctx, texts.English("delivery.unsure_after_restore"))
	if err != nil {
		return halted, err
	}
	busy, err := tx.AllBusySessions(ctx)
	if err != nil {
		return halted, err
	}
	for _, session := range busy {
		if err := haltSession(ctx, tx, session, &halted); err != nil {
			return halted, err
		}
	}
	return halted, nil
}

func haltSession(ctx context.Context, tx *storage.Tx, s core.Session, halted *Halted) error {
	owner, err := tx.User(ctx, s.UserID)
	if err != nil {
		return err
	}
	queued, err := tx.CountQueued(ctx, s.ID)
	if err != nil {
		return err
	}
	if queued > 0 {
		halted.Messages += queued
		if err := haltQueue(ctx, tx, &s, owner); err != nil {
			return err
		}
	}
	if s.Turn != 0 {
		halted.Turns++
		if err := haltTurn(ctx, tx, &s, owner); err != nil {
			return err
		}
	}
	s.State = core.StateIdle
	s.Turn = 0
	s.LeaseUntil = 0
	s.Stopping = false
	return tx.SaveSession(ctx, s)
}

// haltQueue also keeps the waiting messages from the model, which would take them up with the next one.
func haltQueue(ctx context.Context, tx *storage.Tx, s *core.Session, owner core.User) error {
	first, err := tx.NextQueued(ctx, s.ID)
	if err != nil {
		return err
	}
	if err := tx.DropQueued(ctx, s.ID); err != nil {
		return err
	}
	return addHaltNotice(ctx, tx, s, first, core.Message{Text: texts.In(owner.Language, "turn.restored_queue"), Aside: true})
}

func haltTurn(ctx context.Context, tx *storage.Tx, s *core.Session, owner core.User) error {
	messages, err := tx.TurnMessages(ctx, s.ID, s.Turn)
	if err != nil || len(messages) == 0 {
		return err
	}
	question := messages[0]
	t := &turn{session: *s, messages: messages}
	for _, planned := range t.unanswered() {
		if _, err := t.dropSealed(ctx, tx, planned); err != nil {
			return err
		}
		if err := answerRestored(ctx, tx, s, question, planned); err != nil {
			return err
		}
	}
	return addHaltNotice(ctx, tx, s, question, core.Message{Text: texts.In(owner.Language, "turn.restored"), Aside: question.Aside})
}

// answerRestored gives a planned call its recorded outcome. One that the turn had not reached may have run as well.
func answerRestored(ctx context.Context, tx *storage.Tx, s *core.Session, question core.Message, planned core.PlannedCall) error {
	call, err := tx.AnyCall(ctx, planned.ID)
	if core.IsNotFound(err) {
		executor.FailRestored(&call)
	} else if err != nil {
		return err
	}
	result := core.Message{Role: core.FromTool, Turn: question.Seq, Aside: question.Aside, Text: string(call.Result)}
	if call.Status != core.CallOK {
		result.Text = call.ErrorMessage
	}
	result.Detail = core.Detail{
		CallID:    planned.ID,
		ToolID:    planned.ToolID,
		Resource:  call.Resource,
		Status:    call.Status,
		ErrorCode: string(call.ErrorCode),
		Files:     executor.ResultFiles(call.Result),
	}
	return tx.AddMessage(ctx, s, &result)
}

// addHaltNotice answers a question where it was asked. The first sweep takes it to a chat.
func addHaltNotice(ctx context.Context, tx *storage.Tx, s *core.Session, question, m core.Message) error {
	m.Role = core.FromAssistant
	m.Turn = question.Seq
	m.Failed = true
	if s.IsChat() && question.Origin == core.OriginChat {
		m.Delivery = core.DeliveryPending
		m.DeliverBy = tx.Clock.In(deliveryLifetime)
	}
	return tx.AddMessage(ctx, s, &m)
}
