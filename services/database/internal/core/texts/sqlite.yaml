# What SQLite's driver says of a table whose changes cannot be foreseen. The blank is the table.
shape.virtual:
  en: "%s is a virtual table, whose module decides what a change does."
  zh-CN: "%s 是虚拟表，修改的效果由它的模块决定。"
shape.internal:
  en: "%s is a temporary table, or one that SQLite keeps for itself."
  zh-CN: "%s 是临时表，或 SQLite 自用的表。"
shape.on_conflict:
  en: The definition of %s has an ON CONFLICT clause, which may replace or skip rows.
  zh-CN: "%s 的定义中有 ON CONFLICT 子句，可能会替换或跳过某些行。"
shape.skipping_trigger:
  en: A trigger on %s may skip rows.
  zh-CN: "%s 上的触发器可能会跳过某些行。"
