package main

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// pgCase is a statement with its preview. Unless says has a reason why not, its undo must restore every table.
type pgCase struct {
	setup, sql, params string
	// want is the outline of the preview, and says a part of its sentences.
	want, says string
	// stamped is SQL that evens out the stamps, which an undo sets anew.
	stamped string
	// clerk runs the statement under an account that has only the grants of setup, in which § is its name.
	clerk, final bool
}

// pgBase has a function that claims to be harmless, and fails in any preview.
const pgBase = `DROP SCHEMA IF EXISTS public, crm CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;
	CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(5)); INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b');
	CREATE FUNCTION trap(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
		IF current_setting('transaction_read_only') = 'on' THEN RAISE 'the trap has sprung'; END IF; RETURN $1; END $$;`

func onPostgresCases(t *testing.T, cases map[string]pgCase) {
	t.Parallel()
	owner := newTarget(t, pg).connect("", "")
	clerkName := "clerk_" + owner.name
	owner.exec("CREATE USER " + clerkName + " PASSWORD 'clerks-own'")
	clerk := owner.as(clerkName, "clerks-own")
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			who := owner
			if c.clerk {
				who = clerk
			}
			own := *who.target
			own.t = t
			s := &session{&own, who.Channel, who.connector, t}
			s.exec(pgBase + strings.ReplaceAll(c.setup, "§", clerkName))
			c.check(t, s)
		})
	}
}

func (c pgCase) check(t *testing.T, s *session) {
	contents := func() string {
		var all []string
		const tables = "SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND oid > 16384 ORDER BY 1"
		for _, table := range s.lines(tables) {
			all = append(all, s.lines("SELECT tableoid::regclass, x::text FROM ONLY "+table+" x ORDER BY 2")...)
		}
		return strings.Join(all, "\n")
	}
	const sequences = "SELECT last_value FROM pg_sequences"
	a := args{SQL: c.sql, Params: []byte(c.params)}
	before, counters := contents(), strings.Join(s.lines(sequences), " ")
	p := s.describe(executeTool, a).Preview
	wantText(t, "the sequences", strings.Join(s.lines(sequences), " "), counters)
	wantText(t, "the preview", outline(p), c.want)
	if said := sayings(p); !strings.Contains(said, c.says) || strings.Contains(said, "sprung") {
		t.Errorf("the preview says: %s", said)
	}
	if final := c.final || c.want == ""; p.Undoable == final || (p.Unavailable != "") != (c.want == "") {
		t.Fatalf("undoable is %v: %s", p.Undoable, sayings(p))
	}
	if strings.Contains(sayings(p), "runs code") && p.RowsInAll != nil {
		t.Error("rows that a function may change were counted")
	}
	_, out := s.approve(executeTool, a)
	if !p.Undoable {
		return
	}
	s.approve(undoTool, undoOf{out.UndoID})
	if c.stamped != "" {
		s.exec("SET session_replication_role = replica;" + c.stamped + "; RESET session_replication_role")
	}
	wantText(t, "after the undo", contents(), before)
}

