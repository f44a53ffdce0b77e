package api

// chinese translates the Card, and what the connector says of a login.
var chinese = map[string]string{
	"Database": "数据库",
	"Query and change PostgreSQL, MySQL, MariaDB and SQLite databases.": "" +
		"查询和修改 PostgreSQL、MySQL、MariaDB 与 SQLite 数据库。",
	"Log in to a database": "登录数据库",
	"Use your own database account. It is stored in the connector, and no model sees it.": "" +
		"请使用您自己的数据库账号。账号保存在连接器中，模型不会看到。",
	"User name":                           "用户名",
	"Password":                            "密码",
	"A SQLite database needs no account.": "SQLite 数据库不需要账号。",
	"List databases":                      "列出数据库",
	"Describe a database":                 "查看数据库结构",
	"Query a database":                    "查询数据库",
	"Change a database":                   "修改数据库",
	"Export to CSV":                       "导出为 CSV",
	"List the databases that the user has connected, each with its resource_key and SQL dialect.": "" +
		"列出已连接的数据库及其 resource_key 和 SQL 方言。",
	"Show tables and views with their columns, keys, indexes and comments. " +
		"A large database gives only names: ask again with table.": "" +
		"显示表和视图的列、键、索引和注释。大型数据库只列出名称，可用 table 参数再次查询。",
	"Run one read-only SQL statement and return its rows. " +
		"Truncated means that a limit on rows or bytes left some out.": "" +
		"执行一条只读 SQL 语句并返回结果。truncated 表示因行数或字节数上限而省略了部分结果。",
	"Run and commit one SQL statement that changes data or schema. Set max_affected_rows on an UPDATE or DELETE.": "" +
		"执行并提交一条修改数据或结构的 SQL 语句。UPDATE 或 DELETE 请设置 max_affected_rows。",
	"Run one read-only SQL statement and return all its rows as a CSV file.": "" +
		"执行一条只读 SQL 语句，并以 CSV 文件返回全部结果。",

	"One SQL statement, in the dialect of the database.": "一条 SQL 语句，使用该数据库的方言。",
	"Values for the placeholders: $1, $2 on PostgreSQL, and ? on MySQL, MariaDB and SQLite.": "" +
		"占位符的值：PostgreSQL 用 $1、$2，MySQL、MariaDB 和 SQLite 用 ?。",
	"Roll back if the INSERT, UPDATE or DELETE would change more rows than this.": "" +
		"如果 INSERT、UPDATE 或 DELETE 修改的行数超过此值，则回滚。",
	"A table or view, or a pattern in which * stands for any text, such as *order*. Leave it out for all.": "" +
		"表名或视图名，也可以用 * 匹配任意文本，例如 *order*。留空表示全部。",
	"Which resource to use. It may be left out when only one is bound.": "" +
		"要使用的数据库。只连接了一个时可以留空。",

	"this database needs a user name (username) and a password (password)": "" +
		"此数据库需要用户名（username）和密码（password）",
	"the configured database does not exist, or this account may not use it": "" +
		"配置的数据库不存在，或该账号无权使用",
	"the database cannot be reached: connection refused": "无法连接数据库：连接被拒绝",
	"the database cannot be reached: timed out":          "无法连接数据库：连接超时",
	"the database file is missing, or the connector may not open it": "" +
		"数据库文件不存在，或连接器无权打开",
	"this database is read-only": "此数据库为只读",
}
