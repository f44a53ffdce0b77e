-- Describes the table $1 as JSON, for the type tableFacts. $2 leaves out the tables that inherit from it.
WITH RECURSIVE t AS (
	SELECT c.oid, c.relname, c.relkind, n.nspname, pg_catalog.row_security_active(c.oid) AS secured,
		c.relkind <> 'p' AND EXISTS (SELECT FROM pg_catalog.pg_inherits i WHERE i.inhparent = c.oid) AS has_heirs
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE c.oid = pg_catalog.to_regclass($1)
), below(oid) AS (
	SELECT oid FROM t
	UNION SELECT i.inhrelid FROM below JOIN pg_catalog.pg_inherits i ON i.inhparent = below.oid
), above(oid) AS (
	SELECT oid FROM t
	UNION SELECT i.inhparent FROM above JOIN pg_catalog.pg_inherits i ON i.inhrelid = above.oid
), reached AS (
	SELECT pg_catalog.array_agg(below.oid) AS oids FROM below, t WHERE below.oid = t.oid OR NOT (t.has_heirs AND $2)
), types(attnum, oid, modifier, fallback) AS (
	SELECT a.attnum, a.atttypid, a.atttypmod, NULL::pg_catalog.text COLLATE "C"
	FROM t JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
	UNION ALL
	SELECT types.attnum, y.typbasetype, y.typtypmod, COALESCE(types.fallback, pg_catalog.pg_get_expr(y.typdefaultbin, 0))
	FROM types, LATERAL (SELECT * FROM pg_catalog.pg_type y WHERE y.oid = types.oid AND y.typtype = 'd' LIMIT 1) y
)
SELECT pg_catalog.json_build_object(
	'schema', t.nspname, 'name', t.relname, 'visible', pg_catalog.pg_table_is_visible(t.oid), 'kind', t.relkind,
	'has_heirs', t.has_heirs, 'secured', t.secured,
	'may_select', pg_catalog.has_table_privilege(t.oid, 'SELECT'),
	'may_insert', pg_catalog.has_any_column_privilege(t.oid, 'INSERT'),
	'may_update', pg_catalog.has_any_column_privilege(t.oid, 'UPDATE'),
	'may_delete', pg_catalog.has_table_privilege(t.oid, 'DELETE'),
	'relatives', ARRAY(
		SELECT (SELECT c.relname FROM pg_catalog.pg_class c WHERE c.oid = r.oid)
		FROM (TABLE below UNION ALL TABLE above) r WHERE r.oid <> t.oid),
	'foreign', EXISTS (SELECT FROM pg_catalog.pg_foreign_table f WHERE f.ftrelid = ANY (reached.oids)),
	'rules', ARRAY(SELECT r.ev_type FROM pg_catalog.pg_rewrite r WHERE r.ev_class = t.oid AND r.ev_enabled IN ('O', 'A')),
	'heirs_cascade', EXISTS (
		SELECT FROM pg_catalog.pg_constraint k
		WHERE k.confrelid = ANY (reached.oids) AND k.conparentid = 0 AND (k.confrelid <> t.oid OR t.has_heirs AND NOT $2)
			AND (k.confdeltype NOT IN ('a', 'r') OR k.confupdtype NOT IN ('a', 'r'))),
	'columns', ARRAY(
		SELECT pg_catalog.json_build_object(
			'number', a.attnum, 'name', a.attname, 'type', pg_catalog.format_type(a.atttypid, a.atttypmod),
			'base', pg_catalog.json_build_object(
				'oid', types.oid::pg_catalog.int8, 'modifier', types.modifier,
				'plain', pg_catalog.format_type(types.oid, -1), 'sized', pg_catalog.format_type(types.oid, types.modifier)),
			'not_null', a.attnotnull, 'identity', a.attidentity, 'generated', a.attgenerated <> '',
			'default', COALESCE((
				SELECT pg_catalog.pg_get_expr(d.adbin, d.adrelid) FROM pg_catalog.pg_attrdef d
				WHERE d.adrelid = t.oid AND d.adnum = a.attnum), types.fallback),
			'may_select', pg_catalog.has_column_privilege(t.oid, a.attnum, 'SELECT'),
			'may_insert', pg_catalog.has_column_privilege(t.oid, a.attnum, 'INSERT'),
			'may_update', pg_catalog.has_column_privilege(t.oid, a.attnum, 'UPDATE'))
		FROM types JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum = types.attnum
		WHERE (SELECT y.typtype FROM pg_catalog.pg_type y WHERE y.oid = types.oid) <> 'd'
		ORDER BY a.attnum),
	'uniques', ARRAY(
		SELECT pg_catalog.json_build_object(
			'columns', (i.indkey::pg_catalog.int2[])[0:i.indnkeyatts - 1],
			'plain', i.indrelid = t.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
				AND pg_catalog.to_jsonb(i) ->> 'indnullsnotdistinct' IS DISTINCT FROM 'true')
		FROM pg_catalog.pg_index i
		WHERE i.indrelid = ANY (reached.oids) AND (i.indisunique OR i.indisexclusion) AND (i.indrelid = t.oid
			OR NOT EXISTS (SELECT FROM pg_catalog.pg_inherits h WHERE h.inhrelid = i.indexrelid))
		ORDER BY i.indisprimary DESC, i.indexrelid),
	'references', ARRAY(
		SELECT pg_catalog.json_build_object(
			'schema', (SELECT n.nspname FROM pg_catalog.pg_namespace n WHERE n.oid = c.relnamespace), 'name', c.relname,
			'numbers', k.conkey, 'referenced', k.confkey, 'cleared', pg_catalog.to_jsonb(k) -> 'confdelsetcols',
			'columns', ARRAY(
				SELECT (SELECT a.attname FROM pg_catalog.pg_attribute a WHERE a.attrelid = c.oid AND a.attnum = u)
				FROM pg_catalog.unnest(k.conkey) u),
			'on_delete', k.confdeltype, 'on_update', k.confupdtype, 'deferred', k.condeferred,
			'hidden', pg_catalog.row_security_active(c.oid) OR NOT pg_catalog.has_schema_privilege(c.relnamespace, 'USAGE')
				OR EXISTS (
					SELECT FROM pg_catalog.unnest(k.conkey) u WHERE NOT pg_catalog.has_column_privilege(c.oid, u, 'SELECT')))
		FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = k.conrelid
		WHERE k.confrelid = t.oid
			AND (SELECT p.confrelid FROM pg_catalog.pg_constraint p WHERE p.oid = k.conparentid) IS DISTINCT FROM t.oid
		ORDER BY k.oid),
	'triggers', ARRAY(
		SELECT pg_catalog.json_build_object(
			'name', g.tgname, 'type', g.tgtype, 'function', p.proname, 'source', p.prosrc,
			'language', (SELECT l.lanname FROM pg_catalog.pg_language l WHERE l.oid = p.prolang),
			'arguments', pg_catalog.encode(g.tgargs, 'hex'))
		FROM pg_catalog.pg_trigger g JOIN pg_catalog.pg_proc p ON p.oid = g.tgfoid
		WHERE g.tgrelid = ANY (reached.oids) AND g.tgenabled IN ('O', 'A') AND (NOT g.tgisinternal OR g.tgconstraint = 0)
		ORDER BY g.tgname),
	'policies', ARRAY(
		SELECT pg_catalog.json_build_object(
			'command', p.polcmd, 'permissive', p.polpermissive,
			'using', pg_catalog.pg_get_expr(p.polqual, t.oid), 'check', pg_catalog.pg_get_expr(p.polwithcheck, t.oid))
		FROM pg_catalog.pg_policy p
		WHERE t.secured AND p.polrelid = t.oid AND EXISTS (
			SELECT FROM pg_catalog.unnest(p.polroles) r WHERE r = 0 OR pg_catalog.pg_has_role(NULLIF(r, 0), 'USAGE'))
		ORDER BY p.oid))
FROM t, reached