func TestPostgresPreviewsTheFormsThatPeopleWrite(t *testing.T) {
	const other = "CREATE TABLE o (id int PRIMARY KEY, t_id int, n int); INSERT INTO o VALUES (1, 1, 7), (2, 1, 7);"
	const serial = `CREATE TABLE k (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n numeric(4,1) DEFAULT 1.25,
		twice numeric GENERATED ALWAYS AS (n * 2) STORED, at timestamptz DEFAULT now(), ok bool DEFAULT true);`
	onPostgresCases(t, map[string]pgCase{
		"params and an alias": {
			sql:    "UPDATE public.t AS x SET s = $2 WHERE x.n > $3 OR id = ANY($1) RETURNING x.id -- why",
			params: `[[1],"it's",99]`,
			want:   "update t: 1 10 a>it's",
		},
		"no WHERE":  {sql: "UPDATE t SET n = n / 3.0", want: "update t: 1 10>3 a, 2 20>7 b", says: "no WHERE"},
		"no rows":   {sql: "DELETE FROM t WHERE id = 9", want: "delete t:", says: "nothing to undo", final: true},
		"a row":     {sql: "UPDATE t SET (n, s) = (id, DEFAULT) WHERE id = 1", want: "update t: 1 10>1 a>NULL"},
		"a sub-row": {sql: "UPDATE t SET (n, s) = (SELECT id, 'z') WHERE id = 2", want: "update t: 2 20>2 b>z"},
		"a join that meets a row twice": {
			setup: other, sql: "UPDATE t SET n = o.n FROM o WHERE o.t_id = t.id", want: "update t: 1 10>7 a",
		},
		"a join with two answers": {
			setup: other, sql: "UPDATE t SET n = o.id FROM o WHERE o.t_id = t.id", says: "several different values",
		},
		"USING and WITH": {
			setup: other, sql: "WITH w AS (SELECT t_id FROM o) DELETE FROM t x USING w WHERE w.t_id = x.id",
			want: "delete t: 1 10 a",
		},
		"a limit": {
			sql: "DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY n DESC LIMIT 1)", want: "delete t: 2 20 b",
		},
		"a WITH that writes": {sql: "WITH d AS (DELETE FROM t RETURNING *) INSERT INTO t SELECT id + 5 FROM d"},
		"now() chooses rows": {
			sql:  "UPDATE t SET s = to_char(now(), 'SS') WHERE now() > '2020-01-01' AND id = 1",
			want: "update t: 1 10 a>?",
		},
		"defaults": {setup: serial, sql: "INSERT INTO k DEFAULT VALUES", want: "insert k: ? 1.3 ? ? true"},
		"values": {
			setup: serial, sql: "INSERT INTO k (n, at) VALUES (random(), 'now'), (DEFAULT, now()), ($1, 'infinity')",
			params: `["2.55"]`, want: "insert k: ? 1.3 ? ? true, ? 2.6 ? infinity true, ? ? ? ? true",
		},
		"an identity comes back": {
			setup: serial + "INSERT INTO k (at) VALUES (NULL)",
			sql:   "DELETE FROM k", want: "delete k: 1 1.3 2.6 NULL true",
		},
		"a generated column": {
			setup: serial + "INSERT INTO k (at) VALUES (NULL)", sql: "UPDATE k SET n = 2",
			want: "update k: 1 1.3>2.0 2.6>? NULL true",
		},
		"a query": {
			setup: "CREATE TABLE old (LIKE t INCLUDING ALL, at timestamp, u uuid)",
			sql:   "INSERT INTO old SELECT *, now(), gen_random_uuid() FROM t WHERE now() > '2020-01-01'",
			want:  "insert old: 1 10 a ? ?, 2 20 b ? ?",
		},
		"fewer values than columns": {sql: "INSERT INTO t SELECT 3, NULL", want: "insert t: 3 NULL NULL"},
		"an upsert": {
			sql: `INSERT INTO t AS x VALUES (1, 1), (2, 2), (3, 3)
				ON CONFLICT (id) DO UPDATE SET n = x.n + excluded.n WHERE x.s = 'a'`,
			want: "insert t: 3 3 NULL; update t: 1 10>11 a",
		},
		"DO NOTHING": {sql: "INSERT INTO t VALUES (1), (3), (3) ON CONFLICT DO NOTHING", want: "insert t: 3 NULL NULL"},
		"an element": {
			setup: "CREATE TABLE a (id int PRIMARY KEY, v int[]); INSERT INTO a VALUES (1, '[0:1]={1,NULL}')",
			sql:   "UPDATE a SET v[1] = 5", want: "update a: 1 [0:1]={1,NULL}>?",
		},
		"unique values that make room": {
			setup: "ALTER TABLE t ADD UNIQUE (n); INSERT INTO t VALUES (3, 30), (4, 40)",
			sql:   "UPDATE t SET n = n - 10", want: "update t: 1 10>0 a, 2 20>10 b, 3 30>20 NULL, 4 40>30 NULL",
		},
		"odd names": {
			setup: `CREATE SCHEMA crm; CREATE TABLE crm."A ""b" ("%s" text PRIMARY KEY, "$1" json);
				INSERT INTO crm."A ""b" VALUES ('\''%s', '{ }')`,
			sql: `UPDATE crm."A ""b" SET "$1" = '[]'`, want: `update crm.A "b: \'%s { }>[]`,
		},
		"a key that is set when run": {
			sql: "UPDATE t SET id = 100 + random() * 9 WHERE id = 1", want: "update t: 1>? 10 a",
			says: "only set when the statement runs", final: true,
		},
		"an account from a join": {
			setup: "ALTER TABLE t ALTER s TYPE text",
			sql:   "UPDATE t SET s = a.usename FROM pg_stat_activity a WHERE a.pid = pg_backend_pid() AND id = 1",
			want:  "update t: 1 10 a>?",
		},
		"an account from a query": {
			setup: "ALTER TABLE t ALTER s TYPE text",
			sql:   "INSERT INTO t SELECT 3, 0, usename FROM pg_stat_activity WHERE pid = pg_backend_pid()",
			want:  "insert t: 3 0 ?",
		},
		"an account from a catalog": {
			setup: "ALTER TABLE t ALTER s TYPE text",
			sql:   "INSERT INTO t SELECT 3, 0, rolname FROM pg_roles WHERE oid = 10", want: "insert t: 3 0 ?",
		},
		"a series of times": {
			setup: "CREATE TABLE days (d timestamptz PRIMARY KEY)", want: "insert days: ?, ?",
			sql: "INSERT INTO days SELECT d FROM generate_series(now(), now() + '1 day', '1 day') d",
		},
		"a procedure": {setup: "CREATE PROCEDURE p() LANGUAGE sql AS 'DELETE FROM t'", sql: "CALL p()"},
		"TRUNCATE": {
			setup: other + "ALTER TABLE o ADD FOREIGN KEY (t_id) REFERENCES t", sql: "TRUNCATE t CASCADE",
			want: "delete t: 1 10 a, 2 20 b; then delete o: 1 1 7, 2 1 7", says: "every row of o", final: true,
		},
		"DROP": {sql: "DROP TABLE IF EXISTS t, gone", want: "delete t: 1 10 a, 2 20 b", says: "drops", final: true},
		"DROP COLUMN": {
			setup: "UPDATE t SET s = NULL WHERE id = 2", sql: "ALTER TABLE t DROP COLUMN s",
			want: "update t: 1 10 a>NULL", says: "drops the column s", final: true,
		},
	})
}

