package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

var (
	propertySeeds = flag.Uint64("property.seeds", 5, "sets of random tables on each engine")
	propertyFirst = flag.Uint64("property.first", 1, "the first seed")
)

const callsPerSeed = 12

// tally counts what the random calls came to, so that the test cannot pass by showing and undoing nothing.
type tally struct {
	calls, ran, previewed, undone, cascaded int
	// cells counts the new values that previews have marked as changed, and unknown those that are set when run.
	cells, unknown int
}

// The database is the oracle: the test reads it through a connection of its own, before and after each step.
// A failure logs its tables and statements. To repeat seed 7 alone: -property.first 7 -property.seeds 1.
func TestRandomChangesArePreviewedAndUndoneExactly(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		switch s.engine {
		case pg:
			s.exec(postgresOwnTypes + ";" + postgresStamp)
		case maria:
			s.exec("ALTER DATABASE " + s.name + " CHARACTER SET utf8mb4")
		case lite:
			s.exec("CREATE TABLE counted (id integer PRIMARY KEY AUTOINCREMENT)") // makes sqlite_sequence
		}
		var sum tally
		for i := range *propertySeeds {
			seed := *propertyFirst + i
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				own := *s.target
				own.t = t
				w := newWorld(&session{&own, s.Channel, s.connector, t}, seed)
				defer w.drop()
				for range callsPerSeed {
					w.tryCall(&sum)
				}
			})
		}
		t.Logf("%+v", sum)
		if *propertySeeds == 1 { // one seed may well have no cascade
			return
		}
		if sum.ran*10 < sum.calls*7 || sum.previewed*10 < sum.ran*7 || sum.undone*10 < sum.ran*6 ||
			sum.cascaded*50 < sum.ran || sum.unknown*2 > sum.cells {
			t.Errorf("too few calls ran, were previewed or were undone: %+v", sum)
		}
	})
}

// randomResult is what the test reads of a write's result.
type randomResult struct {
	Affected *int64 `json:"rows_affected"`
	UndoID   string `json:"undo_id"`
}

// previewThenRun describes a call, checks that this changes nothing, and runs the call with its guard.
// The preview is nil if the call was refused.
func (w *world) previewThenRun(toolID string, arguments any, before dump) (*protocol.Preview, randomResult, error) {
	w.t.Helper()
	raw, err := json.Marshal(arguments)
	must(w.t, err)
	w.t.Logf("%s %s", toolID, raw)
	call := protocol.Invoke{ToolID: toolID, Arguments: raw}
	call.Context.CallID = protocol.NewID("call")

	counters := w.counters()
	d, err := w.Link.Describe(w.t.Context(), w.ID, "", call)
	w.wantSame("after the preview", before, w.dump(), false)
	if now := w.counters(); now != counters {
		w.t.Fatalf("the preview moved a sequence from\n%s to\n%s", counters, now)
	}
	var out randomResult
	if err != nil {
		return nil, out, err
	}
	if d.Preview == nil {
		w.t.Fatal("the description has no preview, and no reason")
	}
	w.t.Logf("unavailable: %q, no undo: %q", d.Preview.Unavailable, d.Preview.NoUndo)

	call.Context.Guard = d.Guard
	ack, err := w.Link.Invoke(w.t.Context(), w.ID, "", call)
	if err == nil {
		must(w.t, json.Unmarshal(ack.Result, &out))
	}
	return d.Preview, out, err
}

func (w *world) tryCall(sum *tally) {
	statements, dependent := w.newCall()
	var list []args
	var matched int64
	for _, s := range statements {
		list = append(list, w.arguments(s))
		matched += int64(w.number(unmark(s.countSQL)))
	}
	var arguments any = map[string]any{"statements": list}
	if len(list) == 1 {
		arguments = list[0]
	}

	sum.calls++
	before := w.dump()
	p, out, err := w.previewThenRun(executeID, arguments, before)
	if err != nil {
		w.wantSame("after a call that failed", before, w.dump(), false)
		w.wantFailure(statements, err)
		return
	}
	sum.ran++
	after := w.dump()
	if p.Unavailable == "" && !dependent {
		w.wantCount(p, out, matched, strings.Contains(asJSON(list), "ON DUPLICATE"))
		w.wantEffect(p, before, after)
		sum.addPreview(p)
	}

	switch {
	case !p.Undoable && p.NoUndo == "":
		w.t.Fatalf("the preview does not say why there is no undo: %s", asJSON(p))
	case out.UndoID != "":
		w.tryUndo(out.UndoID, before, after, dependent)
		sum.undone++
	case p.Undoable:
		w.wantSame("with no undo_id, although one was promised", before, after, false)
	}
}

// wantCount checks the counts of the statements' own rows. MySQL may leave out those that stay as they are,
// and counts twice one that an upsert changes.
func (w *world) wantCount(p *protocol.Preview, out randomResult, matched int64, countsTwice bool) {
	if p.RowsAffected == nil || p.RowsInAll == nil || out.Affected == nil {
		w.t.Fatalf("a count is missing from %s or %s", asJSON(out), asJSON(p))
	}
	shown, done := *p.RowsAffected, *out.Affected
	if done > shown && !countsTwice || shown > matched || done < matched && w.engine != maria {
		w.t.Fatalf("the call is about %d rows, its preview says %d, and its result %d", matched, shown, done)
	}
}

func (w *world) tryUndo(undoID string, original, changed dump, dependent bool) {
	p, _, err := w.previewThenRun("db_undo", map[string]string{"undo_id": undoID}, changed)
	if err != nil {
		w.t.Fatalf("the undo failed: %s: %v", protocol.CodeOf(err), err)
	}
	restored := w.dump()
	w.wantSame("after the undo", original, restored, true)
	if !dependent { // otherwise it may show a row once for each statement
		w.wantEffect(p, changed, restored)
	}
}

// wantFailure checks that the statements of a call that failed also fail without the connector.
func (w *world) wantFailure(statements []randomStatement, reported error) {
	w.t.Logf("failed: %s: %v", protocol.CodeOf(reported), reported)
	conn, err := w.admin.Conn(w.t.Context())
	must(w.t, err)
	defer conn.Close()
	if w.engine == lite {
		_, err := conn.ExecContext(w.t.Context(), "PRAGMA foreign_keys = ON")
		must(w.t, err)
	}
	tx, err := conn.BeginTx(w.t.Context(), nil)
	must(w.t, err)
	defer func() { must(w.t, tx.Rollback()) }()
	for _, s := range statements {
		if _, err := tx.Exec(unmark(s.sql)); err != nil {
			return
		}
	}
	w.t.Fatal("the call failed, although the database accepts its statements")
}

func (sum *tally) addPreview(p *protocol.Preview) {
	sum.previewed++
	if *p.RowsInAll > *p.RowsAffected {
		sum.cascaded++
	}
	for _, table := range p.Tables {
		for _, row := range table.Rows {
			for _, cell := range row.After {
				if cell.Changed || row.Before == nil {
					sum.cells++
				}
				if cell.SetWhenRun {
					sum.unknown++
				}
			}
		}
	}
}

func asJSON(v any) string {
	text, _ := json.Marshal(v) // the test's values can all be written
	return string(text)
}
