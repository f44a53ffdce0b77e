rule.admin_only:
  en: 'only an admin can add a rule for everyone; set "personal": true for one of your own'
  zh-CN: '只有管理员可以添加对所有人生效的规则；如需添加个人规则，请设置 "personal": true'

rule.allow_with_approver:
  en: "a rule that allows asks nobody: choose ask to name an approver, or to ask every time"
  zh-CN: “允许”规则不会询问任何人：如需指定审批人或每次询问，请选择“询问”

rule.bad_action:
  en: a rule's action is allow, ask or deny
  zh-CN: 规则的处理方式只能是 allow、ask 或 deny

rule.bad_approver:
  en: a rule's approver is owner, admin or second
  zh-CN: 规则的审批人只能是 owner、admin 或 second

rule.bad_effect:
  en: a rule's effect is read, write, send, exec, or empty for any
  zh-CN: 规则的操作类型只能是 read、write、send、exec，或留空表示全部

rule.bad_trial_effect:
  en: the effect is read, write, send or exec
  zh-CN: 效果只能是 read、write、send 或 exec

rule.impossible:
  en: "this rule never applies: no call has this tool, effect and resource together"
  zh-CN: 此规则永远不会生效：没有同时符合该工具、效果和资源的调用

rule.matches_no_connector:
  en: no connector matches %q
  zh-CN: 没有与 %q 匹配的连接器

rule.matches_no_resource:
  en: no resource matches %q
  zh-CN: 没有与 %q 匹配的资源

rule.matches_no_tool:
  en: no tool matches %q
  zh-CN: 没有与 %q 匹配的工具

rule.matches_no_user:
  en: no user matches %q
  zh-CN: 没有与 %q 匹配的用户

rule.matches_no_user_without_commas:
  en: no user matches %q; put commas between names
  zh-CN: 没有与 %q 匹配的用户；多个用户名请用逗号分隔

rule.matches_only_label:
  en: "%q matches only a label, and a rule needs the key, such as %q"
  zh-CN: "%q 只匹配资源的名称，而规则需要使用标识，例如 %q"

rule.not_for_later_connector:
  en: this rule does not allow calls to %s, which was added later; to allow them, fill in the rule's connector, with * for all
  zh-CN: 此规则不允许对 %s 的调用，因为该连接器是之后才添加的；如需允许，请填写规则的“连接器”一项，* 表示全部

rule.not_found:
  en: there is no such rule
  zh-CN: 没有这条规则

rule.pattern_too_long:
  en: a rule's pattern has at most %d bytes
  zh-CN: 规则的匹配模式最多 %d 字节

rule.personal_allows:
  en: "a personal rule can only tighten policy: choose ask or deny"
  zh-CN: 个人规则只能收紧策略：请选择“询问”或“禁止”

rule.personal_names_others:
  en: only an admin's rule can name a user or another approver
  zh-CN: 只有管理员规则可以指定用户或其他审批人

rule.shadowed:
  en: "this rule never applies: earlier rules, such as rule %d, decide every call that it matches"
  zh-CN: 此规则永远不会生效：它匹配的所有调用都已由前面的规则（如规则 %d）决定

rule.too_many:
  en: a list has at most %d rules
  zh-CN: 每个列表最多 %d 条规则

rule.trial_needs_login:
  en: a real call would fail first, because this user has no login for it
  zh-CN: 实际调用会在策略判断之前失败，因为该用户尚未登录相应资源

rule.trial_needs_resource:
  en: a real call would fail first, because it must name a resource
  zh-CN: 实际调用会在策略判断之前失败，因为必须指明资源

rule.trial_unknown_tool:
  en: no connector declares the tool %q; give its effect to test it anyway
  zh-CN: 没有连接器声明工具 %q；如仍要测试，请指定其操作类型
