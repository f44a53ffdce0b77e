package main

import "strings"

// columnType is a type of one engine, with values that are easy to get wrong.
type columnType struct {
	sql string
	// values are literals. The first can be a default, unless noDefault is set.
	values []string
	// formulas make a new value from the old one, for which @ stands.
	formulas []string
	// shown reads the column @ as a person would see it, where the engine's usual way does not.
	shown string
	// floatBits is set where two spellings of one number are as good as each other.
	floatBits int
	noDefault bool
}

// split reads a list whose items are set apart by " | ".
func split(items string) []string { return strings.Split(items, " | ") }

var (
	awkwardTexts = split(`'plain' | '' | 'NULL' | 'it''s "so"' | 'Zoë 数据 🙂' | ' both ' | 'PLAIN' | '$1 ? %s' | ` +
		"'two\nlines' | '007'")
	longText     = "'" + strings.Repeat("长long ", 90) + "'"
	textFormulas = split("upper(@) | lower(@) | substr(@, 2, 3) | coalesce(@, 'none') | replace(@, 'a', 'b') | @")
)

var postgresTypes = []columnType{
	{sql: "int", values: split("7 | 0 | -2147483 | 2.5 | '12'"), formulas: split("@ + 1 | @ / 2.0 | -@ | tag * 1.5")},
	{sql: "bigint", values: split("1 | 9007199254740993 | -9223372036854775807"), formulas: split("@ / 3")},
	{
		sql: "numeric(12,2)", values: split("1.5 | 0.005 | -12345678.994 | 'NaN' | 3"),
		formulas: split("@ * 1.075 | @ / 3 | round(@)"),
	},
	{
		sql: "numeric", values: split("1.0 | 1.00 | 123456789012345678901234567890.123456789"),
		formulas: split("@ * 1.0"),
	},
	{sql: "real", values: split("0.1 | 16777217 | '-0' | 'Infinity' | 1e-30"), formulas: split("@ / 3"), floatBits: 32},
	{
		sql: "double precision", values: split("0.1 | 0.30000000000000004 | 'NaN' | 1e300"),
		formulas: split("@ / 3"), floatBits: 64,
	},
	{sql: "text", values: append(split(`'\n\\'`+" | "+longText), awkwardTexts...), formulas: textFormulas},
	{sql: "varchar(20)", values: awkwardTexts, formulas: textFormulas},
	{sql: "char(12)", values: awkwardTexts, formulas: textFormulas},
	{sql: "boolean", values: split("true | false | 'yes'"), formulas: split("NOT @ | tag > 3")},
	{sql: "bytea", values: split(`'\x00ff27' | '' | 'abc'`), formulas: split(`@ || '\x00'::bytea`)},
	{sql: "date", values: split("'2024-02-29' | 'infinity' | '0044-03-15 BC'"), formulas: split("@ + 1")},
	{
		sql: "timestamp(3)", values: split("'2024-03-10 02:30:00' | '1999-12-31 23:59:59.9996' | '-infinity'"),
		formulas: split("@ + interval '1 month' | now() | date_trunc('day', @)"),
	},
	{
		sql: "timestamptz", values: split("'2024-11-03 01:30:00.000001-04' | '2024-11-03 01:30:00-05'"),
		formulas: split("@ - interval '1 hour' | CURRENT_TIMESTAMP"),
	},
	{sql: "interval", values: split("'1 day' | '24 hours' | '-1 mon 2 days -00:00:00.5'"), formulas: split("@ * 2")},
	{sql: "uuid", values: split("'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'"), formulas: split("gen_random_uuid()")},
	{sql: "json", values: split(`'{"b": 1,  "b": 2}' | 'null' | '[1.10]'`)},
	{
		sql: "jsonb", values: split(`'{"b":1,"a":9007199254740993}' | 'null' | '"x"' | '[1.10]'`),
		formulas: split(`@ || '{"z": null}'`),
	},
	{sql: "int[]", values: split("'{1,NULL}' | '{}' | '[0:1]={5,6}' | '{{1,2},{3,4}}'")},
	{sql: "text[]", values: split(`'{"a,b","NULL",NULL}' | '{""}'`), formulas: split("array_append(@, 'x')")},
	{sql: "mood", values: split("'sad' | 'it''s ok'")},
	{sql: "cents", values: split("1.005 | 2"), formulas: split("@ / 7")},
	{sql: "point", values: split("'(0.1,2)' | '(1e10,-0)'")},
	{sql: "int4range", values: split("'[1,5]' | 'empty' | '(,3)'")},
	{sql: "inet", values: split("'10.1.2.3/8' | '2001:db8::1'")},
	{sql: "bit varying(9)", values: split("'101' | '' | B'000000001'")},
}

const postgresOwnTypes = "CREATE TYPE mood AS ENUM ('sad', 'it''s ok'); CREATE DOMAIN cents AS numeric(8,2)"

var mysqlTextFormulas = append(split("concat(left(@, 5), '  ') | tag / 4"), textFormulas...)

