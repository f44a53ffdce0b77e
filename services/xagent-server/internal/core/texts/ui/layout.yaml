ui.layout.administration:
  en: Administration
  zh-CN: 管理

ui.layout.back_to_start:
  en: Back to the start
  zh-CN: 返回首页

ui.layout.copied:
  en: Copied
  zh-CN: 已复制

ui.layout.governance:
  en: Governance
  zh-CN: 治理

ui.layout.log_out:
  en: Log out
  zh-CN: 退出登录

ui.layout.menu:
  en: Menu
  zh-CN: 菜单

ui.layout.not_found:
  en: Not found
  zh-CN: 未找到

ui.layout.pending_approvals:
  en:
    one: "%d approval"
    other: "%d approvals"
  zh-CN: "%d 项审批"

ui.layout.reconnecting:
  en: Reconnecting…
  zh-CN: 正在重新连接…

ui.layout.server_unreachable:
  en: The server does not answer. Nothing you typed is lost; try again.
  zh-CN: 服务器没有响应。你输入的内容不会丢失，请重试。

ui.layout.skip_to_content:
  en: Skip to content
  zh-CN: 跳到正文
