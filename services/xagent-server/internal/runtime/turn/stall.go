package turn

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/executor"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// A step is given up once it has failed this often and for this long, which outlasts a restart of the Executor.
const (
	stallFailures = 4
	stallTime     = 30 * time.Second
)

// stall is the failures in a row of one step.
type stall struct {
	// turn and messages name the step: a turn that gets further has more messages.
	turn     int64
	messages int
	failures int
	since    time.Time
}

// noteFailure counts a failure of the session's present step, and reports whether the step is to be given up.
func (t *turn) noteFailure(sessionID core.SessionID) bool {
	if t.epoch == 0 || t.draining.Load() {
		return false // the step was not tried, or was cut short by this process
	}
	current := stall{turn: t.session.Turn, messages: len(t.messages), since: time.Now()}
	if stored, ok := t.stalls.Load(sessionID); ok {
		if earlier := stored.(stall); earlier.turn == current.turn && earlier.messages == current.messages {
			current = earlier
		}
	}
	current.failures++
	t.stalls.Store(sessionID, current)
	return current.failures >= stallFailures && time.Since(current.since) >= stallTime
}

// giveUp ends the session's turn without the Executor or the Planner, and queues the next.
func (t *turn) giveUp(ctx context.Context, tx *storage.Tx, s core.Session) error {
	if err := t.abandonCalls(ctx, tx, &s); err != nil {
		return err
	}
	outcome, why := "failed", locale.Code("turn.kept_failing")
	if s.Stopping {
		outcome, why = "stopped", "turn.stopped"
	}
	last := core.Message{Text: texts.In(t.owner.Language, why), Aside: t.messages[0].Aside}
	last.Failed, last.Stopped = true, s.Stopping
	if err := t.reply(ctx, tx, &s, last); err != nil {
		return err
	}
	tx.AfterCommit(t.turns.WithLabelValues(outcome).Inc)
	tx.AfterCommit(func() { t.stalls.Delete(s.ID) })
	// A new epoch refuses a request that is still on its way to the Executor.
	s.Epoch++
	s.Turn, s.Stopping = 0, false
	tx.QueueSession(&s)
	return tx.SaveSession(ctx, s)
}

// abandonCalls gives each open call of the turn its result. It leaves at least the question in t.messages.
func (t *turn) abandonCalls(ctx context.Context, tx *storage.Tx, s *core.Session) error {
	question, err := tx.Message(ctx, s.ID, s.Turn)
	if err != nil {
		return err
	}
	t.messages, err = tx.TurnMessages(ctx, s.ID, s.Turn)
	if err != nil {
		t.messages = []core.Message{question}
		return nil //nolint:nilerr // a message that cannot be read is one reason why a step keeps failing
	}
	for _, planned := range t.unanswered() {
		call, err := executor.Abandon(ctx, tx, planned.ID)
		if err != nil {
			return err
		}
		if err := t.addResult(ctx, tx, s, planned, call); err != nil {
			return err
		}
	}
	return nil
}
