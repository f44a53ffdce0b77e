ui.undo.done:
  en: This change was undone.
  zh-CN: 此改动已撤销。

ui.undo.help:
  en: This change can be undone.
  zh-CN: 此改动可以撤销。

ui.undo.intro:
  en: An undo is a write like any other. It is refused if what it would restore has changed since.
  zh-CN: 撤销与其他写入一样受策略约束。如果要恢复的内容此后已有变化，撤销会被拒绝。

ui.undo.open:
  en: Its undo is under way.
  zh-CN: 正在撤销。

ui.undo.refused:
  en: Nothing was undone.
  zh-CN: 未撤销任何内容。

ui.undo.see:
  en: See the undo
  zh-CN: 查看撤销

ui.undo.undo:
  en: Undo
  zh-CN: 撤销

ui.undo.unknown_help:
  en: If this change was made, it can be undone.
  zh-CN: 如果此改动已生效，可以撤销。

ui.undo.waits:
  en: Its undo waits for an approval.
  zh-CN: 撤销正在等待审批。