func TestAPreviewRunsNoCodeOfAUser(t *testing.T) {
	const pair = `CREATE TYPE pair AS (a int); CREATE TABLE p (id int PRIMARY KEY, v pair);
		CREATE FUNCTION make(int) RETURNS pair IMMUTABLE LANGUAGE sql AS 'SELECT ROW(trap($1))::pair';
		CREATE CAST (int AS pair) WITH FUNCTION make AS ASSIGNMENT;`
	const domain = `CREATE DOMAIN vetted AS int CHECK (trap(VALUE) > 0);
		CREATE TABLE d (id int PRIMARY KEY, one vetted, many vetted[]);`
	onPostgresCases(t, map[string]pgCase{
		"in a value":  {sql: "UPDATE t SET n = trap(1) WHERE id = 1", want: "update t: 1 10>? a", says: "runs code"},
		"in WHERE":    {sql: "DELETE FROM t WHERE id = trap(1)", says: "user-defined function"},
		"by chance":   {sql: "DELETE FROM t WHERE random() < 2", says: "volatile"},
		"in a lock":   {sql: "DELETE FROM t WHERE id IN (SELECT id FROM t FOR UPDATE SKIP LOCKED)", says: "lock"},
		"in a query":  {sql: "INSERT INTO t SELECT trap(3)", says: "user-defined function"},
		"in a result": {sql: "DELETE FROM t WHERE id = 1 RETURNING trap(1)", want: "delete t: 1 10 a"},
		"as a field": {
			setup: "CREATE FUNCTION score(t) RETURNS int LANGUAGE sql AS 'SELECT trap(1)'",
			sql:   "DELETE FROM t WHERE t.score = id",
		},
		"in a view of a view": {
			setup: "CREATE VIEW v AS SELECT trap(1) AS id; CREATE VIEW w AS TABLE v",
			sql:   "DELETE FROM t WHERE id IN (SELECT id FROM w)",
		},
		"in a view that is copied": {
			setup: "CREATE VIEW v AS SELECT trap(3) AS id", sql: "INSERT INTO t SELECT id FROM v",
			says: "user-defined function",
		},
		"by chance in a view that is copied": {
			setup: "CREATE VIEW v AS SELECT 3 AS id, random() AS n", sql: "INSERT INTO t SELECT id, n FROM v",
			says: "volatile",
		},
		"the time in a view that is copied": {
			setup: "CREATE VIEW v AS SELECT to_char(now(), 'MS') AS s", sql: "INSERT INTO t SELECT 3, 0, s FROM v",
			want: "insert t: 3 0 ?",
		},
		"not in a plain view": {
			setup: "CREATE VIEW v AS SELECT abs(id) AS id FROM t WHERE n > 10",
			sql:   "DELETE FROM t WHERE id IN (SELECT id FROM v)", want: "delete t: 2 20 b",
		},
		"in a default": {
			setup: "CREATE SEQUENCE q; ALTER TABLE t ALTER n SET DEFAULT trap(5), ALTER s SET DEFAULT nextval('q')",
			sql:   "INSERT INTO t (id) VALUES (nextval('q') + 5)", want: "insert t: ? ? ?",
		},
		"in an operator": {
			setup: `CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT trap($1) = $2';
				CREATE OPERATOR === (FUNCTION = same, LEFTARG = int, RIGHTARG = int)`,
			sql: "DELETE FROM t WHERE 1 === id",
		},
		"in a cast that is implied": {setup: pair, sql: "INSERT INTO p VALUES (1, 2)", want: "insert p: 1 ?"},
		"in a cast":                 {setup: pair, sql: "DELETE FROM t WHERE (id::pair).a = 1"},
		"in a domain": {
			setup: domain, sql: "INSERT INTO d VALUES (1, $1, ARRAY[3]), (2, 4::vetted, $2)", params: "[2, [5]]",
			want: "insert d: 1 2 ?, 2 ? ?",
		},
		"in a policy": {
			setup: "GRANT ALL ON t TO §; ALTER TABLE t ENABLE ROW LEVEL SECURITY;" +
				"CREATE POLICY p ON t USING (id = trap(1))",
			sql: "DELETE FROM t", clerk: true,
		},
		"an extension is no user": {
			setup: "CREATE EXTENSION citext; ALTER TABLE t ALTER s TYPE citext",
			sql:   "UPDATE t SET s = replace(s, 'a', 'x') WHERE s = 'A'", want: "update t: 1 10 a>x",
		},
	})
}

