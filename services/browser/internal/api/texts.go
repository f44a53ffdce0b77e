package api

import (
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/headless"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pairing"
)

// The texts that people read in the console.
const (
	textName        = "Browser"
	textDescription = "Reads and operates web pages, in your own Chrome or in a headless one."

	textPairTitle       = "Your own Chrome"
	textPairDescription = "The agent works in the tabs that you share, with your logins. It needs the xAgent extension."
	textPairDownload    = "Download the extension"
	textPairUnzip       = "Download the extension, and unzip it into a folder that you will keep."
	textPairLoad        = "Open chrome://extensions, turn on Developer mode, choose Load unpacked, and pick that folder."
	textPairEnter       = "Open xAgent from Chrome's extensions menu, and enter this console's address and the pairing code."
	textPairShare       = "In the same panel, tick the tabs that the agent may use."
	textPairPrompt      = "Enter this code in the extension's panel. It works once."

	textHeadlessTitle       = "Headless browser"
	textHeadlessDescription = "The agent gets a browser on the server, with a profile that is yours alone. Logging out deletes it."

	reasonNoChromium = "the headless browser is switched off, or Chromium is missing; " +
		"an admin must install it, or set headless"
	reasonUnpaired = "the pairing was removed in the extension"
)

var translations = map[string]map[string]string{"zh-CN": {
	textName:        "浏览器",
	textDescription: "在你自己的 Chrome 或无头浏览器中读取和操作网页。",

	textPairTitle:       "你自己的 Chrome",
	textPairDescription: "智能体在你共享的标签页中工作，并沿用你的登录状态。需要安装 xAgent 扩展程序。",
	textPairDownload:    "下载扩展程序",
	textPairUnzip:       "下载扩展程序，解压到一个会长期保留的文件夹。",
	textPairLoad:        "打开 chrome://extensions，开启“开发者模式”，点击“加载未打包的扩展程序”，选择该文件夹。",
	textPairEnter:       "从 Chrome 的扩展程序菜单打开 xAgent，输入本控制台的地址和配对码。",
	textPairShare:       "在同一面板中勾选允许智能体使用的标签页。",
	textPairPrompt:      "请在扩展程序面板中输入此配对码，仅可使用一次。",

	textHeadlessTitle:       "无头浏览器",
	textHeadlessDescription: "智能体使用服务器上的浏览器，其配置文件仅属于你。退出登录即删除。",

	reasonNoChromium:         "无头浏览器已关闭，或未安装 Chromium；请管理员安装，或开启 headless",
	reasonUnpaired:           "已在扩展程序中解除配对",
	pairing.ReasonStopped:    "用户已在扩展程序中点击“停止”；在面板中点击“恢复”后智能体才能继续",
	headless.ReasonNoSandbox: "Chromium 在此环境中无法使用沙箱；在容器中，管理员可以设置 no_sandbox",
	headless.ReasonNoStart:   "Chromium 未能启动；其输出见连接器的日志",
	pairing.ReasonAway:       "扩展程序未连接；Chrome 可能已关闭",

	"List tabs":                   "列出标签页",
	"Read the page":               "读取页面",
	"Wait for the page":           "等待页面",
	"Scroll":                      "滚动",
	"Open a page":                 "打开网页",
	"Click":                       "点击",
	"Type text":                   "输入文字",
	"Choose an option":            "选择选项",
	"Press a key":                 "按键",
	"Answer a dialog":             "回应对话框",
	"Upload a file":               "上传文件",
	"Open, switch or close a tab": "打开、切换或关闭标签页",

	"Lists the tabs that you may use.":          "列出你可以使用的标签页。",
	"Clicks an element. Returns the new scene.": "点击一个元素。返回新的页面内容。",
	"Reads a tab as a scene: its text, and its controls with the refs that actions take. " +
		"A long page is cut: go on with offset, or use search.": "" +
		"读取标签页的内容：文字，以及各控件和操作时所用的 ref。页面过长时会被截断，可用 offset 继续读取，或用 search 查找。",
	"Waits until some text appears or goes, or a download ends, and returns the scene. " +
		"With no condition it waits for the timeout.": "" +
		"等待某段文字出现或消失，或等待下载结束，然后返回页面内容。未给出条件时会一直等到超时。",
	"Scrolls the page, or the area that holds an element. " +
		"A scene covers the whole page anyway, so this is for pages that load more as they scroll.": "" +
		"滚动页面，或滚动某个元素所在的区域。读取时本就涵盖整个页面，因此仅用于滚动时才加载更多内容的页面。",
	"Opens an http or https address in the present tab, or moves through its history. Returns the new scene.": "" +
		"在当前标签页打开 http 或 https 网址，或在其历史记录中前进、后退。返回新的页面内容。",
	"Replaces the text of a field. A date takes 2025-12-31, and a time 23:59. Returns the new scene.": "" +
		"替换输入框中的文字。日期写作 2025-12-31，时间写作 23:59。返回新的页面内容。",
	"Chooses from a list whose options the scene shows. " +
		"For any other list, click it and then click the option. Returns the new scene.": "" +
		"从已列出选项的列表中选择。对其他列表，请先点击列表，再点击选项。返回新的页面内容。",
	"Presses one key, on an element or wherever the focus is. Returns the new scene.": "" +
		"在某个元素上或当前焦点处按一个键。返回新的页面内容。",
	"Accepts or dismisses the alert, confirm or prompt dialog that a scene reports. Returns the new scene.": "" +
		"确认或取消页面弹出的提示、确认或输入对话框。返回新的页面内容。",
	"Gives a file to a file field, or to a button that opens a file chooser. Returns the new scene.": "" +
		"把文件交给文件输入框，或交给会打开文件选择器的按钮。返回新的页面内容。",
	"Opens a new tab, makes another tab the present one, or closes one. Returns the new scene.": "" +
		"打开新标签页、切换到另一个标签页，或关闭标签页。返回新的页面内容。",

	"A tab's id. Default: the present tab.":    "标签页的 ID。默认为当前标签页。",
	"Add to the end, and keep what is there.":  "追加到末尾，保留原有内容。",
	"Default: 20 with a condition, 2 without.": "有条件时默认为 20，否则为 2。",
	"Double-click.":                         "双击。",
	"Instead of url.":                       "代替 url 使用。",
	"Press Enter afterwards.":               "随后按下回车。",
	"Text to wait for, in any letter case.": "要等待的文字，不区分大小写。",
	"The address for a new tab.":            "新标签页的网址。",
	"The address to open.":                  "要打开的网址。",
	"The answer to a prompt.":               "输入对话框的回答。",
	"The element to focus first.":           "先获得焦点的元素。",
	"The file to upload.":                   "要上传的文件。",
	"The new text. Empty clears the field.": "新的文字。留空即清空输入框。",
	"The option's label or value.":          "选项的文字或值。",
	"True for OK, false for Cancel.":        "true 为“确定”，false 为“取消”。",
	"Wait for a download to end.":           "等待下载结束。",
	"Wait for the text to go instead.":      "改为等待这段文字消失。",
	"A character or a name, with any modifiers: Enter, Escape, ArrowDown, Control+A, Shift+Tab.": "" +
		"一个字符或键名，可带修饰键：Enter、Escape、ArrowDown、Control+A、Shift+Tab。",
	"A tab's id, which then becomes the present tab. Default: the present tab.": "" +
		"标签页的 ID，该标签页随后成为当前标签页。默认为当前标签页。",
	"An element in the area to scroll. Default: the page.": "" +
		"要滚动的区域中的某个元素。默认为整个页面。",
	"Default: down, or with a ref, just until that element is in view.": "" +
		"默认向下；给出 ref 时，只滚动到该元素可见为止。",
	"Instead of value, all the options to choose in a list that takes several.": "" +
		"代替 value 使用：多选列表中要选择的全部选项。",
	"Show only the lines that hold this text, in any letter case, and their neighbours.": "" +
		"只显示含有这段文字（不区分大小写）的行及其相邻行。",
	"The element's ref in the newest scene, such as e7.": "" +
		"该元素在最新页面内容中的 ref，例如 e7。",
	"The field's ref in the newest scene, such as e7.": "" +
		"该输入框在最新页面内容中的 ref，例如 e7。",
	"The id of the tab to switch to or close. Default: the present tab.": "" +
		"要切换到或关闭的标签页的 ID。默认为当前标签页。",
	"The line to start at: the next_offset of a scene that was cut.": "" +
		"起始行：被截断的页面内容给出的 next_offset。",
	"The list's ref in the newest scene, such as e7.": "" +
		"该列表在最新页面内容中的 ref，例如 e7。",
	"The ref of the file field, or of the button that opens the file chooser.": "" +
		"文件输入框的 ref，或会打开文件选择器的按钮的 ref。",
}}
