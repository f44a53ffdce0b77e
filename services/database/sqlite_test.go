package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type liteCase struct{ setup, sql, want string }

const (
	litePairs    = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 10), (2, 20);"
	liteFamily   = litePairs + "CREATE TABLE c (p INT REFERENCES t ON DELETE CASCADE); INSERT INTO c VALUES (1);"
	liteSettings = "CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v NOT NULL); INSERT INTO t VALUES ('a', 1);"
	liteStamped  = `CREATE TABLE t (id INTEGER PRIMARY KEY, n, at); INSERT INTO t VALUES (1, 10, 'long ago');
		CREATE TRIGGER s AFTER UPDATE ON t BEGIN UPDATE t SET at = datetime('now') WHERE id = NEW.id; END;`
)

var liteRoundTrips = map[string]liteCase{
	"values of every class": {
		`CREATE TABLE t (a); INSERT INTO t VALUES (0.1 + 0.2), (CAST(x'ff00' AS TEXT)), (x''), ('1'), (1), (1)`,
		"DELETE FROM t",
		`delete t 0.30000000000000004 1; delete t \xff00 2; delete t \x 3; delete t 1 4; delete t 1 5; delete t 1 6`,
	},
	"NULL in a primary key": {
		"CREATE TABLE t (k TEXT PRIMARY KEY, n); INSERT INTO t VALUES (NULL, 1), (NULL, 2)",
		"UPDATE t SET n = n * 2 WHERE n = 2", "update t NULL 4 2",
	},
	"a key of two columns without a rowid": {
		"CREATE TABLE t (a, b REAL, PRIMARY KEY (a, b)) WITHOUT ROWID; INSERT INTO t VALUES (x'01', 1), ('1', 1)",
		"UPDATE t SET b = '2.50'", `update t 1 2.5; update t \x01 2.5`,
	},
	"generated columns and odd defaults": {
		`CREATE TABLE t (a INT, b AS (a * 2), c DEFAULT word, d AS (b + 1) STORED, e DEFAULT "it's")`,
		"INSERT INTO t (a) VALUES ('7.0')", "insert t 7 ? word ? it's ?",
	},
	"a column that is set twice": {litePairs, "UPDATE t SET n = 1, n = 2 WHERE id = 1", "update t 1 2"},
	"a value that sees earlier rows": {
		litePairs, "UPDATE t SET n = (SELECT sum(n) FROM t x WHERE x.id <= t.id) + 1", "update t 1 ?; update t 2 ?",
	},
	"a value that is worked out once": {
		litePairs, "UPDATE t SET n = (SELECT sum(n) FROM t)", "update t 1 30; update t 2 30",
	},
	"a join": {
		litePairs, "UPDATE t SET n = b.n FROM t a JOIN t b USING (id) WHERE a.id = 3 - t.id RETURNING n",
		"update t 1 20; update t 2 10",
	},
	"a stamp":             {liteStamped, "UPDATE t SET n = 11", "update t 1 11 ?"},
	"a stamp on a delete": {liteStamped, "DELETE FROM t", "delete t 1 10 long ago"},
	"a stamp that fires another": {
		liteStamped + "CREATE TRIGGER i AFTER INSERT ON t BEGIN UPDATE t SET n = n + 1 WHERE rowid = NEW.rowid; END",
		"INSERT INTO t VALUES (2, 5, 'x')", "insert t 2 ? ?",
	},
	"an upsert with bare columns": {
		litePairs, "INSERT INTO t VALUES (2, 5), (3, 5) ON CONFLICT (id) DO UPDATE SET n = n + excluded.n WHERE n > 0",
		"insert t 3 5; update t 2 25",
	},
	"OR IGNORE": {
		liteSettings, "INSERT OR IGNORE INTO t VALUES ('A', 2), ('b', NULL), ('b', 3), ('B', 4)", "insert t b 3 ?",
	},
	"OR REPLACE": {liteSettings, "INSERT OR REPLACE INTO t VALUES ('A', 2)", "insert t A 2 ?; delete t a 1 1"},
	"REPLACE with a cascade": {
		liteFamily, "REPLACE INTO t VALUES (1, 11)", "insert t 1 11; delete t 1 10; delete c 1 1",
	},
	"a conflict clause on another column": {
		"CREATE TABLE t (k NOT NULL, n, UNIQUE (k) ON CONFLICT REPLACE); INSERT INTO t VALUES (1, 1)",
		"UPDATE t SET n = 2", "update t 1 2",
	},
	"a key that changes only its case": {
		liteSettings + "CREATE TABLE c (k REFERENCES t ON UPDATE SET NULL); INSERT INTO c VALUES ('a')",
		"UPDATE t SET k = 'A'", "update t A 1 1",
	},
	"keys that pass from row to row": {
		litePairs + "CREATE TABLE c (p INT REFERENCES t); INSERT INTO c VALUES (1)",
		"UPDATE t SET id = id - 1", "update t 0 10; update t 1 20",
	},
	"a tree": {
		`CREATE TABLE t (id INTEGER PRIMARY KEY, up TEXT REFERENCES t ON DELETE CASCADE);
			INSERT INTO t VALUES (3, NULL), (2, 3), (1, 2)`,
		"DELETE FROM t WHERE id > 1", "delete t 2 3; delete t 3 NULL; delete t 1 2",
	},
}