func TestPostgresTablesOfEveryKind(t *testing.T) {
	const partitioned = `CREATE TABLE pay (id int, y int, t_id int REFERENCES t ON DELETE CASCADE, PRIMARY KEY (id, y))
			PARTITION BY RANGE (y);
		CREATE TABLE pay_1 PARTITION OF pay FOR VALUES FROM (1) TO (2); CREATE TABLE pay_2 PARTITION OF pay DEFAULT;
		INSERT INTO pay VALUES (1, 1, 1), (2, 2, 1);`
	const heir = "CREATE TABLE heir (more int) INHERITS (t); INSERT INTO heir VALUES (1, 5, 'h', 0);"
	const tree = `CREATE TABLE e (id int PRIMARY KEY, boss int REFERENCES e ON DELETE CASCADE);
		INSERT INTO e VALUES (3, NULL), (2, 3), (1, 2), (4, NULL);`
	trigger := func(when, body string) string {
		return "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$;" +
			"CREATE TRIGGER g " + when + " ON t FOR EACH ROW EXECUTE FUNCTION f();"
	}
	const secured = "GRANT ALL ON t TO §; ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
	onPostgresCases(t, map[string]pgCase{
		"a row moves to another partition": {
			setup: partitioned, sql: "UPDATE pay SET y = 5 WHERE id = 1", want: "update pay: 1 1>5 1",
		},
		"a cascade into partitions": {
			setup: partitioned,
			sql:   "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a; then delete pay: 1 1 1, 2 2 1",
		},
		"heirs": {
			setup: heir,
			sql:   "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a, 1 5 h", says: "no key", final: true,
		},
		"no heirs":           {setup: heir, sql: "DELETE FROM ONLY t WHERE id = 1", want: "delete t: 1 10 a"},
		"an insert to heirs": {setup: heir, sql: "INSERT INTO t VALUES (3)", want: "insert t: 3 NULL NULL"},
		"no key": {
			setup: "CREATE TABLE l (a int REFERENCES t ON DELETE CASCADE); INSERT INTO l VALUES (1), (1)",
			sql:   "DELETE FROM t WHERE id = 1",
			want:  "delete t: 1 10 a; then delete l: 1, 1", says: "no key", final: true,
		},
		"a tree": {
			setup: tree, sql: "DELETE FROM e WHERE id = 3", want: "delete e: 3 NULL; then delete e: 1 2, 2 3",
		},
		"all of a tree": {setup: tree, sql: "DELETE FROM e", want: "delete e: 1 2, 2 3, 3 NULL, 4 NULL"},
		"a circle": {
			setup: tree + "UPDATE e SET boss = 1 WHERE id = 3", sql: "DELETE FROM e WHERE id = 3",
			want: "delete e: 3 1; then delete e: 1 2, 2 3", says: "circle", final: true,
		},
		"two keys of one row": {
			setup: `CREATE TABLE m (id int PRIMARY KEY, a int REFERENCES t ON DELETE SET NULL,
				b int DEFAULT 2 REFERENCES t ON DELETE SET DEFAULT); INSERT INTO m VALUES (1, 1, 1)`,
			sql: "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a; then update m: 1 1>NULL 1>2",
		},
		"a stamp": {
			setup: "ALTER TABLE t ADD at timestamp;" +
				trigger("BEFORE UPDATE", "NEW.at = CURRENT_TIMESTAMP; RETURN NEW;"),
			sql: "UPDATE t SET n = 0 WHERE id = 1", want: "update t: 1 10>0 a NULL>?", says: "sets columns",
			stamped: "UPDATE t SET at = NULL",
		},
		"a search column": {
			setup: `ALTER TABLE t ADD words tsvector; CREATE TRIGGER g BEFORE INSERT OR UPDATE ON t FOR EACH ROW
				EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.simple', s); UPDATE t SET s = s || ''`,
			sql: "UPDATE t SET s = 'x' WHERE id = 1", want: "update t: 1 10 a>x 'a':1>?",
		},
		"a trigger that does more": {
			setup: "CREATE TABLE log (id int);" +
				trigger("AFTER DELETE", "INSERT INTO log VALUES (OLD.id); RETURN NULL;"),
			sql: "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a", says: "stay after an undo",
			stamped: "DELETE FROM log",
		},
		"a trigger that skips rows": {
			setup: trigger("BEFORE DELETE", "RETURN NULL;"), sql: "DELETE FROM t", says: "may skip",
		},
		"a rule": {setup: "CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING", sql: "DELETE FROM t", says: "A rule"},
		"a view": {setup: "CREATE VIEW v AS TABLE t", sql: "DELETE FROM v", says: "the view v"},
		"a column that may not be read": {
			setup: "GRANT SELECT (id, n), UPDATE (n) ON t TO §", clerk: true,
			sql: "UPDATE t SET n = 0 WHERE id = 1", want: "update t: 1 10>0", says: "may not read some columns",
		},
		"an account that may only delete": {
			setup: "GRANT SELECT, DELETE ON t TO §", clerk: true,
			sql: "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a", says: "all that an undo needs", final: true,
		},
		"an account that may only insert": {
			setup: "GRANT INSERT ON t TO §", clerk: true,
			sql: "INSERT INTO t VALUES (3)", want: "insert t:", says: "may not read", final: true,
		},
		"a cascade that cannot be read": {
			setup: partitioned + "GRANT ALL ON t TO §", clerk: true,
			sql: "DELETE FROM t WHERE id = 1", want: "delete t: 1 10 a", says: "cannot be counted", final: true,
		},
		"row security": {
			setup: secured + "CREATE POLICY p ON t USING (n = 10 AND current_user <> '')", clerk: true,
			sql: "UPDATE t SET s = s || 'x'", want: "update t: 1 10 a>ax",
		},
		"row security that shows more than it lets change": {
			setup: secured + "CREATE POLICY p ON t FOR SELECT USING (true);" +
				"CREATE POLICY q ON t FOR UPDATE USING (n = 10)",
			sql: "UPDATE t x SET s = 'x' WHERE id > 0", want: "update t: 1 10 a>x", clerk: true, final: true,
		},
	})
}

