# What a preview warns of. A host translates these by their words, so none holds a colon or a semicolon.
warning.no_where:
  en: There is no WHERE, so this applies to every row of %s.
  zh-CN: 语句没有 WHERE，因此会作用于 %s 的每一行。
warning.join_without_where:
  en: There is no WHERE, so this applies to every row of %s that the join finds.
  zh-CN: 语句没有 WHERE，因此会作用于连接所找到的 %s 的每一行。
warning.cascade_deletes:
  en: {one: "A cascade also deletes %d row of %s.", other: "A cascade also deletes %d rows of %s."}
  zh-CN: 级联还会删除 %[2]s 中的 %[1]d 行。
warning.replaces:
  en: {one: "REPLACE first deletes %d row of %s.", other: "REPLACE first deletes %d rows of %s."}
  zh-CN: REPLACE 会先删除 %[2]s 的 %[1]d 行。
warning.cascade_changes:
  en: {one: "A cascade also changes %d row of %s.", other: "A cascade also changes %d rows of %s."}
  zh-CN: 级联还会修改 %[2]s 中的 %[1]d 行。
warning.cascade_uncounted:
  en: A cascade may reach rows of %s that cannot be counted.
  zh-CN: 级联可能波及 %s 中无法统计的行。
warning.restricted:
  en: Rows of %s refer to these rows of %s, so the change is likely to fail.
  zh-CN: "%s 中有行引用了 %s 的这些行，因此修改很可能失败。"
warning.stamp:
  en: The trigger %s on %s sets columns of each row that changes.
  zh-CN: "%[2]s 上的触发器 %[1]s 会设置每个被修改行的某些列。"
warning.trigger:
  en: The trigger %s on %s will fire. Its effects are not shown, and stay after an undo.
  zh-CN: "%[2]s 上的触发器 %[1]s 会被触发。它的效果不在预览中，撤销后也会保留。"
warning.function:
  en: The statement runs code that a preview may not run. Its effects are not shown, and stay after an undo.
  zh-CN: 该语句会运行预览不能运行的代码。它的效果不在预览中，撤销后也会保留。
warning.unreadable:
  en: This account may not read some columns of %s, which are left out.
  zh-CN: 该账号无权读取 %s 的某些列，因此未显示这些列。
warning.drops_table:
  en: This drops the table %s with all its rows.
  zh-CN: 这会删除表 %s 及其所有行。
warning.drops_column:
  en: This drops the column %s of %s with all its values.
  zh-CN: 这会删除 %[2]s 的列 %[1]s 及其所有值。
warning.drops_all:
  en: This drops %s with all that it holds.
  zh-CN: 这会删除 %s 及其中的全部内容。
warning.drops_dependents:
  en: CASCADE also drops the views, constraints and other objects that depend on it.
  zh-CN: CASCADE 还会删除依赖于它的视图、约束和其他对象。
warning.truncates:
  en: This removes every row of %s.
  zh-CN: 这会清空 %s 的所有行。

# Why a statement has no preview.
unavailable.kind:
  en: What this kind of statement does cannot be known without running it.
  zh-CN: 这类语句不执行就无法知道它的效果。
unavailable.form:
  en: The rows of a statement in this form cannot be known without running it.
  zh-CN: 这种写法的语句不执行就无法知道它会修改哪些行。
unavailable.unsafe_rows:
  en: Which rows change depends on a volatile or user-defined function, or on a lock, and a preview uses none.
  zh-CN: 哪些行会被修改取决于易变函数、用户自定义函数或锁，而预览不会使用它们。
unavailable.dependent:
  en: It may depend on what an earlier statement of the list changes.
  zh-CN: 它可能依赖于列表中前面语句所做的修改。
unavailable.ambiguous:
  en: The statement gives one row several different values, and the database chooses among them.
  zh-CN: 该语句给同一行提供了多个不同的值，由数据库从中选择。
unavailable.overlap:
  en: The statement and its cascades change the same rows of %s more than once.
  zh-CN: 该语句及其级联会多次修改 %s 中的同一些行。
unavailable.join_without_key:
  en: The table %s has no key, so its rows cannot be told apart in a join.
  zh-CN: 表 %s 没有键，因此在连接中无法区分它的行。
unavailable.unreadable:
  en: This account may not read the table %s.
  zh-CN: 该账号无权读取表 %s。
unavailable.too_many:
  en: A statement in this form is previewed only up to %d rows.
  zh-CN: 这种写法的语句最多只能预览 %d 行。
unavailable.too_slow:
  en: The rows could not be found within the time limit of a preview.
  zh-CN: 未能在预览的时限内找出这些行。
unavailable.rejected:
  en: The database refused the query for the preview
  zh-CN: 数据库拒绝了用于预览的查询

# Why a change cannot be undone.
undo.nothing:
  en: It changes no rows, so there is nothing to undo.
  zh-CN: 它没有修改任何行，因此无需撤销。
undo.unforeseen:
  en: Without a preview of all its rows, no undo can be promised.
  zh-CN: 无法预览全部的行，因此不能保证可以撤销。
undo.removal:
  en: What DROP and TRUNCATE remove is not kept.
  zh-CN: DROP 和 TRUNCATE 删除的内容不会保留。
