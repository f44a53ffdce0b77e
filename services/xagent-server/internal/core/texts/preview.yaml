# What a call would change, in the console and in a chat.

preview.by_cascade:
  en: by cascade
  zh-CN: 级联

preview.diff_cut:
  en: This is only a part of the diff. The console shows all of it, under Approvals.
  zh-CN: 这只是差异的一部分。完整内容请在控制台的“审批”页面查看。

preview.incomplete:
  en: The preview is not complete.
  zh-CN: 预览不完整。

preview.more_columns:
  en:
    one: and %d more column
    other: and %d more columns
  zh-CN: 另有 %d 列

preview.more_rows:
  en:
    one: and %d more row
    other: and %d more rows
  zh-CN: 另有 %d 行

preview.more_tables:
  en:
    one: The console lists %d more table.
    other: The console lists %d more tables.
  zh-CN: 另有 %d 张表，请在控制台查看。

preview.more_warnings:
  en:
    one: The console has %d more warning.
    other: The console has %d more warnings.
  zh-CN: 另有 %d 条警告，请在控制台查看。

preview.not_undoable:
  en: This cannot be undone.
  zh-CN: 此操作无法撤销。

preview.rows_added:
  en:
    one: "%d row will be added"
    other: "%d rows will be added"
  zh-CN: 将新增 %d 行

preview.rows_changed:
  en:
    one: "%d row will change"
    other: "%d rows will change"
  zh-CN: 将改动 %d 行

preview.rows_deleted:
  en:
    one: "%d row will be deleted"
    other: "%d rows will be deleted"
  zh-CN: 将删除 %d 行

preview.rows_updated:
  en:
    one: "%d row will be updated"
    other: "%d rows will be updated"
  zh-CN: 将更新 %d 行

preview.set_when_run:
  en: set when run
  zh-CN: 执行时确定

preview.total_unknown:
  en: Other rows may change with them, and could not be counted.
  zh-CN: 可能还有其他行随之改动，但无法统计。

preview.unavailable:
  en: There is no preview.
  zh-CN: 没有预览。

preview.undo_unknown:
  en: It is not known whether this can be undone.
  zh-CN: 无法确定此操作能否撤销。

preview.undoable:
  en: This can be undone.
  zh-CN: 此操作可以撤销。

preview.with_cascades:
  en: Cascades change %d more, which makes %d in all.
  zh-CN: 级联另改动 %d 行，共 %d 行。

preview.withheld:
  en: The preview is not shown to you, because you may not read this data without an approval.
  zh-CN: 你无权直接读取这些数据，因此不向你显示预览。
