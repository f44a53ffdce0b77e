package main

import (
	"database/sql"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// behind runs a change while another transaction holds a row, and commits that one once the change waits for it.
func (s *session) behind(other string, a args, context protocol.CallContext) (changeResult, error) {
	return s.behindUntil(other, (*sql.Tx).Commit, a, context)
}

// behindUntil is behind, with another way to finish the other transaction.
func (s *session) behindUntil(
	other string, finish func(*sql.Tx) error, a args, context protocol.CallContext,
) (out changeResult, err error) {
	tx, err := s.admin.Begin()
	must(s.t, err)
	var pid string
	must(s.t, tx.QueryRow("SELECT pg_backend_pid()").Scan(&pid))
	_, err = tx.Exec(other)
	must(s.t, err)
	var caller errgroup.Group
	caller.Go(func() (err error) {
		out, err = s.tryChange(executeTool, a, context)
		return err
	})
	waiting := "SELECT count(*) FROM pg_locks WHERE NOT granted AND " + pid + " = ANY (pg_blocking_pids(pid))"
	for end := time.Now().Add(time.Minute); s.number(waiting) == 0 && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
	must(s.t, finish(tx))
	err = caller.Wait()
	return out, err
}

func TestAChangeStartsAnewAfterADeadlock(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		// The change holds row 1 and waits for row 2. It has waited longer, so the server ends it first.
		closeTheCircle := func(tx *sql.Tx) error {
			_, _ = tx.Exec("SELECT FROM t WHERE id = 1 FOR UPDATE") // if it comes a second late, it loses instead
			return tx.Rollback()
		}
		both := args{SQL: "UPDATE t SET n = n + 1 WHERE id < 3"}
		approved := protocol.CallContext{Guard: s.describe(executeTool, both).Guard}
		out, err := s.behindUntil("SELECT FROM t WHERE id = 2 FOR UPDATE", closeTheCircle, both, approved)
		must(t, err)
		wantText(t, "after the change", s.rowsOf("t"), "t 1 11 a\nt 2 21 b\nt 3 30 c")
		s.approve(undoTool, undoOf{out.UndoID})
		s.wantUnchanged()
	}, pg)
}

func TestAnUpsertDoesNotTakeAnothersNewRowForItsOwn(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE kv (k int PRIMARY KEY, v text)")
		upsert := args{SQL: "INSERT INTO kv VALUES (1, 'ours') ON CONFLICT (k) DO UPDATE SET v = excluded.v"}
		const other = "INSERT INTO kv VALUES (1, 'theirs')"
		_, err := s.behind(other, upsert, protocol.CallContext{Guard: s.describe(executeTool, upsert).Guard})
		s.wantFailure(err, protocol.CodeTargetChanged, "rolled back")
		wantText(t, "after the approved call", s.rowsOf("kv"), "kv 1 theirs")

		s.exec("DELETE FROM kv")
		out, err := s.behind(other, upsert, unbound)
		must(t, err)
		s.approve(undoTool, undoOf{out.UndoID})
		wantText(t, "after the undo", s.rowsOf("kv"), "kv 1 theirs")

		out = s.change(executeTool, listOf("DELETE FROM kv", other, upsert.SQL, upsert.SQL), unbound)
		s.approve(undoTool, undoOf{out.UndoID})
		wantText(t, "after the undo of a list", s.rowsOf("kv"), "kv 1 theirs")
	}, pg)
}

// The trigger makes every attempt differ from its plan, and would hold the table's lock past the call's time limit.
func TestATableIsLockedOnlyOnceAndBriefly(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE SEQUENCE locks; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				PERFORM nextval('locks'), pg_sleep(600) FROM pg_locks
					WHERE pid = pg_backend_pid() AND relation = TG_RELID AND mode = 'ShareRowExclusiveLock';
				INSERT INTO t VALUES (OLD.*); RETURN NULL; END $$;
			CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()`)
		_, err := s.tryChange(executeTool, args{SQL: "DELETE FROM t"}, protocol.CallContext{Undoable: true})
		s.wantFailure(err, protocol.CodeTargetChanged, "can no longer be undone")
		if locks := s.number("SELECT nextval('locks') - 1"); locks > 1 {
			t.Errorf("the table was locked %d times", locks)
		}
		s.wantUnchanged()
	}, pg)
}

// Without the right to update, an account cannot lock the rows that it reads.
func TestADeleteKeepsTheValuesThatItReallyDeleted(t *testing.T) {
	onEngines(t, "", func(t *testing.T, owner *session) {
		name := "clerk_" + owner.name
		owner.exec("CREATE USER " + name + " PASSWORD 'clerks-own'; GRANT SELECT, INSERT, DELETE ON t TO " + name)
		s := owner.as(name, "clerks-own")
		out, err := s.behind("UPDATE t SET n = 11 WHERE id = 1", args{SQL: "DELETE FROM t WHERE id = 1"}, unbound)
		must(t, err)
		s.approve(undoTool, undoOf{out.UndoID})
		wantText(t, "after the undo", s.rowsOf("t"), "t 1 11 a\nt 2 20 b\nt 3 30 c")
	}, pg)
}