undo.too_large:
  en: An undo keeps at most %d rows and %d MiB of values.
  zh-CN: 撤销最多保留 %d 行和 %d MiB 的值。
undo.lossy:
  en: The column %s of %s holds a value that the database cannot be given back exactly.
  zh-CN: 列 %s（表 %s）中有一个值无法原样写回数据库。
undo.no_room:
  en: The connector has no room to keep the old values.
  zh-CN: 连接器没有空间保存旧值。
undo.no_key:
  en: The table %s has no key by which its rows could be found again.
  zh-CN: 表 %s 没有可用于再次找到这些行的键。
undo.late_key:
  en: The keys of the rows of %s are only set when the statement runs.
  zh-CN: "%s 中这些行的键要到语句执行时才能确定。"
undo.denied:
  en: This account may not read and write all that an undo needs in %s.
  zh-CN: 该账号无权在 %s 中读写撤销所需的全部内容。
undo.uncounted:
  en: The rows of %s that refer to these cannot all be found.
  zh-CN: 无法找出 %s 中引用这些行的全部行。
undo.orphans:
  en: Some of these rows of %s refer to rows that do not exist, so their foreign key would not let them back in.
  zh-CN: "%s 的这些行中，有些引用了不存在的行，外键不会允许恢复它们。"
undo.circle:
  en: The rows depend on each other in a circle, so they cannot be put back one by one.
  zh-CN: 这些行之间存在循环依赖，因此无法逐行恢复。

# Why a call is refused before anybody is asked.
refusal.denied:
  en: this account may not make this change to %s
  zh-CN: 该账号无权对 %s 做此修改
refusal.null:
  en: the column %s of %s would be NULL, which it may not be
  zh-CN: "%[2]s 的列 %[1]s 会变为 NULL，而该列不允许为空"
refusal.restricted:
  en: rows of %s refer to these rows of %s, and their foreign key forbids the delete
  zh-CN: "%s 中有行引用了 %s 的这些行，其外键不允许删除"
refusal.duplicate:
  en: the table %s already has a row with the same %s
  zh-CN: 表 %s 中已有 %s 相同的行
refusal.no_table:
  en: the table %s does not exist
  zh-CN: 表 %s 不存在
refusal.too_many_rows:
  en: the statement would change %d rows, more than max_affected_rows (%d), so it was not run
  zh-CN: 该语句会修改 %d 行，超过 max_affected_rows（%d），因此没有执行
refusal.record:
  en: this release of the connector cannot read the record of that change
  zh-CN: 此版本的连接器无法读取该修改的记录

# Why a call ends with target_changed.
changed.rows:
  en: the rows are no longer those that were approved, so nothing was changed
  zh-CN: 这些行已与批准时不同，因此没有任何更改
changed.effect:
  en: the statement did not change exactly what was approved, so it was rolled back
  zh-CN: 语句实际所做的修改与批准的不完全一致，因此已回滚
changed.more_rows:
  en: the call would now change more than the %d rows that were allowed, so nothing was changed
  zh-CN: 该调用现在会修改的行数超过了允许的 %d 行，因此没有任何更改
changed.uncounted:
  en: the call was allowed by its count, and its rows can no longer be counted, so nothing was changed
  zh-CN: 该调用是按行数获准的，但现在已无法统计其行数，因此没有任何更改
changed.out_of_scope:
  en: the grant covers only its own kinds of statement, up to %d rows that can be undone, so nothing was changed
  zh-CN: 该授权只涵盖指定类型的语句，且最多 %d 行并可撤销，因此没有任何更改
changed.no_undo:
  en: "the change can no longer be undone, so it was not made: %s"
  zh-CN: 该修改已无法撤销，因此没有执行：%s
changed.since:
  en: rows of %s are not as the change left them, so nothing was undone
  zh-CN: "%s 中的行已不是那次修改后的样子，因此没有撤销"
changed.table:
  en: the table %s no longer has the columns and the key that it had, so nothing was undone
  zh-CN: 表 %s 的列或键已与当时不同，因此没有撤销
changed.referred:
  en: other rows of %s may have come to refer to these rows of %s, so nothing was undone
  zh-CN: "%s 中可能已有其他行引用了 %s 的这些行，因此没有撤销"
changed.not_restored:
  en: the table %s did not take back its old values exactly, so nothing was undone
  zh-CN: 表 %s 未能原样恢复旧值，因此没有撤销

# Lists of statements, and grants.
list.statement:
  en: statement %d of the list
  zh-CN: 列表中的第 %d 条语句
list.commits:
  en: on this database such a statement commits by itself, so it needs a call of its own
  zh-CN: 在此数据库上这类语句会自行提交，因此需要单独调用
list.beside_sql:
  en: statements stands in place of sql, params and max_affected_rows, so give these in each statement
  zh-CN: statements 用于代替 sql、params 和 max_affected_rows，请在每条语句中分别给出
list.or_sql:
  en: the call holds no statement, so give sql or statements
  zh-CN: 调用中没有语句，请提供 sql 或 statements
list.too_long:
  en: statements has more than %d entries
  zh-CN: statements 超过了 %d 条
scope.statements:
  en: "%s (up to %d rows that can be undone)"
  zh-CN: "%s（最多 %d 行，且可撤销）"
