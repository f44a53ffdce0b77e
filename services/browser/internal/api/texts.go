package api

import "github.com/xagent-fleet/xagent/services/browser/internal/runtime/pairing"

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

	reasonNoChromium = "the headless browser is switched off, or Chromium is missing"
	reasonUnpaired   = "the pairing was removed in the extension"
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

	reasonNoChromium:      "无头浏览器已关闭，或未安装 Chromium",
	reasonUnpaired:        "已在扩展程序中解除配对",
	pairing.ReasonStopped: "用户已在扩展程序中点击“停止”；在面板中点击“恢复”后智能体才能继续",
	pairing.ReasonAway:    "扩展程序未连接；Chrome 可能已关闭",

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
}}
