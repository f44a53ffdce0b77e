package sqlite

import (
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var catalog = driver.Catalog{
	Placeholder: func(n int) string { return "?" + strconv.Itoa(n) },

	TablesSQL: `SELECT name, 'main.' || name, name, type, '' FROM sqlite_schema
		WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`,

	// A primary key may hold NULL, unless it is the rowid. That is the one key without an index.
	ColumnsSQL: `SELECT t.name, c.name, lower(c.type),
			iif(c."notnull" OR c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'),
				'NO', 'YES'),
			iif(c.hidden, 'generated', c.dflt_value), ''
		FROM sqlite_schema t, pragma_table_xinfo(t.name) c
		WHERE t.type IN ('table', 'view') AND t.name IN ({ids}) AND c.hidden <> 1 ORDER BY t.name, c.cid`,

	// A rowid key has no index, so primary keys come from the columns.
	IndexesSQL: `SELECT owner, name, role, part, '', '', statement FROM (
			SELECT t.name AS owner, '' AS name, 'primary' AS role, c.name AS part, '' AS statement, c.pk AS n
			FROM sqlite_schema t, pragma_table_info(t.name) c
			WHERE t.type = 'table' AND t.name IN ({ids}) AND c.pk
			UNION ALL
			SELECT t.name, i.name, iif(i."unique", 'unique', 'index'), c.name,
				(SELECT sql FROM sqlite_schema WHERE type = 'index' AND name = i.name), c.seqno
			FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
			WHERE t.type = 'table' AND t.name IN ({ids}) AND i.origin <> 'pk')
		ORDER BY owner, name, n`,

	ForeignKeysSQL: `SELECT t.name, f.id, f."from", f."table",
			coalesce(f."to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1)),
			f.on_delete, f.on_update
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) f
		WHERE t.type = 'table' AND t.name IN ({ids}) ORDER BY t.name, f.id, f.seq`,

	// Checks and the expressions of generated columns are only in a table's CREATE statement.
	ExtrasSQL: `SELECT tbl_name, iif(type = 'trigger', 'triggers', 'definition'), sql FROM sqlite_schema
		WHERE type <> 'index' AND tbl_name IN ({ids})
		UNION ALL
		SELECT * FROM (SELECT DISTINCT target.name, 'referenced_by', t.name
			FROM sqlite_schema t, pragma_foreign_key_list(t.name) f, sqlite_schema target
			WHERE t.type = 'table' AND t.rootpage > 0 AND target.name IN ({ids})
				AND f."table" = target.name COLLATE NOCASE
			ORDER BY 3 LIMIT 100)`,
}
