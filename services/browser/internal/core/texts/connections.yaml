# The connector, its two logins, and why a connection does not work.
connector.name:
  en: Browser
  zh-CN: 浏览器
connector.description:
  en: Reads and operates web pages, in your own Chrome or in a headless one.
  zh-CN: 在你自己的 Chrome 或无头浏览器中读取和操作网页。
pairing.title:
  en: Your own Chrome
  zh-CN: 你自己的 Chrome
pairing.description:
  en: The agent works in the tabs that you share, with your logins. It needs the xAgent extension.
  zh-CN: 智能体在你共享的标签页中工作，并沿用你的登录状态。需要安装 xAgent 扩展程序。
pairing.download:
  en: Download the extension
  zh-CN: 下载扩展程序
pairing.step_unzip:
  en: Download the extension, and unzip it into a folder that you will keep.
  zh-CN: 下载扩展程序，解压到一个会长期保留的文件夹。
pairing.step_load:
  en: Open chrome://extensions, turn on Developer mode, choose Load unpacked, and pick that folder.
  zh-CN: 打开 chrome://extensions，开启“开发者模式”，点击“加载未打包的扩展程序”，选择该文件夹。
pairing.step_enter:
  en: Open xAgent from Chrome's extensions menu, and enter this console's address and the pairing code.
  zh-CN: 从 Chrome 的扩展程序菜单打开 xAgent，输入本控制台的地址和配对码。
pairing.step_share:
  en: In the same panel, tick the tabs that the agent may use.
  zh-CN: 在同一面板中勾选允许智能体使用的标签页。
pairing.prompt:
  en: Enter this code in the extension's panel. It works once.
  zh-CN: 请在扩展程序面板中输入此配对码，仅可使用一次。
pairing.removed:
  en: the pairing was removed in the extension
  zh-CN: 已在扩展程序中解除配对
pairing.stopped:
  en: the user has pressed Stop in the extension; Resume in its panel lets the agent back in
  zh-CN: 用户已在扩展程序中点击“停止”；在面板中点击“恢复”后智能体才能继续
pairing.away:
  en: the extension is not connected; Chrome may be closed
  zh-CN: 扩展程序未连接；Chrome 可能已关闭
headless.title:
  en: Headless browser
  zh-CN: 无头浏览器
headless.description:
  en: The agent gets a browser on the server, with a profile that is yours alone. Logging out deletes it.
  zh-CN: 智能体使用服务器上的浏览器，其配置文件仅属于你。退出登录即删除。
headless.missing:
  en: the headless browser is switched off, or Chromium is missing; an admin must install it, or set headless
  zh-CN: 无头浏览器已关闭，或未安装 Chromium；请管理员安装，或开启 headless
headless.no_sandbox:
  en: Chromium cannot use its sandbox here; in a container, the admin can set no_sandbox
  zh-CN: Chromium 在此环境中无法使用沙箱；在容器中，管理员可以设置 no_sandbox
headless.no_start:
  en: Chromium did not start; the connector's log has its output
  zh-CN: Chromium 未能启动；其输出见连接器的日志
