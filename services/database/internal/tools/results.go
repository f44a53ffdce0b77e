package tools

import (
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
	"github.com/xagent-fleet/xagent/services/database/internal/tools/change"
)

// totalsBytes is room for a change's undo_id, and for its count with cascades.
const totalsBytes = 96

// writeResults holds the rows of a call's statements, which share the limits of one result.
type writeResults struct {
	limits     Limits
	statements int
	rows       []*jsonRows
}

// sink implements change.Sinks.
func (w *writeResults) sink(i int) driver.Sink {
	if i == 0 {
		w.release()
	}
	next := newJSONRows(w.limits)
	next.room -= totalsBytes + writeBytes + (w.statements-1)*(frameBytes+writeBytes)
	if i > 0 {
		last := w.rows[i-1]
		next.rowsLeft = last.rowsLeft
		next.room = last.room - len(last.text)
	}
	w.rows = append(w.rows, next)
	return next
}

func (w *writeResults) release() {
	for _, rows := range w.rows {
		rows.release()
	}
	w.rows = nil
}

// list is the result of a list of statements.
func (w *writeResults) list(done change.Result) []byte {
	last := w.rows[len(w.rows)-1]
	forMessages := (last.room - len(last.text)) / len(w.rows)
	text := []byte(`{"results":[`)
	for i, out := range done.Outcomes {
		w.rows[i].room = len(w.rows[i].text) + forMessages
		text = append(append(text, w.rows[i].result(out)...), ',')
	}
	text[len(text)-1] = ']'
	if affected := rowsAffected(done); affected != nil {
		text = strconv.AppendInt(append(text, `,"rows_affected":`...), *affected, 10)
	}
	return append(text, '}')
}

// rowsAffected adds up the engine's counts. It is nil if there is none.
func rowsAffected(done change.Result) *int64 {
	var sum *int64
	for _, out := range done.Outcomes {
		if out.Affected == nil {
			continue
		}
		if sum == nil {
			sum = new(int64)
		}
		*sum += *out.Affected
	}
	return sum
}

// withTotals adds to a result what is known of the whole change.
func withTotals(result []byte, done change.Result) []byte {
	text := result[:len(result)-1]
	if all, own := done.RowsInAll, rowsAffected(done); all != nil && (own == nil || *all != *own) {
		text = strconv.AppendInt(append(text, `,"rows_in_all":`...), *all, 10)
	}
	if done.UndoID != "" {
		text = appendString(append(text, `,"undo_id":`...), []byte(done.UndoID))
	}
	return append(text, '}')
}
