# The words on badges.

ui.state.active:
  en: Active
  zh-CN: 正常

ui.state.admin:
  en: An admin
  zh-CN: 管理员

ui.state.agent:
  en: Agent
  zh-CN: 智能体

ui.state.allow:
  en: Allow
  zh-CN: 允许

ui.state.allowed:
  en: Allowed
  zh-CN: 已允许

ui.state.allowed_for_session:
  en: Allowed for the session
  zh-CN: 本会话内已允许

ui.state.another_agent:
  en: Another agent
  zh-CN: 其他智能体

ui.state.approved:
  en: Approved
  zh-CN: 已同意

ui.state.ask:
  en: Ask
  zh-CN: 询问

ui.state.available:
  en: Available
  zh-CN: 可用

ui.state.canceled:
  en: Canceled
  zh-CN: 已取消

ui.state.command:
  en: Command
  zh-CN: 命令

ui.state.connected:
  en: Connected
  zh-CN: 已连接

ui.state.console:
  en: Console
  zh-CN: 控制台

ui.state.degraded:
  en: Degraded
  zh-CN: 不稳定

ui.state.delivered:
  en: Delivered
  zh-CN: 已送达

ui.state.denied:
  en: Denied
  zh-CN: 已禁止

ui.state.deny:
  en: Deny
  zh-CN: 禁止

ui.state.depends_on_call:
  en: Depends on the call
  zh-CN: 视调用而定

ui.state.direct_chat:
  en: Direct chat
  zh-CN: 私聊

ui.state.disabled:
  en: Disabled
  zh-CN: 已停用

ui.state.done:
  en: Done
  zh-CN: 完成

ui.state.error:
  en: Error
  zh-CN: 出错

ui.state.execute:
  en: Execute
  zh-CN: 执行

ui.state.expired:
  en: Expired
  zh-CN: 已过期

ui.state.group_chat:
  en: Group chat
  zh-CN: 群聊

ui.state.held:
  en: Held
  zh-CN: 已暂存

ui.state.logging_in:
  en: Logging in
  zh-CN: 登录中

ui.state.login_needed:
  en: Login needed
  zh-CN: 需要登录

ui.state.mcp:
  en: MCP
  zh-CN: MCP

ui.state.needs_approval:
  en: Needs approval
  zh-CN: 待审批

ui.state.not_delivered:
  en: Not delivered
  zh-CN: 未送达

ui.state.not_supported:
  en: Not supported
  zh-CN: 不支持

ui.state.offline:
  en: Offline
  zh-CN: 离线

ui.state.online:
  en: Online
  zh-CN: 在线

ui.state.queued:
  en: Queued
  zh-CN: 排队中

ui.state.read:
  en: Read
  zh-CN: 读取

ui.state.refused_by_target:
  en: Refused by the target
  zh-CN: 被目标系统拒绝

ui.state.rejected:
  en: Rejected
  zh-CN: 已拒绝

ui.state.rest:
  en: REST
  zh-CN: REST

ui.state.revoked:
  en: Revoked
  zh-CN: 已撤销

ui.state.running:
  en: Running
  zh-CN: 运行中

ui.state.second_admin:
  en: Another admin
  zh-CN: 另一位管理员

ui.state.second_person:
  en: A second person
  zh-CN: 另一位用户

ui.state.send:
  en: Send
  zh-CN: 发送

ui.state.sending:
  en: Sending
  zh-CN: 发送中

ui.state.unavailable:
  en: Unavailable
  zh-CN: 不可用

ui.state.unconfirmed:
  en: Unconfirmed
  zh-CN: 未确认

ui.state.user_who_asked:
  en: The user who asked
  zh-CN: 发起调用的用户

ui.state.write:
  en: Write
  zh-CN: 写入