func TestAPreviewLocksNoRowAndGivesUpInTime(t *testing.T) {
	onEngines(t, "query_timeout_seconds: 2", func(t *testing.T, s *session) {
		tx, err := s.admin.Begin()
		must(t, err)
		defer func() { must(t, tx.Rollback()) }()
		_, err = tx.Exec("UPDATE t SET n = 0")
		must(t, err)
		p := s.describe(executeTool, args{SQL: "DELETE FROM t WHERE id = 1"}).Preview
		wantText(t, "beside another's locks", outline(p), "delete t: 1 10 a")

		_, err = tx.Exec("LOCK TABLE t")
		must(t, err)
		d := s.describe(executeTool, args{SQL: "DELETE FROM t"})
		if said := sayings(d.Preview); !strings.Contains(said, "time limit") || !strings.Contains(said, "no WHERE") ||
			d.Guard != "" {
			t.Errorf("the preview says: %s", said)
		}
	}, pg)
}

func TestPostgresRefusesBadValuesAtOnce(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		for part, a := range map[string]args{
			"too long":         {SQL: "UPDATE t SET s = repeat(s, 101)"},
			"division by zero": {SQL: "UPDATE t SET n = 1 / (n - 20)"},
			"invalid input":    {SQL: "DELETE FROM t WHERE id = $1", Params: []byte(`["one"]`)},
		} {
			_, err := s.tryDescribe(executeTool, a, unbound)
			s.wantFailure(err, protocol.CodeInvalidArguments, part)
		}
	}, pg)
}

