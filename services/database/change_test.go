package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/pgbouncer"
)

var unbound protocol.CallContext

func TestACascadeIsShownAndUndoneWhole(t *testing.T) { onEngines(t, "", wantCascadeUndone) }

func TestChangesWorkBehindAPooler(t *testing.T) {
	behindPoolers(t, func(t *testing.T, d *target, _ *pgbouncer.Pooler) { wantCascadeUndone(t, d.connect("", "")) })
}

func wantCascadeUndone(t *testing.T, s *session) {
	tables := s.withFamily()
	before := s.rowsOf(tables...)
	p, out := s.approve(executeTool, args{SQL: "DELETE FROM t WHERE id = 1"})
	wantText(t, "the preview", outline(p),
		"delete t: 1 10 a; then delete c: 11 1, 12 1; then delete g: 111 11; then update note: 7 1>NULL")
	wantText(t, "the warnings", strings.Join(p.Warnings, " "), "A cascade also deletes 2 rows of c. "+
		"A cascade also deletes 1 row of g. A cascade also changes 1 row of note.")
	if *p.RowsAffected != 1 || *p.RowsInAll != 5 || !p.GuardOptional || out.Affected != 1 || out.InAll != 5 {
		t.Errorf("the counts are %d and %d, and then %+v", *p.RowsAffected, *p.RowsInAll, out)
	}
	after := s.rowsOf(tables...)

	p, undone := s.approve(undoTool, undoOf{out.UndoID})
	wantText(t, "the undo's preview", outline(p),
		"insert t: 1 10 a; then insert c: 11 1, 12 1; then insert g: 111 11; then update note: 7 NULL>1")
	wantText(t, "after the undo", s.rowsOf(tables...), before)
	_, err := s.tryChange(undoTool, undoOf{out.UndoID}, unbound)
	s.wantFailure(err, protocol.CodeInvalidArguments, "")
	s.approve(undoTool, undoOf{undone.UndoID})
	wantText(t, "after the undo of the undo", s.rowsOf(tables...), after)

	p, out = s.approve(executeTool, args{SQL: "UPDATE t SET id = 5 WHERE id = 2"})
	wantText(t, "a key that changes", outline(p), "update t: 2>5 20 b; then update c: 21 2>5")
	s.approve(undoTool, undoOf{out.UndoID})
	wantText(t, "after its undo", s.rowsOf(tables...), after)
}

func TestOnlyWhatWasShownCommits(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		tables := s.withFamily()
		for _, c := range []struct{ sql, meanwhile string }{
			{"UPDATE t SET n = 0 WHERE n >= 20", "UPDATE t SET s = 'x' WHERE id = 2"},
			{"UPDATE t SET n = 0 WHERE n >= 20", "INSERT INTO t VALUES (4, 40, 'd')"},
			{"UPDATE t SET n = 0 WHERE n >= 20", "DELETE FROM t WHERE id = 4"},
			{"UPDATE t SET n = (SELECT max(id) FROM g) WHERE id = 1", "INSERT INTO g VALUES (112, 11)"},
			{"DELETE FROM t WHERE id = 1", "INSERT INTO g VALUES (113, 12)"},
			{"INSERT INTO note SELECT id, NULL FROM g", "DELETE FROM g WHERE id = 113"},
			{"DROP TABLE g", "UPDATE g SET c_id = 12"},
		} {
			d := s.describe(executeTool, args{SQL: c.sql})
			s.exec(c.meanwhile)
			want := s.rowsOf(tables...)
			_, err := s.tryChange(executeTool, args{SQL: c.sql}, protocol.CallContext{Guard: d.Guard})
			s.wantFailure(err, protocol.CodeTargetChanged, "no longer those that were approved")
			wantText(t, c.sql, s.rowsOf(tables...), want)
		}

		// Neither other rows nor the order of these matter.
		update := args{SQL: "UPDATE t SET n = n + 1 WHERE id < 3"}
		d := s.describe(executeTool, update)
		s.exec("UPDATE t SET n = 0 WHERE id = 3; UPDATE t SET n = n WHERE id = 1")
		s.change(executeTool, update, protocol.CallContext{Guard: d.Guard})
	})
}

