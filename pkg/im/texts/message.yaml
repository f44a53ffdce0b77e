reply.cannot_send_now:
  en: cannot send to %s for now
  zh-CN: 暂时无法向%s发送消息
reply.empty:
  en: the message has no text and no file
  zh-CN: 消息既没有文本，也没有文件
reply.too_much:
  en: a message may have 1048576 bytes of text, 50 files and 20 actions
  zh-CN: 一条消息最多包含 1 MiB 文本、50 个文件和 20 个操作
reply.bad_action:
  en: an action needs a label and a text
  zh-CN: 操作必须包含标签和文本
reply.id_reused:
  en: this message_id was already used for other content
  zh-CN: 此 message_id 已用于其他内容
reply.throttled:
  en: the platform takes no more messages for %s
  zh-CN: 平台在 %s 内不再接收消息
reply.too_many:
  en: this connection already has %d replies on their way
  zh-CN: 此连接已有 %d 条回复正在发送
reply.no_direct_chat:
  en: this connection is bound to a group, and has no direct chat with an owner
  zh-CN: 此连接绑定的是群组，没有与所有者的私聊
reply.no_conversation:
  en: this connection has no such conversation; someone must write there first
  zh-CN: 此连接中没有该会话；需要有人先在那里发消息
file.not_sent:
  en: "the file %s was not sent: %s"
  zh-CN: 文件 %s 未发送：%s
file.too_big:
  en: "the file is too big: the limit is %d bytes (max_file_bytes)"
  zh-CN: 文件过大：上限为 %d 字节（max_file_bytes）
file.cannot_send:
  en: this connector sends no files
  zh-CN: 此连接器不能发送文件
file.cannot_take:
  en: this connector takes no files
  zh-CN: 此连接器不能接收文件
