ui.connections.add_resource:
  en: Add a resource
  zh-CN: 添加资源

ui.connections.admin_can_enable:
  en: An admin can enable it under Connectors.
  zh-CN: 管理员可在“连接器”页面启用它。

ui.connections.admin_empty_help:
  en: Start a connector, and add it by its address. Then everyone can connect here.
  zh-CN: 启动一个连接器并按地址添加，之后所有人都可以在这里连接。

ui.connections.admin_must_enter_key:
  en: An admin must enter the right key under Connectors.
  zh-CN: 须由管理员在“连接器”页面填写正确的密钥。

ui.connections.admin_should_check:
  en: An admin should check that it is running. The server reconnects by itself.
  zh-CN: 请管理员检查它是否在运行。服务器会自动重连。

ui.connections.ask_admin_to_add:
  en: Ask an admin to add a connector. It then appears here.
  zh-CN: 请管理员添加连接器，之后它会出现在这里。

ui.connections.ask_for_right:
  en: Ask whoever runs the target to give your account that right.
  zh-CN: 请目标系统的管理者为你的账号授予该权限。

ui.connections.cannot_check_offline:
  en: It cannot be checked until the connector is back.
  zh-CN: 连接器恢复后才能检查。

ui.connections.check_now:
  en: Check now
  zh-CN: 立即检查

ui.connections.confirm_disconnect:
  en: Disconnect %s?
  zh-CN: 断开 %s？

ui.connections.connect_something_else:
  en: Connect something else
  zh-CN: 更多连接

ui.connections.disabled_by_admin:
  en: An admin has disabled it.
  zh-CN: 管理员已将其停用。

ui.connections.disconnect:
  en: Disconnect
  zh-CN: 断开连接

ui.connections.disconnect_help:
  en: The connector erases your credentials. You can connect again at any time.
  zh-CN: 连接器会清除你的凭据。你可以随时重新连接。

ui.connections.held_help:
  en: Write anything in that chat, and they go out in order.
  zh-CN: 在该聊天中发送任意消息，它们就会按顺序发出。

ui.connections.intro:
  en: >-
    What the agent can reach for you. Your credentials stay in each connector; the server and the model never keep
    them.
  zh-CN: 智能体可以代你访问的系统。凭据只保存在各连接器中，服务器和模型都不会保留。

ui.connections.key_refused:
  en: Key refused
  zh-CN: 密钥被拒

ui.connections.log_in_again:
  en: Log in again to use this connection.
  zh-CN: 请重新登录以使用此连接。

ui.connections.logged_in:
  en: You are logged in.
  zh-CN: 已登录。

ui.connections.logged_in_held:
  en: You are logged in, but replies are held.
  zh-CN: 已登录，但有回复被暂存。

ui.connections.login:
  en: Login
  zh-CN: 登录状态

ui.connections.login_kept:
  en: The connector has your login. The fault is below.
  zh-CN: 连接器已保存你的登录。故障见下方。

ui.connections.mend_cause:
  en: Mend that cause, or pass it on to an admin. Then choose Check now.
  zh-CN: 请排除该原因，或转告管理员，然后点击“立即检查”。

ui.connections.missed_health_check:
  en: It missed its last health check.
  zh-CN: 最近一次健康检查未通过。

ui.connections.no_answer:
  en: It does not answer.
  zh-CN: 没有响应。

ui.connections.no_resource:
  en: No resource is connected.
  zh-CN: 尚未连接任何资源。

ui.connections.nothing_denied:
  en:
    one: Nothing is denied. %d tool asks first.
    other: Nothing is denied. %d tools ask first.
  zh-CN: 没有被禁止的工具，其中 %d 个会先询问。

ui.connections.online:
  en: It is online.
  zh-CN: 在线。

ui.connections.open_connector:
  en: Open the connector
  zh-CN: 查看连接器

ui.connections.permission:
  en: Permission
  zh-CN: 权限

ui.connections.policy_denies:
  en: Policy denies %s.
  zh-CN: 策略禁止了 %s。

ui.connections.policy_help:
  en: The tester shows which rule decides. Only an admin can change an admin's rule.
  zh-CN: 可用测试器查看是哪条规则起作用。管理员规则只有管理员能修改。

ui.connections.replies_held:
  en:
    one: "%d reply is held."
    other: "%d replies are held."
  zh-CN: 有 %d 条回复被暂存。

ui.connections.resources:
  en: Resources
  zh-CN: 资源

ui.connections.resources_connected:
  en:
    one: "%d resource is connected."
    other: "%d resources are connected."
  zh-CN: 已连接 %d 个资源。

ui.connections.see_what_is_wrong:
  en: See what is wrong
  zh-CN: 查看问题

ui.connections.single_target:
  en: This connection has a single target.
  zh-CN: 此连接只有一个目标。

ui.connections.some_need_login:
  en: Some resources need a new login.
  zh-CN: 部分资源需要重新登录。

ui.connections.status_and_tools:
  en: Status and tools
  zh-CN: 状态与工具

ui.connections.target_refuses:
  en: The target refuses %s.
  zh-CN: 目标系统拒绝了 %s。

ui.connections.tools_help:
  en: Run one from a form, or with /tool in a session. Policy and audit apply either way.
  zh-CN: 可用表单运行，也可在会话中使用 /tool。两种方式都受策略和审计约束。

ui.connections.wait:
  en: Wait a moment. The server keeps trying.
  zh-CN: 请稍候，服务器正在重试。
