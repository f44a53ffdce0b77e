ui.preview.after:
  en: after
  zh-CN: 改动后

ui.preview.before:
  en: before
  zh-CN: 改动前

ui.preview.changes:
  en: "Changes:"
  zh-CN: 改动的列：

ui.preview.cut:
  en: … cut
  zh-CN: … 已截断

ui.preview.diff:
  en: Diff
  zh-CN: 差异

ui.preview.empty_text:
  en: empty text
  zh-CN: 空文本

ui.preview.title:
  en: Preview
  zh-CN: 预览
