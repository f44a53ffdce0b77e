approval.already_approved:
  en: this approval is already approved
  zh-CN: 该审批已被同意

approval.already_canceled:
  en: this approval is already canceled
  zh-CN: 该审批已取消

approval.already_expired:
  en: this approval is already expired
  zh-CN: 该审批已过期

approval.already_rejected:
  en: this approval is already rejected
  zh-CN: 该审批已被拒绝

approval.bad_decision:
  en: the decision is approve or reject
  zh-CN: 决定只能是 approve 或 reject

approval.grant_not_found:
  en: there is no such grant
  zh-CN: 没有这项授权

approval.needs_admin:
  en: an admin must approve this call
  zh-CN: 此调用须由管理员批准

approval.needs_second_person:
  en: a second person must approve this call
  zh-CN: 此调用须由另一位用户批准

approval.not_found:
  en: there is no such approval
  zh-CN: 没有这项审批

approval.not_grantable:
  en: this call can be approved only once, not for the session
  zh-CN: 此调用只能单次批准，不能在会话内持续允许
