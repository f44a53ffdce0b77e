# What became of a reply to a chat.

delivery.chat_disconnected:
  en: the chat was disconnected
  zh-CN: 该聊天已断开连接

delivery.connection_removed:
  en: the connection was removed
  zh-CN: 该连接已被移除
  foreign: true

delivery.file_not_sent:
  en: (The file %s could not be sent here. The console has it, unless it has expired.)
  zh-CN: （文件 %s 无法发送到此处。若未过期，可在控制台下载。）

delivery.given_up:
  en: "given up after 24 hours: %s"
  zh-CN: 尝试 24 小时后已放弃：%s

delivery.no_answer:
  en: the connector is not answering
  zh-CN: 连接器没有响应

delivery.not_failed:
  en: only a reply that failed can be sent again
  zh-CN: 只有发送失败的回复才能重新发送

delivery.reconnect_first:
  en: this chat is disconnected; first connect the same account in My connections
  zh-CN: 该聊天已断开连接；请先在“我的连接”中连接同一个账号

delivery.refused:
  en: the connector refused it
  zh-CN: 连接器拒绝了它

delivery.unsure_after_restore:
  en: the server was restored from a backup, and this may have been delivered already
  zh-CN: 服务器已从备份恢复，此回复可能已经送达
