package sqltext

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

var dialects = []Dialect{{Engine: PostgreSQL}, {Engine: MySQL}, {Engine: SQLite}, {MySQL, true, true, true}}

func TestClassification(t *testing.T) {
	pg, my, lite, ansi := dialects[0], dialects[1], dialects[2], dialects[3]
	for _, c := range []struct {
		dialect         Dialect
		sql, verb       string
		read, countable bool
	}{
		{pg, "((select 1)) union select 2", "SELECT", true, false},
		{pg, "WITH RECURSIVE merge(a) AS (SELECT 1) CYCLE a SET update USING delete SELECT 1", "SELECT", true, false},
		{pg, "WITH j AS (SELECT id FROM t FOR UPDATE SKIP LOCKED) DELETE FROM t USING j", "DELETE", false, true},
		{pg, "WITH d AS (WITH x AS (SELECT 1) DELETE FROM t) UPDATE t SET n = 1", "UPDATE", false, false},
		{pg, "INSERT INTO t (update, delete) VALUES (replace('a', 'a', 'b'), 1) ON CONFLICT (id) DO UPDATE SET n = 1",
			"INSERT", false, true},
		{pg, "SELECT E'a'\n'\\'', pg_terminate_backend(1) --'", "SELECT", false, false},
		{pg, "SELECT 1 --\r, lo_export(1, 'x')", "SELECT", false, false},
		{pg, "SELECT a$b$, $1, dblink_exec /**/ ('x') -- $b$", "SELECT", false, false},
		{pg, "EXPLAIN (ANALYZE false) DELETE FROM t", "EXPLAIN", true, false},
		{pg, `EXPLAIN ("analyze") WITH x AS (SELECT 1) DELETE FROM t`, "EXPLAIN", false, false},
		{my, `SELECT '\' INTO OUTFILE 'x' -- '`, "SELECT", true, false},
		{ansi, `SELECT '\' INTO OUTFILE 'x' -- '`, "SELECT", false, false},
		{ansi, `SELECT 1 AS [']]'] INTO OUTFILE 'x'`, "SELECT", false, false},
		{my, "SELECT 1 /* /* */ INTO OUTFILE 'x' -- */", "SELECT", false, false},
		{my, "SELECT 1 /*!999999 # */ INTO OUTFILE 'x'", "", false, false},
		{my, "/*!40101 SET NAMES utf8 */", "", false, false},
		{my, "SELECT dumpfile FROM t", "SELECT", true, false},
		{my, "BEGIN NOT ATOMIC SELECT 1; END", "BEGIN", false, false},
		{lite, "with x as (select 1) replace into t select * from x", "REPLACE", false, true},
	} {
		s, err := Parse(c.sql, c.dialect)
		if err != nil || s.Verb != c.verb || (s.CheckRead() == nil) != c.read || s.Countable() != c.countable {
			t.Errorf("%s: %v, verb %q, read %v, countable %v", c.sql, err, s.Verb, s.CheckRead(), s.Countable())
		}
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// noise is text full of what would mislead a lexer.
func noise(r *rand.Rand) string {
	var b strings.Builder
	for range r.IntN(8) {
		b.WriteString(pick(r, "'", `"`, "`", `\`, ";", "--", "-- ", "#", "/*", "*/", "/*!",
			"$$", "$a$", "[", "]", "(", "\n", " DELETE ", " INTO OUTFILE ", "é", "E'"))
	}
	return b.String()
}

// enclosed is noise as one string or quoted name of the dialect.
func enclosed(r *rand.Rand, d Dialect) string {
	text := noise(r)
	doubled := func(mark, text string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
	escaped := "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
	switch {
	case d.Engine == PostgreSQL:
		return pick(r, doubled("'", text), doubled(`"`, text), "E"+escaped, "$q$"+text+"$q$")
	case d.Engine == MySQL && !d.NoBackslashEscapes:
		return pick(r, escaped, doubled("`", text), doubled(`"`, strings.ReplaceAll(text, `\`, `\\`)))
	}
	return pick(r, doubled("'", text), doubled(`"`, text),
		doubled("`", text), "["+strings.ReplaceAll(text, "]", "")+"]")
}

// gap is white space, or a comment full of noise.
func gap(r *rand.Rand, d Dialect) string {
	line, block := strings.ReplaceAll(noise(r), "\n", ""), "/* "+strings.ReplaceAll(noise(r), "*", "")+" */"
	gaps := []string{" ", "\r\n\t", " -- " + line + "\n", block}
	switch d.Engine {
	case PostgreSQL:
		gaps = append(gaps, "/* "+block+" ;' */")
	case MySQL:
		gaps = append(gaps, "#"+line+"\n")
	}
	return pick(r, gaps...)
}

func TestQuotesAndCommentsHideAllAndOnlyTheirContent(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		d := pick(r, dialects...)
		query := gap(r, d) + pick(r, "SELECT", "select") + gap(r, d) +
			enclosed(r, d) + gap(r, d) + "," + enclosed(r, d) + gap(r, d)
		s, err := Parse(query+pick(r, "", ";", ";"+gap(r, d)), d)
		if err != nil || s.CheckRead() != nil || s.Text != query {
			t.Fatalf("%+v: the read %q gave %v, %v", d, query, err, s.CheckRead())
		}
		if _, err := Parse(query+";"+gap(r, d)+"DELETE FROM t", d); !errors.Is(err, ErrSeveral) {
			t.Fatalf("%+v: a second statement after %q gave %v", d, query, err)
		}
		writes := []string{"WITH x AS (" + query + ")" + gap(r, d) + "DELETE FROM t"}
		switch d.Engine {
		case PostgreSQL:
			writes = append(writes, query+", lo_export"+gap(r, d)+"(1, 'x')")
		case MySQL:
			writes = append(writes, query+"INTO"+gap(r, d)+"OUTFILE 'x'")
		}
		for _, write := range writes {
			if s, err := Parse(write, d); err != nil || s.CheckRead() == nil {
				t.Fatalf("%+v: the write %q gave %v, and was not refused as a read", d, write, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		f.Add(pick(r, "", "SELECT ", "WITH a AS (", "EXPLAIN ANALYZE ") + noise(r))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range dialects {
			tokens, _ := lex(text, d)
			end := 0
			for _, tok := range tokens {
				if tok.start < end || tok.end <= tok.start || tok.end > len(text) {
					t.Fatalf("%+v: token %+v follows %d", d, tok, end)
				}
				end = tok.end
			}
			s, err := Parse(text, d)
			if err != nil {
				continue
			}
			s.Names()
			if s.CheckRead() == nil && s.ChangesRows() {
				t.Fatalf("%+v: %q is both a read and a write", d, text)
			}
			if again, err := Parse(s.Text, d); err == nil && again.Verb != s.Verb {
				t.Fatalf("%+v: the text to send has the verb %q, not %q", d, again.Verb, s.Verb)
			}
		}
	})
}
