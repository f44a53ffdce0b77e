package sqlite

import (
	"strconv"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var catalog = driver.Catalog{
	Placeholder: func(n int) string { return "?" + strconv.Itoa(n) },

	TablesSQL: `SELECT name, 'main.' || name, name, type, '' FROM sqlite_schema
		WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`,

	ColumnsSQL: `SELECT t.name, c.name, lower(c.type), iif(c."notnull" OR (c.pk AND lower(c.type) = 'integer'), 'NO', 'YES'),
			iif(c.hidden, 'generated', c.dflt_value), ''
		FROM sqlite_schema t, pragma_table_xinfo(t.name) c
		WHERE t.type IN ('table', 'view') AND t.name IN ({ids}) AND c.hidden <> 1 ORDER BY t.name, c.cid`,

	// A rowid key has no index, so primary keys come from the columns.
	IndexesSQL: `SELECT t.name, '', 'primary', c.name, '', c.pk FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name IN ({ids}) AND c.pk
		UNION ALL
		SELECT t.name, i.name, iif(i."unique", 'unique', 'index'), coalesce(c.name, '(expression)'),
			iif(i.partial, (SELECT trim(substr(sql, instr(upper(sql), 'WHERE') + 5)) FROM sqlite_schema WHERE name = i.name), ''), c.seqno
		FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
		WHERE t.type = 'table' AND t.name IN ({ids}) AND i.origin <> 'pk'
		ORDER BY 1, 2, 6`,

	ForeignKeysSQL: `SELECT t.name, f.id, f."from", f."table",
			coalesce(f."to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1))
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) f
		WHERE t.type = 'table' AND t.name IN ({ids}) ORDER BY t.name, f.id, f.seq`,
}
