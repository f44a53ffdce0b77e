# Why a call fails.
call.login_ended:
  en: the login has ended
  zh-CN: 登录已结束
call.too_many_waiting:
  en: "%d calls are already waiting for this browser"
  zh-CN: 已有 %d 个调用在等待此浏览器
call.canceled:
  en: the call was canceled before it ran
  zh-CN: 调用在运行前已被取消
browser.switched_off:
  en: this connector has no headless browser now
  zh-CN: 此连接器目前没有无头浏览器
browser.all_in_use:
  en: all %d headless browsers are in use (max_browsers); try again in a few minutes
  zh-CN: 全部 %d 个无头浏览器都在使用中（max_browsers）；请过几分钟再试
browser.lost:
  en: the connection to the browser was lost; try again
  zh-CN: 与浏览器的连接已断开；请重试
browser.lost_in_action:
  en: >-
    the page or the browser went away during the action, which may or may not have taken effect; look before you
    repeat it
  zh-CN: 操作期间页面或浏览器已消失，操作可能已生效，也可能没有；请先查看再重复
extension.forbidden:
  en: >-
    Chrome does not let an extension into this tab: it shows a browser page or the Web Store, holds a frame of
    another extension such as a password manager, or is barred by policy; other tabs still work
  zh-CN: Chrome 不允许扩展程序进入此标签页：它显示的是浏览器自身的页面或应用商店，含有密码管理器等其他扩展程序的框架，或被策略禁止；其他标签页仍可使用
extension.console:
  en: the xAgent console is for the user alone, and cannot be read or operated
  zh-CN: xAgent 控制台仅供用户本人使用，不能读取或操作
extension.no_new_tabs:
  en: the user does not let the agent open tabs; ask them to share one in the extension's panel
  zh-CN: 用户不允许智能体打开标签页；请让用户在扩展程序面板中共享一个
extension.file_access:
  en: >-
    it is in the user's download folder, but the extension may not read it; "Allow access to file URLs" is in the
    extension's details
  zh-CN: 文件在用户的下载文件夹中，但扩展程序无权读取；“允许访问文件网址”在扩展程序的详情页中
extension.unsupported:
  en: the extension does not support this; the user can get the current one from My connections
  zh-CN: 扩展程序不支持此操作；用户可在“我的连接”中获取最新版本
tab.closed:
  en: that tab is closed or no longer shared; see browser_tabs
  zh-CN: 该标签页已关闭或不再共享；请查看 browser_tabs
tab.none:
  en: >-
    there is no tab to use; open a page with browser_navigate, or ask the user to share a tab in the extension's
    panel
  zh-CN: 没有可用的标签页；请用 browser_navigate 打开网页，或请用户在扩展程序面板中共享标签页
tab.present_closed:
  en: the tab that you were in is closed or no longer shared, so nothing was done; see browser_tabs
  zh-CN: 你所在的标签页已关闭或不再共享，因此未执行任何操作；请查看 browser_tabs
tab.unknown:
  en: there is no tab %.40q; see browser_tabs
  zh-CN: 没有标签页 %.40q；请查看 browser_tabs
tab.too_many:
  en: the browser already has %d tabs; close one first
  zh-CN: 浏览器已有 %d 个标签页；请先关闭一个
tab.no_history:
  en: this tab's history has no web page in that direction
  zh-CN: 此标签页的历史记录在该方向上没有网页
page.unresponsive:
  en: the page does not respond; it may be busy, or show a prompt that only the user can answer
  zh-CN: 页面没有响应；它可能正忙，或显示了只有用户才能回应的提示
page.crashed:
  en: the page has crashed; load it again with browser_navigate
  zh-CN: 页面已崩溃；请用 browser_navigate 重新加载
page.too_large:
  en: the page is too large to read
  zh-CN: 页面过大，无法读取
page.not_web:
  en: >-
    this tab shows a page that is not http or https, which cannot be read or operated; open another with
    browser_navigate
  zh-CN: 此标签页显示的不是 http 或 https 页面，不能读取或操作；请用 browser_navigate 打开其他网页
page.no_answer:
  en: "%s did not answer within %v"
  zh-CN: "%s 在 %v 内没有响应"
