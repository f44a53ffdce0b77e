package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/locale"
	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// maxBrokenSteps is how many answers in a row may hold only calls that cannot be read.
const maxBrokenSteps = 3

var errLeaseLost = errors.New("the lease has passed to another process")

// turn is one process's hold on a session. It lasts over several messages if they are waiting.
type turn struct {
	*Runner
	epoch int64
	// session is as of the last commit.
	session core.Session

	owner core.User
	// messages is the present turn, from its user message on.
	messages []core.Message
	// past is the turns before it, as loaded for the turn pastOf.
	past   []core.Message
	pastOf int64
	// screenshot lives from a call's answer to the next Planner request, and nowhere else.
	screenshot *xagentv1.Image
	chat       chat
}

// runSession is a job: it takes the lease if the session is queued, and works until it is idle or waits.
func (r *Runner) runSession(ref core.SessionRef) {
	id, scope := ref.ID, storage.OnSession(ref.UserID, ref.ID)
	t := &turn{Runner: r}
	err := r.Store.Write(r.ctx, scope, func(ctx context.Context, tx *storage.Tx) (err error) {
		if t.session, err = tx.AnySession(ctx, id); err != nil || t.session.State != core.StateQueued {
			return cmp.Or(err, errLeaseLost)
		}
		s := &t.session
		s.State, s.LeaseUntil = core.StateRunning, tx.Clock.In(storage.LeaseTime)
		s.Epoch++
		if t.epoch = s.Epoch; s.Turn == 0 {
			err = beginNext(ctx, tx, s)
		}
		return errors.Join(err, tx.SaveSession(ctx, *s))
	})
	if err == nil {
		err = t.run()
	}
	if err == nil || errors.Is(err, errLeaseLost) || core.IsNotFound(err) {
		r.stalls.Delete(id)
		return
	}
	r.warn("a turn is left to the sweep", err, zap.String("session", string(id)))
	hopeless := t.noteFailure(id)
	r.drop(scope, func(ctx context.Context, tx *storage.Tx) error {
		s, err := tx.AnySession(ctx, id)
		if err != nil || (s.State != core.StateQueued && (s.State != core.StateRunning || s.Epoch != t.epoch)) {
			return err
		}
		if s.State == core.StateRunning && (hopeless || s.Stopping) {
			return t.giveUp(ctx, tx, s)
		}
		tx.QueueSession(&s)
		return tx.SaveSession(ctx, s)
	})
}

func (t *turn) run() (err error) {
	defer t.Store.HoldSession(t.session)()
	defer t.chat.rest()
	for err == nil && t.session.State == core.StateRunning && !t.draining.Load() {
		err = t.step()
	}
	if t.session.State == core.StateRunning && t.draining.Load() {
		// Another replica, or the next start, takes over without waiting for the lease to lapse.
		return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
			tx.QueueSession(s)
			return nil
		})
	}
	return err
}

// commit stores one step, if the lease still holds.
func (t *turn) commit(step func(context.Context, *storage.Tx, *core.Session) error) error {
	var s core.Session
	err := t.Store.Write(context.WithoutCancel(t.ctx), storage.OnUser(t.session.UserID), func(ctx context.Context, tx *storage.Tx) (err error) {
		if s, err = tx.AnySession(ctx, t.session.ID); err != nil || s.Epoch != t.epoch {
			return cmp.Or(err, errLeaseLost)
		}
		if err := step(ctx, tx, &s); err != nil {
			return err
		}
		return tx.SaveSession(ctx, s)
	})
	if err == nil {
		t.session = s
	}
	return err
}

// beginNext starts the turn of the oldest waiting message, or frees the session.
func beginNext(ctx context.Context, tx *storage.Tx, s *core.Session) error {
	m, err := tx.NextQueued(ctx, s.ID)
	if core.IsNotFound(err) {
		s.State, s.Turn, s.LeaseUntil, s.Stopping = core.StateIdle, 0, 0, false
		return nil
	}
	s.Turn, m.Queued = m.Seq, false
	return errors.Join(err, tx.UpdateMessage(ctx, m))
}

// step reads where the turn stands, and takes it one commit further.
func (t *turn) step() (err error) {
	if t.owner, err = t.Store.User(t.ctx, t.session.UserID); err != nil {
		return err
	}
	if t.messages, err = t.Store.TurnMessages(t.ctx, t.session.ID, t.session.Turn); err != nil {
		return err
	}
	if len(t.messages) == 0 {
		return errLeaseLost // the session was deleted
	}
	t.chat.connect(t)
	if open := t.unanswered(); len(open) > 0 {
		return t.execute(open[0])
	}
	steps := slices.DeleteFunc(slices.Clone(t.messages), func(m core.Message) bool { return len(m.Calls) == 0 })
	readable := func(m core.Message) bool {
		return slices.ContainsFunc(m.Calls, func(c core.PlannedCall) bool { return c.Invalid == "" })
	}
	switch command, isCommand := t.messages[0].Command(); {
	case t.session.Stopping:
		return t.fail("stopped", "turn.stopped")
	case isCommand:
		return t.command(command)
	case len(steps) >= t.MaxSteps:
		return t.fail("step_limit", "turn.too_many_steps", len(steps))
	case len(steps) >= maxBrokenSteps && !slices.ContainsFunc(steps[len(steps)-maxBrokenSteps:], readable):
		return t.fail("model_failed", "turn.broken_calls")
	}
	return t.plan()
}

// unanswered lists the calls of the turn that have no result.
func (t *turn) unanswered() []core.PlannedCall {
	var open []core.PlannedCall
	for _, m := range t.messages {
		for _, c := range m.Calls {
			if !slices.ContainsFunc(t.messages, func(m core.Message) bool { return m.CallID == c.ID }) {
				open = append(open, c)
			}
		}
	}
	return open
}

// reply adds an assistant message to the turn. It goes to the chat only if the question came from there.
func (t *turn) reply(ctx context.Context, tx *storage.Tx, s *core.Session, m core.Message) error {
	m.Turn = s.Turn
	return t.say(ctx, tx, s, &m, t.messages[0].Origin == core.OriginChat)
}

// end commits the turn's last step together with the beginning of the next turn.
func (t *turn) end(outcome string, last func(context.Context, *storage.Tx, *core.Session) error) error {
	t.screenshot = nil
	return t.commit(func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		if err := last(ctx, tx, s); err != nil {
			return err
		}
		tx.AfterCommit(t.turns.WithLabelValues(outcome).Inc)
		s.Stopping = false
		return beginNext(ctx, tx, s)
	})
}

// fail ends the turn with a notice of why it has no answer. The model reads it too, as that answer:
// otherwise it would take up a stopped request together with the next one.
func (t *turn) fail(outcome string, why locale.Code, args ...any) error {
	return t.end(outcome, func(ctx context.Context, tx *storage.Tx, s *core.Session) error {
		return t.reply(ctx, tx, s, core.Message{Text: texts.In(t.owner.Language, why, args...), Aside: t.messages[0].Aside,
			Detail: core.Detail{Failed: true, Stopped: why == "turn.stopped"}})
	})
}
