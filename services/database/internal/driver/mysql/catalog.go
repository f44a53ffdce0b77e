package mysql

import "github.com/xagent-fleet/xagent/services/database/internal/driver"

// Names are ordered as bytes, so that two tables that differ only in case do not interleave.
var catalog = driver.Catalog{
	Placeholder: func(int) string { return "?" },

	TablesSQL: `SELECT table_name, '', table_name,
			CASE table_type WHEN 'VIEW' THEN 'view' WHEN 'SEQUENCE' THEN 'sequence' ELSE 'table' END,
			IF(table_type = 'VIEW', '', LEFT(table_comment, 1000))
		FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name`,

	// MariaDB writes a sequence's default with the name of the database.
	ColumnsSQL: `SELECT table_name, column_name, column_type, is_nullable,
			CASE WHEN extra LIKE '%auto_increment%' THEN 'auto_increment'
				WHEN CHAR_LENGTH(generation_expression) > 0 THEN CONCAT('generated as ', generation_expression)
				ELSE REPLACE(NULLIF(column_default, 'NULL'), CONCAT('` + "`', table_schema, '`" + `.'), '') END,
			column_comment
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name IN ({ids})
		ORDER BY CAST(table_name AS BINARY), ordinal_position`,

	IndexesSQL: `SELECT table_name, index_name,
			CASE WHEN index_name = 'PRIMARY' THEN 'primary' WHEN non_unique = 0 THEN 'unique' ELSE 'index' END,
			COALESCE(column_name, '(expression)'), ''
		FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name IN ({ids})
		ORDER BY CAST(table_name AS BINARY), index_name, seq_in_index`,

	ForeignKeysSQL: `SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage
		WHERE table_schema = DATABASE() AND table_name IN ({ids}) AND referenced_table_name IS NOT NULL
		ORDER BY CAST(table_name AS BINARY), constraint_name, ordinal_position`,
}