func TestSQLiteChangesArePreviewedAndUndone(t *testing.T) {
	onLiteFile(t, liteRoundTrips, func(f liteFile, c liteCase) {
		f.exec(c.setup)
		if p, _, _ := f.roundTrip(c.sql); sketch(p) != c.want {
			f.t.Errorf("the preview is\n%s\nand not\n%s", sketch(p), c.want)
		}
	})
}

// SQLite itself says which rows a cascade reaches: the preview must count the rows that are no longer as they were.
func TestSQLiteCascadesCompareAsTheForeignKeyDoes(t *testing.T) {
	cases := map[string]liteCase{}
	for _, parent := range []string{"INTEGER", "TEXT", "TEXT COLLATE NOCASE", "COLLATE RTRIM"} {
		for _, child := range []string{"", "REAL", "TEXT COLLATE NOCASE"} {
			setup := fmt.Sprintf(`CREATE TABLE t (k %s PRIMARY KEY); INSERT INTO t VALUES (1);
				CREATE TABLE c (k %s REFERENCES t ON DELETE CASCADE ON UPDATE CASCADE);
				INSERT INTO c VALUES (1), ('1'), (1.0), ('01'), ('a'), ('A'), ('a ');`, parent, child)
			update := "UPDATE t SET k = 7"
			if parent != "INTEGER" {
				update = "UPDATE t SET k = 'z'"
				setup += "UPDATE t SET k = 'a'; DELETE FROM c WHERE rowid < 5"
			}
			for _, sql := range []string{"DELETE FROM t", update} {
				cases[parent+", "+child+", "+sql] = liteCase{setup: setup, sql: sql}
			}
		}
	}
	onLiteFile(t, cases, func(f liteFile, c liteCase) {
		f.exec(c.setup)
		f.exec("DELETE FROM c WHERE rowid IN (SELECT rowid FROM pragma_foreign_key_check('c'))")
		p, before, after := f.roundTrip(c.sql)
		changed := slices.DeleteFunc(before, func(row string) bool { return slices.Contains(after, row) })
		if *p.RowsInAll != int64(len(changed)) {
			f.t.Errorf("the preview has %s, and these rows changed: %q", sketch(p), changed)
		}
	})
}

func TestSQLiteSaysWhatItCannotForesee(t *testing.T) {
	onLiteFile(t, map[string]liteCase{
		"a view": {
			litePairs + `CREATE VIEW v AS SELECT * FROM t;
				CREATE TRIGGER d INSTEAD OF DELETE ON v BEGIN DELETE FROM t WHERE id = OLD.id; END`,
			"DELETE FROM v", "the view v",
		},
		"a virtual table": {"CREATE VIRTUAL TABLE t USING fts5(a)", "INSERT INTO t VALUES ('x')", "virtual table"},
		"a conflict clause": {
			"CREATE TABLE t (k UNIQUE ON CONFLICT REPLACE); INSERT INTO t VALUES (1), (2)",
			"UPDATE t SET k = 2 WHERE k = 1", "ON CONFLICT",
		},
		"a trigger that skips": {
			litePairs + "CREATE TRIGGER s BEFORE DELETE ON t WHEN OLD.id = 1 BEGIN SELECT RAISE(IGNORE); END",
			"DELETE FROM t", "may skip rows",
		},
		"OR IGNORE with a check": {
			"CREATE TABLE t (n CHECK (n > 1))", "INSERT OR IGNORE INTO t VALUES (1), (2)", "form",
		},
		"a WITH in the table's name": {
			litePairs, "WITH t(id, n) AS (VALUES (1, 0), (2, 0)) UPDATE t SET n = 0", "form",
		},
	}, func(f liteFile, c liteCase) {
		f.exec(c.setup)
		before := f.contents()
		p, undoID := f.change(c.sql)
		if !strings.Contains(p.Unavailable, c.want) || p.RowsAffected != nil || p.Undoable || undoID != "" {
			f.t.Errorf("the preview is %+v, and the undo_id %q", p, undoID)
		}
		if slices.Equal(before, f.contents()) {
			f.t.Error("the statement has not run")
		}
	})
}