page.not_loaded:
  en: "%s could not be loaded: %s"
  zh-CN: "%s 无法加载：%s"
dialog.open:
  en: a dialog is open in this tab; answer it with browser_dialog first
  zh-CN: 此标签页中有打开的对话框；请先用 browser_dialog 回应
dialog.none:
  en: no dialog is open in this tab
  zh-CN: 此标签页中没有打开的对话框
address.too_long:
  en: the url is longer than %d bytes
  zh-CN: 网址超过 %d 字节
address.scheme:
  en: "only http and https pages can be opened, not %.20s: addresses"
  zh-CN: "只能打开 http 和 https 页面，不能打开 %.20s: 地址"
address.malformed:
  en: the url is not a web address such as https://example.com/page
  zh-CN: url 不是形如 https://example.com/page 的网址
address.not_taken:
  en: the browser does not take this address
  zh-CN: 浏览器不接受此地址
address.refused:
  en: >-
    the address rules refuse it: it is a loopback, private or link-local address, or public ones are off, and it is
    not in allow_hosts
  zh-CN: 地址规则拒绝访问：它是回环、私有或链路本地地址，或公网地址已被禁用，且它不在 allow_hosts 中
element.not_a_ref:
  en: "%.40q is not a ref; take one such as e7 from the newest scene"
  zh-CN: "%.40q 不是 ref；请从最新页面内容中取一个，例如 e7"
element.stale_ref:
  en: "e%d is stale: its element is gone or has changed, so nothing was done; take a new scene with browser_scene"
  zh-CN: e%d 已失效：对应的元素已消失或已改变，因此未执行任何操作；请用 browser_scene 重新读取页面
element.gone:
  en: that element is no longer on the page, so nothing was done; take a new scene with browser_scene
  zh-CN: 该元素已不在页面上，因此未执行任何操作；请用 browser_scene 重新读取页面
element.unsupported:
  en: this element does not support that action
  zh-CN: 此元素不支持该操作
element.file_field:
  en: this is a file field; give it a file with browser_upload
  zh-CN: 这是文件输入框；请用 browser_upload 提供文件
element.out_of_reach:
  en: the pointer does not reach the element, so nothing was clicked; it may be moving or covered
  zh-CN: 指针无法到达该元素，因此没有点击；它可能正在移动或被遮挡
element.no_chooser:
  en: the element was clicked, but it opened no file chooser, so nothing was uploaded
  zh-CN: 已点击该元素，但它没有打开文件选择器，因此没有上传
typing.too_long:
  en: the text is longer than %d bytes
  zh-CN: 文字超过 %d 字节
typing.refused:
  en: the editor did not take the text as it is, so nothing was changed; it may be read-only
  zh-CN: 编辑器没有原样接受这段文字，因此未作更改；它可能是只读的
typing.mangled:
  en: the editor holds neither the new text nor the old one; look at it before you go on
  zh-CN: 编辑器中既不是新文字也不是原来的文字；请先查看再继续
typing.enter_failed:
  en: "the text was typed, but as for Enter: %v"
  zh-CN: 文字已输入，但按回车时出错：%v
key.unknown:
  en: >-
    %.40q is not a key: give one character, or a name such as Enter, Tab, Escape or ArrowDown, after any of
    Control+, Shift+, Alt+ and Meta+
  zh-CN: "%.40q 不是按键：请给出一个字符，或 Enter、Tab、Escape、ArrowDown 等键名，前面可加 Control+、Shift+、Alt+ 和 Meta+"
key.paste:
  en: pasting is refused, because the clipboard is the user's own; use browser_type
  zh-CN: 不允许粘贴，因为剪贴板属于用户本人；请使用 browser_type
arguments.no_option:
  en: name the option in value
  zh-CN: 请在 value 中给出选项
arguments.text_or_download:
  en: give either text, which gone needs, or download
  zh-CN: 请给出 text（gone 需要它）或 download 之一
arguments.url_or_history:
  en: give either url or history
  zh-CN: 请给出 url 或 history 之一
arguments.url_without_open:
  en: url goes only with the action open
  zh-CN: url 只能与操作 open 一起使用
