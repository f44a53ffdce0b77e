package postgres

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxViewDepth bounds views of views, and row security that reads other tables.
const maxViewDepth = 12

// vetSQL looks up the functions that are named $1, those named $2 that t.name would call with a row, and the tables $3.
const vetSQL = `SELECT pg_catalog.json_build_object(
	'functions', ARRAY(
		SELECT pg_catalog.json_build_object('name', p.proname, 'volatility', p.provolatile, 'own', ` + usersOwn + `,
			'schema', (SELECT n.nspname FROM pg_catalog.pg_namespace n WHERE n.oid = p.pronamespace),
			'visible', pg_catalog.pg_function_is_visible(p.oid), 'takes_row', r.takes_row)
		FROM pg_catalog.pg_proc p, LATERAL (SELECT p.oid >= 16384 AND EXISTS (
			SELECT FROM pg_catalog.pg_type y WHERE y.oid = p.proargtypes[0] AND y.typtype IN ('c', 'p', 'd'))
		) r(takes_row)
		WHERE p.proname = ANY ($1::pg_catalog.name[] || $2::pg_catalog.name[])
			AND (p.proname = ANY ($1) OR r.takes_row)),
	'tables', ARRAY(
		SELECT pg_catalog.json_build_object('name', named, 'row_type', c.reltype::pg_catalog.int8,
			'definition', CASE c.relkind WHEN 'v' THEN pg_catalog.pg_get_viewdef(c.oid) END,
			'secured', pg_catalog.row_security_active(c.oid),
			'policies', ARRAY(SELECT pg_catalog.pg_get_expr(p.polqual, c.oid) FROM pg_catalog.pg_policy p
				WHERE c.relrowsecurity AND p.polrelid = c.oid AND p.polqual IS NOT NULL),
			'foreign', c.relkind = 'f' OR c.relhassubclass AND EXISTS (
				WITH RECURSIVE below(oid) AS (
					SELECT c.oid
					UNION SELECT i.inhrelid FROM below JOIN pg_catalog.pg_inherits i ON i.inhparent = below.oid)
				SELECT FROM below JOIN pg_catalog.pg_foreign_table f ON f.ftrelid = below.oid))
		FROM pg_catalog.unnest($3::pg_catalog.text[]) named,
			LATERAL (SELECT * FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass(named) LIMIT 1) c))`

// named is what vetSQL returns.
type named struct {
	Functions []function
	Tables    []relation
}

type function struct {
	Schema, Name, Volatility string
	Own, Visible             bool
	TakesRow                 bool `json:"takes_row"`
}

type relation struct {
	Name, Definition string
	RowType          uint32 `json:"row_type"`
	Secured, Foreign bool
	Policies         []string
}

var (
	// givesOneValue matches the functions that a preview does not call, and that do no more than give a value.
	givesOneValue = regexp.MustCompile(`^(random(_normal)?|gen_random_(uuid|bytes)|gen_salt|uuid_generate_v\w+|` +
		`uuidv\d|nextval|currval|lastval|clock_timestamp|timeofday|pgp_\w+_encrypt\w*|txid_\w+|pg_current_xact_id)$`)
	// tellsTheMoment matches the stable functions whose value depends on the time or on the session.
	tellsTheMoment = regexp.MustCompile(`^(now|(transaction|statement)_timestamp|age|inet_client_\w+|pg_\w+)$`)
)

func (f function) safety() driver.Safety {
	switch {
	case f.Own, strings.Contains(f.Name, "_to_xml"):
		return driver.Unsafe
	case givesOneValue.MatchString(f.Name):
		return driver.Volatile
	case f.Volatility == "v":
		return driver.Unsafe
	case f.Volatility == "s" && tellsTheMoment.MatchString(f.Name):
		return driver.Moving
	}
	return driver.Steady
}

// Vet goes by names. Where a name may mean several things, the worst counts.
func (s *session) Vet(ctx context.Context, pieces []sqltext.Fragment) ([]driver.Vetting, error) {
	if err := s.learnRisks(ctx); err != nil {
		return nil, err
	}
	return s.vet(ctx, pieces, 0)
}

func (s *session) vet(ctx context.Context, pieces []sqltext.Fragment, depth int) ([]driver.Vetting, error) {
	uses := make([]sqltext.Uses, len(pieces))
	for i, piece := range pieces {
		uses[i] = piece.Uses()
	}
	found, err := s.lookUp(ctx, uses)
	if err != nil {
		return nil, err
	}
	tables, err := s.vetTables(ctx, found.Tables, depth)
	if err != nil {
		return nil, err
	}
	vettings := make([]driver.Vetting, len(pieces))
	for i, piece := range pieces {
		v := driver.Vetting{Safety: max(found.safetyOfCalls(uses[i]), s.safetyOfValues(piece, uses[i]))}
		for _, name := range uses[i].Tables {
			table := tables[s.quoteName(name)]
			v.Safety = max(v.Safety, table.Safety)
			v.Indirect = v.Indirect || table.Indirect
		}
		vettings[i] = v
	}
	return vettings, nil
}