func TestACallStaysWithinItsCountAndItsScope(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		tables := s.withFamily()
		s.exec("CREATE TABLE keyless (a int); INSERT INTO keyless VALUES (1); " +
			"CREATE TABLE many (id int PRIMARY KEY); INSERT INTO many SELECT i FROM " + s.series(101))
		before := s.rowsOf(tables...)
		remove := args{SQL: "DELETE FROM t WHERE id = 1"}
		_, err := s.tryChange(executeTool, remove, protocol.CallContext{MaxRows: new(int64(4))})
		s.wantFailure(err, protocol.CodeTargetChanged, "more than the 4 rows")
		none := protocol.CallContext{MaxRows: new(int64)}
		_, err = s.tryChange(executeTool, args{SQL: "CREATE TABLE x (a int)"}, none)
		s.wantFailure(err, protocol.CodeTargetChanged, "can no longer be counted")
		_, err = s.tryChange(executeTool, args{SQL: "DROP TABLE many"}, protocol.CallContext{Undoable: true})
		s.wantFailure(err, protocol.CodeTargetChanged, "can no longer be undone")

		scope := s.describe(executeTool, args{SQL: "DELETE FROM many WHERE id > 1"}).Scope
		if scope == nil || scope.Text != "delete many (up to 100 rows that can be undone)" {
			t.Fatalf("the scope is %+v", scope)
		}
		granted := protocol.CallContext{Scope: scope.Key}
		for _, sql := range []string{"DELETE FROM many", remove.SQL, "UPDATE many SET id = 0 WHERE id = 1"} {
			if d := s.describe(executeTool, args{SQL: sql}); d.Scope != nil && d.Scope.Key == scope.Key {
				t.Errorf("%s is in the scope", sql)
			}
			_, err = s.tryChange(executeTool, args{SQL: sql}, granted)
			s.wantFailure(err, protocol.CodeTargetChanged, "the grant covers only")
		}
		if d := s.describe(executeTool, args{SQL: "DELETE FROM keyless"}); (d.Scope != nil) != d.Preview.Undoable {
			t.Errorf("without a key, the scope is %+v: %s", d.Scope, sayings(d.Preview))
		}
		wantText(t, "after the refusals", s.rowsOf(tables...), before)
		s.change(executeTool, args{SQL: "DELETE FROM many WHERE id <= 100"}, granted)
		s.change(executeTool, remove, protocol.CallContext{MaxRows: new(int64(5))})
	})
}

func TestWhatCannotRunIsRefusedAtOnce(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec("CREATE TABLE held (id int PRIMARY KEY, t_id int NOT NULL, FOREIGN KEY (t_id) REFERENCES t (id));" +
			"INSERT INTO held VALUES (1, 1)")
		mark := by(s.target, "$1", "?", "?")
		for part, a := range map[string]any{
			"syntax":                     args{SQL: "UPDATE t SET SET n = 1"},
			"nope":                       args{SQL: "UPDATE t SET nope = 1"},
			"nowhere":                    args{SQL: "DELETE FROM nowhere"},
			"gone":                       args{SQL: "DROP TABLE gone"},
			"1":                          args{SQL: "DELETE FROM t WHERE id = " + mark},
			"max_affected_rows (2)":      args{SQL: "UPDATE t SET n = 0", MaxAffected: new(2)},
			"foreign key forbids":        args{SQL: "DELETE FROM t WHERE id = 1"},
			"would be NULL":              args{SQL: "UPDATE held SET t_id = NULL"},
			"already has":                args{SQL: "INSERT INTO t VALUES (4, 0, ''), (2, 0, '')"},
			"statement 2 of the list":    listOf("DELETE FROM held", "DELETE FROM t WHERE nope = 1"),
			"transaction of its own":     listOf("DELETE FROM held", "COMMIT"),
			"more than 100 entries":      listOf(slices.Repeat([]string{"DELETE FROM held"}, 101)...),
			"statements stands in place": map[string]any{"sql": "DELETE FROM t", "statements": []args{{SQL: "x"}}},
			"holds no statement":         map[string]any{},
		} {
			_, err := s.tryDescribe(executeTool, a, unbound)
			s.wantFailure(err, protocol.CodeInvalidArguments, part)
		}
		for _, toolID := range []string{"db_query", "db_export"} {
			_, err := s.tryDescribe(toolID, args{SQL: "SELECT nope FROM t"}, unbound)
			s.wantFailure(err, protocol.CodeInvalidArguments, "nope")
			s.describe(toolID, args{SQL: "SELECT count(*) FROM " + s.series(1_000_000_000)})
		}
		s.wantUnchanged()
	})
}

