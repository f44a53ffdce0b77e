ui.policy.action:
  en: Action
  zh-CN: 处理方式

ui.policy.add_rule:
  en: Add a rule
  zh-CN: 添加规则

ui.policy.admin_rule:
  en: Admin rule
  zh-CN: 管理员规则

ui.policy.admin_rule_decides:
  en: Admin rule %d decides.
  zh-CN: 由第 %d 条管理员规则决定。

ui.policy.admin_rules:
  en: Admin rules
  zh-CN: 管理员规则

ui.policy.admin_rules_help:
  en: They apply to everyone, and are the floor.
  zh-CN: 对所有人生效，是不可放宽的底线。

ui.policy.approver:
  en: Approver
  zh-CN: 审批人

ui.policy.approver_help:
  en: For a rule that asks.
  zh-CN: 仅对“询问”规则有效。

ui.policy.as_tool_declares:
  en: As the tool declares
  zh-CN: 以工具声明为准

ui.policy.ask_every_time:
  en: Ask every time
  zh-CN: 每次都询问

ui.policy.asks_every_time:
  en: Asks every time
  zh-CN: 每次都询问

ui.policy.asks_for_stranger:
  en: It would be allowed, but someone else has written in the session.
  zh-CN: 本可允许，但会话中有其他人发过言。

ui.policy.confirm_delete:
  en: Delete rule %d?
  zh-CN: 删除第 %d 条规则？

ui.policy.default_decides:
  en: No rule decides, so the default applies.
  zh-CN: 没有规则起作用，按默认策略处理。

ui.policy.delete_help:
  en: Calls that it matched fall to the next rule, or to the default.
  zh-CN: 它原先匹配的调用将由下一条规则或默认策略处理。

ui.policy.effect:
  en: Effect
  zh-CN: 操作类型

ui.policy.every_call:
  en: Every call
  zh-CN: 所有调用

ui.policy.grantable:
  en: It can be allowed for a session.
  zh-CN: 可以在会话内持续允许。

ui.policy.intro:
  en: >-
    By default a read is allowed, except db_export and ssh_download, and everything else asks. In each list the
    first rule that matches counts.
  zh-CN: 默认允许读取（db_export 和 ssh_download 除外），其余操作都会询问。每个列表以第一条匹配的规则为准。

ui.policy.move_down:
  en: Move down
  zh-CN: 下移

ui.policy.move_up:
  en: Move up
  zh-CN: 上移

ui.policy.my_rules:
  en: My rules
  zh-CN: 我的规则

ui.policy.my_rules_help:
  en: They apply to you alone, and can only tighten.
  zh-CN: 只对你生效，且只能收紧。

ui.policy.no_grant_help:
  en: Nobody can allow such calls for a whole session.
  zh-CN: 任何人都不能在整个会话内持续允许此类调用。

ui.policy.no_rules_yet:
  en: No rules yet.
  zh-CN: 还没有规则。

ui.policy.pattern_help:
  en: An empty field matches everything. * stands for any text, and commas separate alternatives.
  zh-CN: 留空表示匹配全部。* 代表任意文本，多个候选用逗号分隔。

ui.policy.personal_rule:
  en: Personal rule
  zh-CN: 个人规则

ui.policy.personal_rule_decides:
  en: Personal rule %d decides.
  zh-CN: 由第 %d 条个人规则决定。

ui.policy.stranger_wrote:
  en: Someone else has written in the session
  zh-CN: 会话中有其他人发过言

ui.policy.tester_title:
  en: What would happen to this call?
  zh-CN: 这个调用会被如何处理？

ui.policy.then:
  en: Then
  zh-CN: 则

ui.policy.tool:
  en: Tool
  zh-CN: 工具

ui.policy.user_disabled:
  en: This user is disabled.
  zh-CN: 该用户已被停用。

ui.policy.when_call_matches:
  en: When a call matches
  zh-CN: 当调用符合
