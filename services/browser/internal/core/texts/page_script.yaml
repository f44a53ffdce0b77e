# What page.js and fields.js refuse. They run in the page and answer in English, so these are only matched.
script.unreadable_editor:
  en: this editor's text cannot be read, so nothing was changed; append adds to it
  zh-CN: 无法读取此编辑器的文字，因此未作更改；可用 append 追加
  foreign: true
script.outside_view:
  en: the element is outside the visible area, so nothing was clicked
  zh-CN: 元素在可见区域之外，因此没有点击
  foreign: true
script.covered:
  en: the element is covered by %s, so nothing was clicked; deal with that first
  zh-CN: 元素被 %s 遮挡，因此没有点击；请先处理遮挡物
  foreign: true
script.disabled:
  en: the element is disabled, so nothing was clicked
  zh-CN: 元素已禁用，因此没有点击
  foreign: true
script.invisible:
  en: the element is not visible, so nothing was clicked
  zh-CN: 元素不可见，因此没有点击
  foreign: true
script.moved:
  en: the element moved away as it was clicked, so nothing was clicked; take a new scene
  zh-CN: 点击时元素移开了，因此没有点击；请重新读取页面
  foreign: true
script.no_focus:
  en: the element does not take the keyboard focus, so nothing was typed
  zh-CN: 元素无法获得键盘焦点，因此没有输入
  foreign: true
script.not_a_field:
  en: the element is not a text field
  zh-CN: 该元素不是文本输入框
  foreign: true
script.field_disabled:
  en: the field is disabled or read-only
  zh-CN: 输入框已禁用或为只读
  foreign: true
script.field_too_short:
  en: the field takes at most %s characters, so nothing was typed
  zh-CN: 输入框最多接受 %s 个字符，因此没有输入
  foreign: true
script.field_number:
  en: the field takes only a number, so nothing was typed
  zh-CN: 输入框只接受数字，因此没有输入
  foreign: true
script.field_format:
  en: the field takes a value like %s
  zh-CN: 输入框接受形如 %s 的值
  foreign: true
script.field_refused:
  en: the field did not take the text; it may want single keys (browser_press)
  zh-CN: 输入框没有接受这段文字；它可能需要逐个按键（browser_press）
  foreign: true
script.not_a_list:
  en: "the element is not a native list: click it, then click the option"
  zh-CN: 该元素不是原生列表：请先点击它，再点击选项
  foreign: true
script.list_disabled:
  en: the list is disabled
  zh-CN: 列表已禁用
  foreign: true
script.list_single:
  en: this list takes exactly one option
  zh-CN: 此列表只能选择一个选项
  foreign: true
script.no_option:
  en: "the list has no option %s; it has: %s"
  zh-CN: 列表中没有选项 %s；现有选项：%s
  foreign: true
script.option_disabled:
  en: the option %s is disabled
  zh-CN: 选项 %s 已禁用
  foreign: true
script.file_field_disabled:
  en: the file field is disabled
  zh-CN: 文件输入框已禁用
  foreign: true