func TestAListIsOneTransaction(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE held (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id));" +
			"INSERT INTO held VALUES (1, 3)")
		before := s.rowsOf("t", "held")
		p, out := s.approve(executeTool, listOf("UPDATE t SET n = n - 5 WHERE id = 1",
			"UPDATE t SET n = n + 5 WHERE id = 2", "DELETE FROM held WHERE t_id = 3", "DELETE FROM t WHERE id = 3",
			"SELECT max(n) FROM t"))
		wantText(t, "the preview", outline(p), "update t: 1 10>5 a, 2 20>25 b; delete held: 1 3; delete t: 3 30 c")
		if len(out.Results) != 5 || out.Affected != 4 || out.Results[3].Affected != 1 ||
			string(out.Results[4].Rows[0]) != "[25]" {
			t.Errorf("the result is %+v", out)
		}
		s.approve(undoTool, undoOf{out.UndoID})
		wantText(t, "after the undo", s.rowsOf("t", "held"), before)

		for _, pair := range [][2]string{
			{"UPDATE t SET n = 99 WHERE id = 1", "DELETE FROM t WHERE n = 99"},
			{"UPDATE t SET n = 99 WHERE id = 1", "UPDATE t SET n = 10 WHERE id = 1"},
			{"INSERT INTO t VALUES (4, 0, '')", "UPDATE t SET n = 1 WHERE id = 4"},
			{"DELETE FROM t WHERE id = 1", "INSERT INTO held SELECT id + 10, id FROM t"},
			{"UPDATE t SET n = 11 WHERE id = 1", "UPDATE t SET n = 5 / (n - 10) WHERE id = 1"},
		} {
			p, out := s.approve(executeTool, listOf(pair[:]...))
			if !strings.HasPrefix(p.Unavailable, "statement 2 of the list: It may depend") || p.RowsInAll != nil ||
				p.Undoable || len(p.Tables) != 1 {
				t.Errorf("%q: %s: %s", pair, outline(p), sayings(p))
			}
			s.approve(undoTool, undoOf{out.UndoID})
			wantText(t, pair[1], s.rowsOf("t", "held"), before)
		}

		_, err := s.tryChange(executeTool, listOf("UPDATE t SET n = 0", "INSERT INTO t VALUES (1, 0, '')"), unbound)
		s.wantFailure(err, protocol.CodeToolFailed, "statement 2 of the list")
		s.wantUnchanged()

		withDDL := listOf("CREATE TABLE fresh (a int)", "INSERT INTO fresh VALUES (1)")
		if s.engine == maria {
			_, err = s.tryChange(executeTool, withDDL, unbound)
			s.wantFailure(err, protocol.CodeInvalidArguments, "commits by itself")
			return
		}
		s.approve(executeTool, withDDL)
		wantText(t, "the new table", s.rowsOf("fresh"), "fresh 1")
	})
}

