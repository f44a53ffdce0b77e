package mysql

import (
	"context"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Names are ordered as bytes, so that two tables that differ only in case do not interleave.
// Only MySQL runs what stands in /*!80013 */.
var catalog = driver.Catalog{
	Placeholder:    func(int) string { return "?" },
	TablesSQL:      tablesSQL,
	ColumnsSQL:     columnsSQL,
	IndexesSQL:     indexesSQL,
	ForeignKeysSQL: foreignKeysSQL,
	FactsSQL:       checksSQL + " UNION " + partitionsSQL,
	ExtrasSQL:      extrasSQL,
}

// Describe asks for no CHECK constraints where the server has no table of them, as MySQL before 8.0.16.
func (d *database) Describe(ctx context.Context, tables []driver.Table) error {
	found, err := d.Query(ctx, hasChecksSQL)
	if err != nil {
		return err
	}
	queries := d.Catalog
	if len(found) == 0 {
		queries.FactsSQL = partitionsSQL
	}
	return queries.Describe(ctx, tables)
}

// ownPrefix is how the server writes the name of this database before that of a table or a sequence.
const ownPrefix = "CONCAT('`', table_schema, '`.')"

// nameIn is an expression for what a statement in this database calls a table of any database.
func nameIn(schema, table string) string {
	return "IF(CAST(" + schema + " AS BINARY) = CAST(DATABASE() AS BINARY), " + table +
		", CONCAT(" + quoted(schema) + ", '.', " + quoted(table) + "))"
}

// quoted is an expression for a name, in backticks if it needs them.
func quoted(name string) string {
	return "IF(" + name + " REGEXP '^[A-Za-z_][A-Za-z0-9_]*$', " + name +
		", CONCAT('`', REPLACE(" + name + ", '`', '``'), '`'))"
}

const tablesSQL = `
	SELECT table_name, CONCAT(table_schema, '.', table_name), table_name,
		CASE table_type WHEN 'VIEW' THEN 'view' WHEN 'SEQUENCE' THEN 'sequence' ELSE 'table' END,
		IF(table_type = 'VIEW', '', LEFT(table_comment, 1000))
	FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name`

// MariaDB gives a default as SQL, and MySQL gives a text default without its quotes.
// Neither lists a column on which the account has no privilege.
const columnsSQL = `
	SELECT table_name, column_name, column_type, is_nullable,
		CONCAT_WS(' ',
			CASE WHEN extra LIKE '%auto_increment%' THEN 'auto_increment'
				WHEN CHAR_LENGTH(generation_expression) > 0 THEN CONCAT('generated as ', generation_expression)
				WHEN VERSION() LIKE '%MariaDB%' THEN REPLACE(NULLIF(column_default, 'NULL'), ` + ownPrefix + `, '')
				WHEN column_default IS NULL OR character_set_name IS NULL OR extra LIKE '%DEFAULT_GENERATED%'
					THEN column_default
				ELSE QUOTE(column_default) END,
			IF(extra LIKE '%on update%', SUBSTRING(extra, LOCATE('on update', extra)), NULL)),
		column_comment,
		CASE WHEN privileges LIKE '%select%' THEN 'read'
			WHEN privileges LIKE '%insert%' OR privileges LIKE '%update%' THEN 'write' ELSE 'none' END,
		IF(CAST(collation_name AS BINARY) = CAST(@@collation_database AS BINARY), NULL, collation_name)
	FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name IN ({ids})
	ORDER BY CAST(table_name AS BINARY), ordinal_position`

const indexesSQL = `
	SELECT table_name, index_name,
		CASE WHEN index_name = 'PRIMARY' THEN 'primary' WHEN non_unique = 0 THEN 'unique' ELSE 'index' END,
		IF(index_name = 'PRIMARY', column_name, CONCAT(
			COALESCE(column_name, /*!80013 expression, */ '(expression)'),
			IF(sub_part IS NULL OR index_type = 'SPATIAL', '', CONCAT('(', sub_part, ')')),
			IF(collation = 'D', ' DESC', ''))),
		'', IF(index_type = 'BTREE', '', LOWER(index_type))
	FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name IN ({ids})
	ORDER BY CAST(table_name AS BINARY), index_name, seq_in_index`

var foreignKeysSQL = `
	SELECT k.table_name, k.constraint_name, k.column_name,
		` + nameIn("k.referenced_table_schema", "k.referenced_table_name") + `,
		k.referenced_column_name, r.delete_rule, r.update_rule
	FROM information_schema.key_column_usage k
	LEFT JOIN (SELECT DISTINCT table_name, constraint_name, delete_rule, update_rule
		FROM information_schema.referential_constraints
		WHERE constraint_schema = DATABASE() AND table_name IN ({ids})) r
		ON CAST(r.table_name AS BINARY) = CAST(k.table_name AS BINARY) AND r.constraint_name = k.constraint_name
	WHERE k.table_schema = DATABASE() AND k.table_name IN ({ids}) AND k.referenced_table_name IS NOT NULL
	ORDER BY CAST(k.table_name AS BINARY), k.constraint_name, k.ordinal_position`

const hasChecksSQL = `
	SELECT 1 FROM information_schema.tables
	WHERE table_schema = 'information_schema' AND table_name = 'CHECK_CONSTRAINTS'`

const checksSQL = `
	SELECT table_name, 'constraints', CONCAT('CHECK (', LEFT(check_clause, 1000), ')')
	FROM information_schema.check_constraints
	/*!80013 JOIN information_schema.table_constraints USING (constraint_schema, constraint_name) */
	WHERE constraint_schema = DATABASE() AND table_name IN ({ids}) /*!80013 AND constraint_type = 'CHECK' */`

const partitionsSQL = `
	SELECT table_name, 'partition_by', CONCAT(partition_method, ' (', COALESCE(partition_expression, ''), ')')
	FROM information_schema.partitions
	WHERE table_schema = DATABASE() AND table_name IN ({ids}) AND partition_method IS NOT NULL`

const extrasSQL = `
	SELECT table_name, 'definition', REPLACE(view_definition, ` + ownPrefix + `, '')
	FROM information_schema.views WHERE table_schema = DATABASE() AND table_name IN ({ids})
	UNION ALL
	(SELECT DISTINCT referenced_table_name, 'referenced_by', table_name FROM information_schema.key_column_usage
	WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE() AND referenced_table_name IN ({ids})
	ORDER BY 3 LIMIT 100)
	UNION ALL
	SELECT event_object_table, 'triggers',
		CONCAT_WS(' ', trigger_name, action_timing, event_manipulation, 'FOR EACH ROW', action_statement)
	FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND event_object_table IN ({ids})`
