# What only MySQL and MariaDB have reason to say of a change.
mysql.misfit:
  en: "a value does not fit the column %s, whose type is %s"
  zh-CN: "有一个值不适合列 %s，该列的类型是 %s"
mysql.list_without_rollback:
  en: >-
    a list must be all or nothing, and the storage engine of %s has no rollback; nothing was changed.
    Send the statements one by one
  zh-CN: 列表必须要么全部生效、要么全部不生效，而 %s 的存储引擎不支持回滚；未做任何更改。请逐条发送语句
mysql.rows_interact:
  en: The statement's rows meet each other, or several rows of the table, so the outcome depends on their order.
  zh-CN: 该语句的各行彼此冲突，或与表中的多行冲突，因此结果取决于它们的顺序。
mysql.reads_its_cascade:
  en: The statement reads %s while its own cascade changes it, so the outcome depends on the order of the rows.
  zh-CN: 该语句在读取 %s 的同时，其级联也在修改该表，因此结果取决于各行的处理顺序。
mysql.unordered_limit:
  en: With a LIMIT and no ORDER BY, the database chooses which rows to take.
  zh-CN: 语句有 LIMIT 而没有 ORDER BY，因此由数据库决定处理哪些行。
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
  en: >-
    This account cannot see the foreign keys of every database. If a cascade reaches such a database,
    its effects there are not shown or counted, and stay after an undo.
  zh-CN: 该账号看不到部分数据库的外键。如果级联波及这样的数据库，那里的更改不会显示，也不计入行数，撤销后仍会保留。
mysql.unseen_tables:
  en: This account cannot see the foreign keys of all tables, so a cascade from %s may reach rows that are not shown.
  zh-CN: 该账号看不到部分表的外键，因此从 %s 开始的级联可能涉及未显示的行。