func TestAnUndoRefusesWhatHasChangedSince(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.withFamily()
		tables := []string{"(SELECT id, n FROM t)", "c", "g", "note"}
		for _, c := range []struct{ sql, meanwhile, part string }{
			{"UPDATE t SET n = 0 WHERE id > 1", "UPDATE t SET s = 'x' WHERE id = 3", "not as the change left them"},
			{"DELETE FROM t WHERE id = 3", "INSERT INTO t VALUES (3, 0, '')", "not as the change left them"},
			{"DELETE FROM t WHERE id = 1", "DELETE FROM note", "rows of note are not"},
			{"INSERT INTO t VALUES (4, 0, '')", "INSERT INTO c VALUES (41, 4)", "rows of c may have come to refer"},
			{"UPDATE t SET id = 6 WHERE id = 2", "INSERT INTO c VALUES (61, 6)", "rows of c may have come to refer"},
			{"UPDATE t SET n = 1 WHERE id = 6", "ALTER TABLE t RENAME COLUMN s TO r", "no longer has the columns"},
		} {
			undo := undoOf{s.change(executeTool, args{SQL: c.sql}, unbound).UndoID}
			guard := s.describe(undoTool, undo).Guard
			s.exec(c.meanwhile)
			want := s.rowsOf(tables...)
			_, err := s.tryDescribe(undoTool, undo, unbound)
			s.wantFailure(err, protocol.CodeTargetChanged, c.part)
			_, err = s.tryChange(undoTool, undo, protocol.CallContext{Guard: guard})
			s.wantFailure(err, protocol.CodeTargetChanged, c.part)
			wantText(t, c.sql, s.rowsOf(tables...), want)
		}

		undo := undoOf{s.change(executeTool, args{SQL: "DELETE FROM c"}, unbound).UndoID}
		other := *s
		other.Channel = s.connector.Open().Login("database_login", s.input())
		_, err := other.tryChange(undoTool, undo, unbound)
		s.wantFailure(err, protocol.CodeInvalidArguments, "")
		_, err = s.tryChange(undoTool, undo, protocol.CallContext{MaxRows: new(int64(2))})
		s.wantFailure(err, protocol.CodeTargetChanged, "more than the 2 rows")
		if d := s.describe(undoTool, undo); !slices.Equal(d.Operations, []string{"insert c"}) {
			t.Errorf("the undo's operations are %q", d.Operations)
		}
	})
}

func TestLargeChanges(t *testing.T) {
	onEngines(t, "query_timeout_seconds: 300", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE big (id int PRIMARY KEY, n int); INSERT INTO big SELECT i, i FROM " + s.series(10_000))
		before := s.rowsOf("big")
		for _, sql := range []string{"UPDATE big SET n = -n", "DELETE FROM big"} {
			out := s.change(executeTool, args{SQL: sql}, protocol.CallContext{Undoable: true})
			s.change(undoTool, undoOf{out.UndoID}, unbound)
			wantText(t, sql, s.rowsOf("big"), before)
		}

		s.exec("CREATE TABLE wide (id int PRIMARY KEY, n int, s " + by(s.target, "text", "longtext", "text") + ");" +
			"INSERT INTO wide SELECT i, 0, " + s.repeated(1200<<10) + " FROM " + s.series(30))
		update := args{SQL: "UPDATE wide SET n = n + 1"}
		d := s.describe(executeTool, update)
		if p := d.Preview; p.Undoable || !strings.Contains(p.NoUndo, "at most 100000 rows and 32 MiB") ||
			*p.RowsInAll != 30 || !p.Tables[0].Rows[0].Before[2].Cut || !strings.Contains(sayings(p), "no WHERE") {
			t.Fatalf("the preview of too much is %.500s: %s", outline(p), sayings(p))
		}
		s.exec("UPDATE wide SET n = 7 WHERE id = 30")
		_, err := s.tryChange(executeTool, update, protocol.CallContext{Guard: d.Guard})
		s.wantFailure(err, protocol.CodeTargetChanged, "")
		if out := s.change(executeTool, update, unbound); out.Affected != 30 || out.UndoID != "" {
			t.Errorf("the result is %+v", out)
		}
	})
}

