auth.needed:
  en: a login is needed, in My connections
  zh-CN: 需要在“我的连接”中登录
auth.check_unanswered:
  en: the check got no answer in time, so it is not known whether the login works
  zh-CN: 检查未能及时得到响应，因此无法确定此登录是否可用
auth.canceled:
  en: the login was canceled
  zh-CN: 登录已取消
auth.expired:
  en: the login has expired; start it again
  zh-CN: 登录已过期；请重新开始
auth.unknown:
  en: this login is unknown or over; start it again
  zh-CN: 此次登录不存在或已结束；请重新开始
# This is invoke.failed_inside for "the login", whose blank needs translating too.
auth.failed_inside:
  en: the login failed inside the connector; its log has the reason
  zh-CN: 登录在连接器内部失败；原因见其日志
  foreign: true
auth.lease_lapsed:
  en: the login was erased after a long time without a host
  zh-CN: 因长时间没有服务器连接，登录已被清除
auth.throttled:
  en: too many failed logins; wait a minute and try again
  zh-CN: 登录失败次数过多，请一分钟后再试
auth.crowded:
  en: too many logins are running; try again in a moment
  zh-CN: 正在进行的登录过多；请稍后重试
auth.resource_removed:
  en: this resource is no longer configured
  zh-CN: 该资源已不在配置中
auth.named_resource_removed:
  en: the resource %q is no longer configured
  zh-CN: 资源 %q 已不在配置中
auth.choose_resource:
  en: choose a resource (resource_key)
  zh-CN: 请选择资源（resource_key）
auth.no_resource:
  en: there is no resource %.80q
  zh-CN: 没有资源 %.80q
auth.field_required:
  en: "%s (%s) is required"
  zh-CN: 必须填写%s（%s）
auth.field_too_long:
  en: "%s (%s) is longer than %d bytes"
  zh-CN: "%s（%s）超过了 %d 字节"
