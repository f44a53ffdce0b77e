# The descriptions of the tools' arguments. Each English text is that of a jsonschema tag.
argument.scene.tab:
  en: "The id of a tab to move to. Default: the present tab."
  zh-CN: 标签页的 ID，该标签页随后成为当前标签页。默认为当前标签页。
argument.scene.offset:
  en: "The line to start at: the next_offset of a cut scene."
  zh-CN: 起始行：被截断的页面内容给出的 next_offset。
argument.scene.search:
  en: Show only the lines around this text, in any letter case.
  zh-CN: 只显示含有这段文字（不区分大小写）的行及其相邻行。
argument.wait.text:
  en: Text to wait for, in any letter case.
  zh-CN: 要等待的文字，不区分大小写。
argument.wait.gone:
  en: Wait for the text to go instead.
  zh-CN: 改为等待这段文字消失。
argument.wait.download:
  en: Wait for a download to end.
  zh-CN: 等待下载结束。
argument.wait.timeout_seconds:
  en: "Default: 20; 2 with no condition."
  zh-CN: 有条件时默认为 20，否则为 2。
argument.wait.tab:
  en: "A tab's id. Default: the present tab."
  zh-CN: 标签页的 ID。默认为当前标签页。
argument.scroll.direction:
  en: "Default: down."
  zh-CN: 默认向下。
argument.scroll.ref:
  en: "An element in the area to scroll. Default: the page."
  zh-CN: 要滚动的区域中的某个元素。默认为整个页面。
argument.navigate.url:
  en: The address to open.
  zh-CN: 要打开的网址。
argument.navigate.history:
  en: Instead of url.
  zh-CN: 代替 url 使用。
argument.tab.tab:
  en: "The tab to switch to or close. Default: the present tab."
  zh-CN: 要切换到或关闭的标签页的 ID。默认为当前标签页。
argument.tab.url:
  en: The address for a new tab.
  zh-CN: 新标签页的网址。
argument.click.ref:
  en: The element's ref in the newest scene, such as e7.
  zh-CN: 该元素在最新页面内容中的 ref，例如 e7。
argument.click.double:
  en: Double-click.
  zh-CN: 双击。
argument.type.ref:
  en: The field's ref in the newest scene, such as e7.
  zh-CN: 该输入框在最新页面内容中的 ref，例如 e7。
argument.type.text:
  en: The new text. Empty clears the field.
  zh-CN: 新的文字。留空即清空输入框。
argument.type.append:
  en: Add to the end, and keep what is there.
  zh-CN: 追加到末尾，保留原有内容。
argument.type.submit:
  en: Press Enter afterwards.
  zh-CN: 随后按下回车。
argument.select.ref:
  en: The list's ref in the newest scene, such as e7.
  zh-CN: 该列表在最新页面内容中的 ref，例如 e7。
argument.select.value:
  en: The option's label or value.
  zh-CN: 选项的文字或值。
argument.select.values:
  en: Instead of value, for a list that takes several options.
  zh-CN: 代替 value 使用：多选列表中要选择的全部选项。
argument.press.key:
  en: "A character or a name, with any modifiers: Enter, ArrowDown, Control+A."
  zh-CN: 一个字符或键名，可带修饰键：Enter、ArrowDown、Control+A。
argument.press.ref:
  en: The element to focus first.
  zh-CN: 先获得焦点的元素。
argument.dialog.accept:
  en: True for OK, false for Cancel.
  zh-CN: true 为“确定”，false 为“取消”。
argument.dialog.text:
  en: The answer to a prompt.
  zh-CN: 输入对话框的回答。
argument.upload.ref:
  en: The ref of the file field, or of the button that opens the file chooser.
  zh-CN: 文件输入框的 ref，或会打开文件选择器的按钮的 ref。
argument.upload.file_ref:
  en: The file to upload.
  zh-CN: 要上传的文件。