func (s *session) lookUp(ctx context.Context, uses []sqltext.Uses) (named, error) {
	var called, fields, tables []string
	for _, u := range uses {
		for _, name := range u.Functions {
			called = append(called, name.Name)
		}
		for _, name := range u.Names {
			if name.Schema != "" {
				fields = append(fields, name.Name)
			}
		}
		for _, name := range u.Tables {
			tables = append(tables, s.quoteName(name))
		}
	}
	var found named
	if called == nil && fields == nil && tables == nil {
		return found, nil
	}
	err := s.catalog(ctx, &found, vetSQL, textArray(called), textArray(fields), textArray(tables))
	return found, err
}

func textArray(texts []string) []byte {
	list, _ := json.Marshal(slices.Compact(slices.Sorted(slices.Values(texts)))) // strings have no error
	return appendArray(nil, list, 1)
}

func (n named) safetyOfCalls(uses sqltext.Uses) driver.Safety {
	worst := driver.Steady
	for _, f := range n.Functions {
		called := slices.ContainsFunc(uses.Functions, func(name sqltext.Name) bool {
			return name.Name == f.Name && (name.Schema != "" || f.Visible)
		})
		asField := f.TakesRow && f.Visible && slices.ContainsFunc(uses.Names, func(name sqltext.Name) bool {
			return name.Name == f.Name && name.Schema != ""
		})
		if called || asField {
			worst = max(worst, f.safety())
		}
	}
	return worst
}

// safetyOfValues judges a piece's types, operators and constants.
func (s *session) safetyOfValues(piece sqltext.Fragment, uses sqltext.Uses) driver.Safety {
	if uses.Locks || s.risks.inOperators(uses.Operators) {
		return driver.Unsafe
	}
	for _, t := range s.risks.Types {
		isType := func(name sqltext.Name) bool { return name.Name == t.Name }
		if slices.ContainsFunc(uses.Types, isType) || slices.ContainsFunc(uses.Functions, isType) {
			return driver.Unsafe
		}
		if slices.ContainsFunc(uses.Names, isType) && standsBeforeString(t.Name, piece.String()) {
			return driver.Unsafe
		}
	}
	texts := uses.Strings
	for _, param := range piece.Params() {
		if param >= len(s.params) || s.risks.has(s.risks.safeType(s.paramOIDs[param])) {
			return driver.Unsafe
		}
		texts = append(texts, string(s.params[param]))
	}
	if uses.Niladic != nil || slices.ContainsFunc(texts, isNow) {
		return driver.Moving
	}
	return driver.Steady
}

// standsBeforeString finds a constant of a type, as in email 'a@example.com'.
func standsBeforeString(name, sql string) bool {
	return regexp.MustCompile(`(?i)` + regexp.QuoteMeta(name) + `"?\s*(/\*|--|\$|(e|u&)?')`).MatchString(sql)
}

func isNow(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "now") }

// vetTables judges what reading each table runs: the query of a view, and the conditions of row security.
func (s *session) vetTables(ctx context.Context, tables []relation, depth int) (map[string]driver.Vetting, error) {
	vettings := map[string]driver.Vetting{}
	var inner []sqltext.Fragment
	var owners []relation
	for _, t := range tables {
		var texts []string
		switch {
		case t.Definition != "":
			texts = []string{t.Definition}
		case t.Secured || depth > 0: // a view reads with the rights of its owner
			texts = t.Policies
		}
		unsafe := t.Foreign || s.risks.isHooked(t.RowType) || len(texts) > 0 && depth == maxViewDepth
		for _, text := range texts {
			piece, err := sqltext.Expression(text, dialect)
			unsafe = unsafe || err != nil
			if !unsafe {
				inner = append(inner, piece)
				owners = append(owners, t)
			}
		}
		if unsafe {
			vettings[t.Name] = driver.Vetting{Safety: driver.Unsafe}
		}
	}
	if inner == nil {
		return vettings, nil
	}
	found, err := s.vet(ctx, inner, depth+1)
	if err != nil {
		return nil, err
	}
	for i, t := range owners {
		v := vettings[t.Name]
		if choosesOnly := t.Definition == "" && found[i].Safety == driver.Moving; !choosesOnly {
			v.Safety = max(v.Safety, found[i].Safety)
		}
		v.Indirect = v.Indirect || inner[i].Uses().Subquery
		vettings[t.Name] = v
	}
	return vettings, nil
}
