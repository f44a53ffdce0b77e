package postgres

import (
	"context"
	"slices"
	"strings"
)

// firstUserOID is where the objects start that PostgreSQL did not come with.
const firstUserOID = 16384

// usersOwn is the condition that the function p is neither built in nor part of an extension.
const usersOwn = `(p.oid >= 16384 AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend e
	WHERE e.classid = 'pg_catalog.pg_proc'::pg_catalog.regclass AND e.objid = p.oid AND e.deptype = 'e'))`

// risksSQL finds where the database runs a user's function that no statement names: in casts, in operators, and in
// the checks of domains. Most databases have none.
const risksSQL = `WITH RECURSIVE hooks(operator, one, other) AS (
	SELECT h.operator, h.one, h.other FROM (
		SELECT '', castsource, casttarget, castfunc FROM pg_catalog.pg_cast WHERE oid >= 16384
		UNION ALL
		SELECT oprname::pg_catalog.text, oprleft, oprright, oprcode FROM pg_catalog.pg_operator WHERE oid >= 16384
	) h(operator, one, other, function)
	WHERE (SELECT p.provolatile = 'v' OR ` + usersOwn + ` FROM pg_catalog.pg_proc p WHERE p.oid = h.function)
), types(oid, hooked) AS (
	SELECT u, true FROM hooks, pg_catalog.unnest(ARRAY[one, other]) u WHERE u >= 16384
	UNION
	SELECT k.contypid, false FROM pg_catalog.pg_constraint k WHERE k.contypid > 0 AND EXISTS (
		SELECT FROM pg_catalog.regexp_matches(k.conbin::pg_catalog.text, 'funcid (\d+)', 'g') m
		WHERE (SELECT p.provolatile = 'v' OR ` + usersOwn + ` FROM pg_catalog.pg_proc p
			WHERE p.oid = m[1]::pg_catalog.oid))
	UNION
	SELECT CASE WHEN d.classid = 'pg_catalog.pg_type'::pg_catalog.regclass THEN d.objid
		ELSE (SELECT c.reltype FROM pg_catalog.pg_class c WHERE c.oid = d.objid) END, types.hooked
	FROM types JOIN pg_catalog.pg_depend d ON d.refclassid = 'pg_catalog.pg_type'::pg_catalog.regclass
		AND d.refobjid = types.oid
		AND d.classid IN ('pg_catalog.pg_type'::pg_catalog.regclass, 'pg_catalog.pg_class'::pg_catalog.regclass)
)
SELECT pg_catalog.json_build_object(
	'operators', ARRAY(SELECT operator FROM hooks WHERE one < 16384 AND other < 16384),
	'types', ARRAY(
		SELECT (SELECT pg_catalog.json_build_object('oid', y.oid::pg_catalog.int8, 'name', y.typname,
			'base', y.typbasetype::pg_catalog.int8, 'hooked', types.hooked)
			FROM pg_catalog.pg_type y WHERE y.oid = types.oid)
		FROM types))`

// risks is what risksSQL returns.
type risks struct {
	// Operators are those on built-in types. An empty name stands for a cast between two of them.
	Operators []string
	// Types has those that a risk is tied to, and all that are made of them, the rows of tables included.
	Types []riskyType
}

type riskyType struct {
	OID, Base uint32
	Name      string
	// Hooked means that any use of a value may run the function. Otherwise only making one does.
	Hooked bool
}

func (s *session) learnRisks(ctx context.Context) error {
	if s.risks != nil {
		return nil
	}
	return s.catalog(ctx, &s.risks, risksSQL)
}

func (r *risks) has(oid uint32) bool {
	return slices.ContainsFunc(r.Types, func(t riskyType) bool { return t.OID == oid })
}

func (r *risks) isHooked(oid uint32) bool {
	return slices.ContainsFunc(r.Types, func(t riskyType) bool { return t.OID == oid && t.Hooked })
}

// safeType returns, for a domain whose check is a risk, the type below it.
func (r *risks) safeType(oid uint32) uint32 {
	if r == nil {
		return oid
	}
	for _, t := range r.Types {
		if t.OID == oid && t.Base != 0 && !t.Hooked {
			return r.safeType(t.Base)
		}
	}
	return oid
}

// impliedOperators may be called by words such as IN, LIKE and BETWEEN.
var impliedOperators = strings.Fields("= <> < > <= >= ~~ ~~* !~~ !~~* ~ !~")

// inOperators reports whether SQL with these runs of operator characters may reach a user's function.
func (r *risks) inOperators(runs []string) bool {
	return slices.ContainsFunc(r.Operators, func(operator string) bool {
		written := slices.ContainsFunc(runs, func(run string) bool { return strings.Contains(run, operator) })
		return written || operator == "" || slices.Contains(impliedOperators, operator)
	})
}
