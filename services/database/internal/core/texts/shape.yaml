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
