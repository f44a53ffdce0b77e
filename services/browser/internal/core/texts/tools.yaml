# The titles and descriptions of the tools.
tool.tabs.title:
  en: List tabs
  zh-CN: 列出标签页
tool.tabs.description:
  en: Lists the tabs that you may use.
  zh-CN: 列出你可以使用的标签页。
tool.scene.title:
  en: Read the page
  zh-CN: 读取页面
tool.scene.description:
  en: >-
    Reads a tab as a scene: its text, and its controls with the refs that actions take. A long page is cut: go on
    with offset, or use search.
  zh-CN: 读取标签页的内容：文字，以及各控件和操作时所用的 ref。页面过长时会被截断，可用 offset 继续读取，或用 search 查找。
tool.wait.title:
  en: Wait for the page
  zh-CN: 等待页面
tool.wait.description:
  en: >-
    Waits until some text appears or goes, or a download ends, and returns the scene. With no condition it waits for
    the timeout.
  zh-CN: 等待某段文字出现或消失，或等待下载结束，然后返回页面内容。未给出条件时会一直等到超时。
tool.scroll.title:
  en: Scroll
  zh-CN: 滚动
tool.scroll.description:
  en: >-
    Scrolls the page, or the area that holds an element. A scene covers the whole page anyway, so this is for pages
    that load more as they scroll. With a ref and no direction, it scrolls just until that element is in view.
  zh-CN: 滚动页面，或滚动某个元素所在的区域。读取时本就涵盖整个页面，因此仅用于滚动时才加载更多内容的页面。给出 ref 而未给出方向时，只滚动到该元素可见为止。
tool.navigate.title:
  en: Open a page
  zh-CN: 打开网页
tool.navigate.description:
  en: Opens an http or https address in the present tab, or moves through its history. Returns the new scene.
  zh-CN: 在当前标签页打开 http 或 https 网址，或在其历史记录中前进、后退。返回新的页面内容。
tool.click.title:
  en: Click
  zh-CN: 点击
tool.click.description:
  en: Clicks an element. Returns the new scene.
  zh-CN: 点击一个元素。返回新的页面内容。
tool.type.title:
  en: Type text
  zh-CN: 输入文字
tool.type.description:
  en: Replaces the text of a field. A date takes 2025-12-31, and a time 23:59. Returns the new scene.
  zh-CN: 替换输入框中的文字。日期写作 2025-12-31，时间写作 23:59。返回新的页面内容。
tool.select.title:
  en: Choose an option
  zh-CN: 选择选项
tool.select.description:
  en: >-
    Chooses from a list whose options the scene shows. For any other list, click it and then click the option.
    Returns the new scene.
  zh-CN: 从已列出选项的列表中选择。对其他列表，请先点击列表，再点击选项。返回新的页面内容。
tool.press.title:
  en: Press a key
  zh-CN: 按键
tool.press.description:
  en: Presses one key, on an element or wherever the focus is. Returns the new scene.
  zh-CN: 在某个元素上或当前焦点处按一个键。返回新的页面内容。
tool.dialog.title:
  en: Answer a dialog
  zh-CN: 回应对话框
tool.dialog.description:
  en: Accepts or dismisses the alert, confirm or prompt dialog that a scene reports. Returns the new scene.
  zh-CN: 确认或取消页面弹出的提示、确认或输入对话框。返回新的页面内容。
tool.upload.title:
  en: Upload a file
  zh-CN: 上传文件
tool.upload.description:
  en: Gives a file to a file field, or to a button that opens a file chooser. Returns the new scene.
  zh-CN: 把文件交给文件输入框，或交给会打开文件选择器的按钮。返回新的页面内容。
tool.tab.title:
  en: Open, switch or close a tab
  zh-CN: 打开、切换或关闭标签页
tool.tab.description:
  en: Opens a new tab, makes another tab the present one, or closes one. Returns the new scene.
  zh-CN: 打开新标签页、切换到另一个标签页，或关闭标签页。返回新的页面内容。
tool.scope:
  en: this action on %s
  zh-CN: 在 %s 上的此类操作
