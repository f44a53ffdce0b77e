ui.preview.after:
  en: after
  zh-CN: 改动后

ui.preview.also_set:
  en: "Also set when run: %s"
  zh-CN: 另在执行时确定：%s

ui.preview.before:
  en: before
  zh-CN: 改动前

ui.preview.changes:
  en: "Changed columns: %s"
  zh-CN: 改动的列：%s

ui.preview.cut:
  en: … cut
  zh-CN: … 已截断

ui.preview.diff:
  en: Diff
  zh-CN: 差异

ui.preview.empty_text:
  en: empty text
  zh-CN: 空文本

ui.preview.rows:
  en:
    one: "%d row"
    other: "%d rows"
  zh-CN: "%d 行"

ui.preview.rows_with_cascades:
  en: "%s, %d with cascades"
  zh-CN: "%s，含级联共 %d 行"

ui.preview.title:
  en: Preview
  zh-CN: 预览