func TestUnguardedWritesWorkOnMovingRows(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		const writers, rounds = 3, 8
		var callers errgroup.Group
		for writer := range writers {
			callers.Go(func() error {
				for round := range rounds {
					for _, sql := range []string{
						fmt.Sprintf("INSERT INTO t VALUES (%d, 0, 'new')", 10+writer*rounds+round),
						"UPDATE t SET n = n + 1 WHERE id = 1 OR s = 'new'",
					} {
						out, err := s.tryChange(executeTool, args{SQL: sql}, protocol.CallContext{Undoable: true})
						if err != nil || out.UndoID == "" {
							return fmt.Errorf("%s gave %+v and %w", sql, out, err)
						}
					}
				}
				return nil
			})
		}
		must(t, callers.Wait())
		if n := s.number("SELECT n FROM t WHERE id = 1"); n != 10+writers*rounds {
			t.Errorf("the counter is %d", n)
		}
	})
}

func TestABriefDescriptionNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	d := newTarget(t, pg)
	r := d.behindRelay()
	s := d.connect("", "")
	must(t, r.Close())
	r.cutAll()
	for sql, want := range map[string][]string{
		"UPDATE Customer c SET a = lower(b)":                                {"update customer"},
		`DELETE FROM crm."Big Deals"`:                                       {`delete crm."Big Deals"`},
		"INSERT INTO a (n) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1": {"insert a", "update a"},
		"WITH d AS (DELETE FROM a RETURNING *) INSERT INTO b TABLE d":       {"delete a", "insert b"},
		"UPDATE a SET n = wipe()":                                           nil,
		"CREATE TABLE b AS SELECT lower(s) FROM a":                          {"create table b"},
		"CREATE TABLE b AS SELECT wipe()":                                   nil,
		"CALL wipe()":                                                       nil,
		"TRUNCATE a CASCADE":                                                nil,
	} {
		got, err := s.tryDescribe(executeTool, args{SQL: sql}, protocol.CallContext{Brief: true})
		if err != nil || !slices.Equal(got.Operations, want) || got.Preview != nil {
			t.Errorf("%s: %+v, %v", sql, got, err)
		}
	}
	got, err := s.tryDescribe(executeTool, listOf("DELETE FROM public.a", "UPDATE b SET n = 1"),
		protocol.CallContext{Brief: true})
	must(t, err)
	want := map[string][]string{
		"delete public.a": {"delete a", "delete from a", "delete from public.a"}, "update b": {"update public.b"},
	}
	if !reflect.DeepEqual(got.Aliases, want) {
		t.Errorf("the aliases are %q", got.Aliases)
	}
	_, err = s.tryDescribe(executeTool, args{SQL: "DELETE FROM t"}, unbound)
	s.wantFailure(err, protocol.CodeToolFailed, "cannot be reached")
}

func TestPreviewsHideSecrets(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE logins (id int PRIMARY KEY, password varchar(50)); INSERT INTO logins VALUES (1, NULL)")
		list := listOf("DELETE FROM t WHERE id = 1", "UPDATE logins SET password = '"+typedPassword+"'")
		wantText(t, "the arguments", string(s.describe(executeTool, list).Arguments), `{"statements":[`+
			`{"sql":"DELETE FROM t WHERE id = 1"},{"sql":"UPDATE logins SET password = '[hidden secret]'"}]}`)
		p, out := s.approve(executeTool, list)
		wantText(t, "the preview", outline(p), "delete t: 1 10 a; update logins: 1 NULL>[hidden secret]")
		wantText(t, "the undo's preview", outline(s.describe(undoTool, undoOf{out.UndoID}).Preview),
			"update logins: 1 [hidden secret]>NULL; insert t: 1 10 a")
	})
}
