package postgres

import "github.com/xagent-fleet/xagent/services/database/internal/driver"

var catalog = driver.Catalog{
	TablesSQL: `SELECT c.oid, n.nspname || '.' || c.relname, c.oid::regclass::text,
			CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END,
			left(d.description, 1000)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
			AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
			AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE')
		ORDER BY NOT pg_table_is_visible(c.oid), n.nspname, c.relname`,

	// An enum's labels are what a query must compare with.
	ColumnsSQL: `SELECT a.attrelid, a.attname,
			format_type(a.atttypid, a.atttypmod) || coalesce(' enum(' || (SELECT left(string_agg(quote_literal(enumlabel), ','
				ORDER BY enumsortorder), 1000) FROM pg_enum WHERE enumtypid = a.atttypid) || ')', ''),
			CASE WHEN a.attnotnull THEN 'NO' ELSE 'YES' END,
			CASE WHEN a.attidentity <> '' THEN 'generated as identity'
				WHEN a.attgenerated <> '' THEN 'generated as ' || pg_get_expr(d.adbin, d.adrelid)
				ELSE pg_get_expr(d.adbin, d.adrelid) END,
			left(col_description(a.attrelid, a.attnum), 1000)
		FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
		WHERE a.attrelid IN ({ids}) AND a.attnum > 0 AND NOT a.attisdropped
		ORDER BY a.attrelid, a.attnum`,

	IndexesSQL: `SELECT i.indrelid, c.relname,
			CASE WHEN i.indisprimary THEN 'primary' WHEN i.indisunique THEN 'unique' ELSE 'index' END,
			coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, k, true)), pg_get_expr(i.indpred, i.indrelid, true)
		FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid CROSS JOIN generate_series(1, i.indnkeyatts) k
		LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k - 1]
		WHERE i.indrelid IN ({ids})
		ORDER BY 1, 2, k`,

	ForeignKeysSQL: `SELECT f.conrelid, f.conname, a.attname, f.confrelid::regclass::text, r.attname
		FROM pg_constraint f CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k(own, other, n)
		JOIN pg_attribute a ON a.attrelid = f.conrelid AND a.attnum = k.own
		JOIN pg_attribute r ON r.attrelid = f.confrelid AND r.attnum = k.other
		WHERE f.contype = 'f' AND f.conparentid = 0 AND f.conrelid IN ({ids})
		ORDER BY 1, 2, k.n`,
}
