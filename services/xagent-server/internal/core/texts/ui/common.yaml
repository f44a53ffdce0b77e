# Texts that several pages share.

ui.common.account:
  en: Account
  zh-CN: 账户

ui.common.add_connector:
  en: Add a connector
  zh-CN: 添加连接器

ui.common.add_model:
  en: Add a model
  zh-CN: 添加模型

ui.common.agent_sessions:
  en: Agent Sessions
  zh-CN: 智能体会话

ui.common.any:
  en: Any
  zh-CN: 全部

ui.common.api_key:
  en: API key
  zh-CN: API 密钥

ui.common.approvals:
  en: Approvals
  zh-CN: 审批

ui.common.audit:
  en: Audit
  zh-CN: 审计

ui.common.cancel:
  en: Cancel
  zh-CN: 取消

ui.common.choose:
  en: Choose…
  zh-CN: 请选择…

ui.common.connect:
  en: Connect
  zh-CN: 连接

ui.common.connector:
  en: Connector
  zh-CN: 连接器

ui.common.connectors:
  en: Connectors
  zh-CN: 连接器

ui.common.copy:
  en: Copy
  zh-CN: 复制

ui.common.delete:
  en: Delete
  zh-CN: 删除

ui.common.disable:
  en: Disable
  zh-CN: 停用

ui.common.edit:
  en: Edit
  zh-CN: 编辑

ui.common.enable:
  en: Enable
  zh-CN: 启用

ui.common.enter_secret_again:
  en: "Enter this again: a secret is never sent back to the page. To leave it empty, reload the page."
  zh-CN: 请重新输入：机密内容不会回传到页面。如需留空，请刷新页面。

ui.common.first_page:
  en: First page
  zh-CN: 第一页

ui.common.keep_key_help:
  en: Leave it empty to keep the stored key.
  zh-CN: 留空则保留已保存的密钥。

ui.common.log_in:
  en: Log in
  zh-CN: 登录

ui.common.make_your_first_connection:
  en: Make your first connection
  zh-CN: 建立第一个连接

ui.common.models:
  en: Models
  zh-CN: 模型

ui.common.my_connections:
  en: My connections
  zh-CN: 我的连接

ui.common.new_password:
  en: New password
  zh-CN: 新密码

ui.common.next_page:
  en: Next page
  zh-CN: 下一页

ui.common.no_connectors_yet:
  en: No connectors yet
  zh-CN: 还没有连接器

ui.common.open_session:
  en: Open the session
  zh-CN: 打开会话

ui.common.pages:
  en: Pages
  zh-CN: 分页

ui.common.password:
  en: Password
  zh-CN: 密码

ui.common.password_length:
  en: At least %d characters.
  zh-CN: 至少 %d 个字符。

ui.common.policy:
  en: Policy
  zh-CN: 策略

ui.common.refresh:
  en: Refresh
  zh-CN: 刷新

ui.common.refuses_key:
  en: It refuses the server's API key.
  zh-CN: 它拒绝了服务器的 API 密钥。

ui.common.remove:
  en: Remove
  zh-CN: 移除

ui.common.repeat_password:
  en: Repeat the password
  zh-CN: 再次输入密码

ui.common.resource:
  en: Resource
  zh-CN: 资源

ui.common.result:
  en: Result
  zh-CN: 结果

ui.common.revoke:
  en: Revoke
  zh-CN: 收回

ui.common.run:
  en: Run
  zh-CN: 运行

ui.common.save:
  en: Save
  zh-CN: 保存

ui.common.search:
  en: Search
  zh-CN: 搜索

ui.common.see_policy:
  en: See the policy
  zh-CN: 查看策略

ui.common.server_failed:
  en: Something went wrong on the server. Its log has the reason.
  zh-CN: 服务器出错，原因见服务器日志。

ui.common.test:
  en: Test
  zh-CN: 测试

ui.common.that_did_not_work:
  en: That did not work
  zh-CN: 操作未成功

ui.common.timed_out:
  en: Timed out
  zh-CN: 已超时

ui.common.tools:
  en: Tools
  zh-CN: 工具

ui.common.user:
  en: User
  zh-CN: 用户

ui.common.user_name:
  en: User name
  zh-CN: 用户名

ui.common.users:
  en: Users
  zh-CN: 用户
