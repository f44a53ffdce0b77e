session.idempotency_key_reused:
  en: this idempotency key was already used for a different session
  zh-CN: 这个幂等键已用于另一个会话

session.lease_lost:
  en: the turn has lost its lease
  zh-CN: 该回合已失去租约

session.not_found:
  en: there is no such session
  zh-CN: 没有这个会话

session.title_empty:
  en: a title cannot be empty
  zh-CN: 标题不能为空