var mysqlTypes = []columnType{
	{
		sql: "int", values: split("7 | 0 | -2147483 | 2.5 | 2.5e0 | '12' | '1.5' | true"),
		formulas: split("@ + 1 | @ / 2 | -@ | tag * 1.5 | @ * 0.5e0"),
	},
	{
		sql: "bigint unsigned", values: split("1 | 18446744073709551615 | '9007199254740993'"),
		formulas: split("@ DIV 3"),
	},
	{sql: "tinyint(1)", values: split("1 | false | -128"), formulas: split("NOT @ | tag > 3")},
	{
		sql: "decimal(12,2)", values: split("1.5 | 0.005 | -12345678.994 | '3' | 1e-1"),
		formulas: split("@ * 1.075 | @ / 3 | round(@)"),
	},
	{
		sql: "float", values: split("0.1 | 16777217 | 1.2345678 | 1e-30"), formulas: split("@ / 3 | @"),
		shown: "CAST(@ AS DOUBLE)", floatBits: 32,
	},
	{
		sql: "double", values: split("0.1 | 0.30000000000000004 | 1e300 | '2.50'"),
		formulas: split("@ / 3"), floatBits: 64,
	},
	{sql: "double(8,2)", values: split("0.1 | 2.675 | -0.126"), formulas: split("@ / 3"), floatBits: 64},
	{
		sql: "text", values: append(split(`'\0\\'`+" | "+longText), awkwardTexts...), formulas: mysqlTextFormulas,
		noDefault: true,
	},
	{sql: "varchar(20)", values: append(split("'a' | 12.50"), awkwardTexts...), formulas: mysqlTextFormulas},
	{sql: "char(12)", values: awkwardTexts, formulas: mysqlTextFormulas},
	{sql: "varchar(20) CHARACTER SET latin1", values: split("'Zoë €' | 'ZOE' | 'zoe '"), formulas: textFormulas},
	{sql: "varchar(20) CHARACTER SET gbk", values: split("'数据' | 'a'"), formulas: textFormulas},
	{sql: "varchar(20) CHARACTER SET utf16", values: split("'🙂' | 'a' | 5"), formulas: textFormulas},
	{sql: "binary(4)", values: split("'ab' | x'00ff27' | ''"), shown: "HEX(@)"},
	{
		sql: "blob", values: split("x'00ff27' | '' | 'abc'"), formulas: split("concat(@, x'80')"), shown: "HEX(@)",
		noDefault: true,
	},
	{sql: "bit(10)", values: split("b'101' | 0 | 1023 | x'01ff'"), formulas: split("@ ^ 1"), shown: "@ + 0"},
	{
		sql: "enum('sad','it''s ok','2','')", values: split("'sad' | 'SAD ' | 'it''s ok' | 2 | '2' | ''"),
		formulas: split("@"),
	},
	{sql: "set('a','b','c d')", values: split("'a' | 'b,a' | '' | 'C D,a,a' | 6"), formulas: split("@")},
	{sql: "year", values: split("2024 | 0 | '0' | 69 | '70' | 1901"), formulas: split("@")},
	{
		sql: "date", values: split("'2024-02-29' | '1000-1-1' | 20240131 | '2024-05-06 07:08:09'"),
		formulas: split("@ + INTERVAL 1 MONTH | curdate()"),
	},
	{
		sql: "datetime(3)", values: split("'2024-03-10 02:30:00' | '1999-12-31 23:59:59.9996' | '2024-01-02'"),
		formulas: split("@ + INTERVAL 1500 MICROSECOND | now() | date(@)"),
	},
	{
		sql: "timestamp(6) NULL", values: split("'2024-11-03 01:30:00.000001' | '1971-01-01 00:00:01'"),
		formulas: split("@ - INTERVAL 1 HOUR | CURRENT_TIMESTAMP"),
	},
	{sql: "time(1)", values: split("'-838:59:59' | '1:2' | 1234 | '10:00:00.96'"), formulas: split("@")},
	{
		sql: "json", values: split(`'{"b": 1,  "a": 9007199254740993}' | 'null' | '"x"' | '[1.10, 1e2]'`),
		formulas: split("json_set(@, '$.z', tag) | json_array(tag, 'é')"), noDefault: true,
	},
	{
		sql:    "geometry",
		values: split("ST_GeomFromText('POINT(0.1 2)') | ST_GeomFromText('LINESTRING(0 0,1 1)', 3857)"),
		shown:  "ST_AsText(@)", noDefault: true,
	},
}

// A column of SQLite holds values of any type, and converts some of them.
var sqliteValues = split("7 | '12' | 2.0 | 0.1 | '1e2' | 9007199254740993 | 1e300 | x'00ff27' | x'' | ' 5' | '0x10'")

var sqliteTypes = []columnType{
	{sql: "integer", values: sqliteValues, formulas: split("@ + 1 | @ / 2.0 | tag * 1.5"), floatBits: 64},
	{sql: "real", values: sqliteValues, formulas: split("@ / 3 | tag"), floatBits: 64},
	{sql: "decimal(12,2)", values: sqliteValues, formulas: split("@ * 1.075 | round(@)"), floatBits: 64},
	{sql: "", values: sqliteValues, formulas: split("@ || '' | @ + 0"), floatBits: 64},
	{sql: "blob", values: sqliteValues, floatBits: 64},
	{sql: "text", values: append(split("12.50 | 3 | "+longText), awkwardTexts...), formulas: textFormulas},
	{sql: "varchar(20) COLLATE NOCASE", values: awkwardTexts, formulas: textFormulas},
	{sql: "boolean", values: split("true | false | 'yes'"), formulas: split("NOT @ | tag > 3")},
	{
		sql: "datetime", values: split("'2024-03-10 02:30:00' | '2024-03-10T02:30:00.000Z' | 1700000000"),
		formulas: split("datetime(@, '+1 day') | CURRENT_TIMESTAMP | datetime('now')"),
	},
}