func TestSQLitePromisesNoUndoForRowsWithoutTheirParent(t *testing.T) {
	onLiteFile(t, map[string]bool{
		"DELETE FROM c":                false,
		"UPDATE c SET p = 2":           false,
		"UPDATE c SET n = 2":           true,
		"DELETE FROM c WHERE p <> 9":   true,
		"DELETE FROM c WHERE p ISNULL": true,
	}, func(f liteFile, undoable bool) {
		f.exec(litePairs + "CREATE TABLE c (p INT REFERENCES t, n); INSERT INTO c VALUES (1, 1), (9, 1), (NULL, 1)")
		if undoable {
			f.roundTrip(f.caseName)
		} else if p, undoID := f.change(f.caseName); !strings.Contains(p.NoUndo, "do not exist") || undoID != "" {
			f.t.Errorf("the preview is %+v, and the undo_id %q", p, undoID)
		}
	})
}

func TestSQLiteDropShowsItsCascade(t *testing.T) {
	t.Parallel()
	f := liteFile{session: newTarget(t, lite).connect("", "")}
	f.exec("DROP TABLE t;" + liteFamily)
	p, _ := f.change("DROP TABLE t")
	if want := "delete t 1 10; delete t 2 20; delete c 1 1"; sketch(p) != want || p.Undoable {
		t.Errorf("the preview is %s: %+v", sketch(p), p)
	}
	f.wantContents("after the drop", nil)
}

func TestSQLiteListSeesItsLastRowid(t *testing.T) {
	t.Parallel()
	f := liteFile{session: newTarget(t, lite).connect("", "")}
	f.exec("DROP TABLE t;" + liteFamily)
	before := f.contents()
	p, undoID, err := f.approved("db_execute_sql", map[string][]args{"statements": {
		{SQL: "INSERT INTO t (n) VALUES (30)"},
		{SQL: "INSERT INTO c VALUES (last_insert_rowid())"},
	}})
	must(t, err)
	if sketch(p) != "insert t ? 30; insert c ? ?" || f.number("SELECT max(p) FROM c") != 3 {
		t.Errorf("the preview is %s, and the rows are %q", sketch(p), f.contents())
	}
	_, err = f.undo(undoID)
	must(t, err)
	f.wantContents("after the undo", before)
}

func TestSQLiteRefusesAtOnceWhatCannotRun(t *testing.T) {
	onLiteFile(t, map[string]liteCase{
		"a strict column": {"CREATE TABLE t (n INT) STRICT", "INSERT INTO t VALUES ('x')", "cannot store TEXT"},
		"a rowid":         {litePairs, "UPDATE t SET id = 1.5", "cannot store REAL"},
		"bad JSON":        {litePairs, "UPDATE t SET n = json('{')", "malformed JSON"},
		"a setting":       {litePairs, "PRAGMA foreign_keys = OFF", "not permitted"},
	}, func(f liteFile, c liteCase) {
		f.exec(c.setup)
		p, _, err := f.approved("db_execute_sql", args{SQL: c.sql})
		if p != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			f.t.Errorf("the preview is %+v, and the error %v", p, err)
		}
	})
}

// Each case deletes all rows of t. Its sql is what another program does before the undo, and want is what t holds
// after it, or empty if the undo must fail.
func TestSQLiteUndoesADeleteBesideNewRows(t *testing.T) {
	onLiteFile(t, map[string]liteCase{
		"a hidden rowid is taken": {
			liteSettings + "INSERT INTO t VALUES ('b', 2)", "INSERT INTO t VALUES ('c', 3)", "a b c",
		},
		"the row is back":     {liteSettings, "INSERT INTO t VALUES ('A', 3)", ""},
		"a table with no key": {"CREATE TABLE t (k); INSERT INTO t VALUES ('a')", "INSERT INTO t VALUES ('a')", ""},
		"a conflict clause would replace the new row": {
			"CREATE TABLE t (id INTEGER PRIMARY KEY, k UNIQUE ON CONFLICT REPLACE); INSERT INTO t VALUES (1, 'a')",
			"INSERT INTO t VALUES (2, 'a')", "",
		},
	}, func(f liteFile, c liteCase) {
		f.exec(c.setup)
		_, undoID := f.change("DELETE FROM t")
		if undoID == "" {
			f.t.Fatal("there is no undo")
		}
		f.exec(c.sql)
		before := f.contents()
		_, err := f.undo(undoID)
		if c.want == "" {
			if err == nil {
				f.t.Error("the undo has run")
			}
			f.wantContents("after the undo that failed", before)
			return
		}
		must(f.t, err)
		if got := strings.Join(f.column("SELECT k FROM t ORDER BY k"), " "); got != c.want {
			f.t.Errorf("the table holds %s", got)
		}
	})
}
