# What only MySQL and MariaDB have reason to say of a change.
mysql.misfit:
  en: "a value does not fit the column %s, whose type is %s"
  zh-CN: "有一个值不适合列 %s，该列的类型是 %s"
mysql.would_commit:
  en: >-
    on MySQL and MariaDB, a list can hold only queries and changes of rows, because any other statement may commit;
    nothing was changed. Send that statement in a call of its own
  zh-CN: 在 MySQL 和 MariaDB 上，列表中只能有查询和对行的更改，因为其他语句可能会提交事务；未做任何更改。请单独调用该语句
mysql.foreign_mode:
  en: "The server's sql_mode imitates another database, so the change to %s cannot be foreseen."
  zh-CN: "服务器的 sql_mode 在模仿另一种数据库，因此无法预见对 %s 的更改。"
mysql.no_transactions:
  en: "The storage engine of %s has no transactions."
  zh-CN: "%s 的存储引擎不支持事务。"
mysql.hidden_columns:
  en: "This account may not read all the columns of %s."
  zh-CN: "该账号无权读取 %s 的所有列。"
mysql.hidden_triggers:
  en: "This account cannot see whether %s has triggers. If it has, their effects are not shown, and stay after an undo."
  zh-CN: "该账号看不到 %s 是否有触发器。如果有，其效果不会显示，撤销后也会保留。"
mysql.unseen_schemas:
  en: A cascade into a database that this account cannot see would be neither shown nor undone.
  zh-CN: 如果级联进入该账号看不到的数据库，那里的更改既不会显示，也无法撤销。
mysql.unseen_tables:
  en: This account cannot see all tables, so a cascade from %s may reach rows that are not shown.
  zh-CN: 该账号看不到所有的表，因此从 %s 开始的级联可能涉及未显示的行。