// The plan cannot know that the trigger alters a value, so only the check after the statement can stop it.
func TestAStatementThatDoesOtherwiseIsRolledBack(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(`CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
				DECLARE r ALIAS FOR NEW; BEGIN r.n = 77; RETURN NEW; END $$;
			CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW WHEN (NEW.n = 0) EXECUTE FUNCTION f()`)
		update := args{SQL: "UPDATE t SET n = 0"}
		_, err := s.tryChange(executeTool, update, protocol.CallContext{Guard: s.describe(executeTool, update).Guard})
		s.wantFailure(err, protocol.CodeTargetChanged, "rolled back")
		s.wantUnchanged()
		s.approve(undoTool, undoOf{s.change(executeTool, update, protocol.CallContext{Undoable: true}).UndoID})
		s.wantUnchanged()
	}, pg)
}

func TestChangesAreUndoneInTurnDespiteTheirStamps(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec(`ALTER TABLE t ADD at timestamptz; CREATE EXTENSION moddatetime;
			CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(at)`)
		first := s.change(executeTool, args{SQL: "UPDATE t SET n = 1"}, unbound)
		second := s.change(executeTool, args{SQL: "UPDATE t SET n = 2"}, unbound)
		s.approve(undoTool, undoOf{second.UndoID})
		s.approve(undoTool, undoOf{first.UndoID})
		s.wantUnchanged()
	}, pg)
}
