# What an engine says of a table whose changes cannot be foreseen or undone. The blank is the table.
shape.view:
  en: What a change to the view %s does cannot be known without making it.
  zh-CN: 对视图 %s 的修改不执行就无法知道它的效果。
shape.foreign:
  en: The rows of %s are kept outside this database.
  zh-CN: "%s 的行保存在此数据库之外。"
shape.partial:
  en: Row security may hide rows of %s that this statement changes.
  zh-CN: 行级安全策略可能隐藏了 %s 中会被该语句修改的行。
shape.rule:
  en: A rule on %s rewrites the statement, so its rows cannot be known without running it.
  zh-CN: "%s 上的规则会改写该语句，因此不执行就无法知道它会修改哪些行。"
shape.heirs:
  en: Foreign keys act on only some of the tables that hold the rows of %s.
  zh-CN: 外键只作用于保存 %s 各行的部分表。
shape.trigger:
  en: A trigger on %s may skip or replace rows, so they cannot be known without running it.
  zh-CN: "%s 上的触发器可能跳过或替换某些行，因此不执行就无法知道结果。"
