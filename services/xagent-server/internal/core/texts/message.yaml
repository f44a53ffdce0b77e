message.bad_conversation_key:
  en: a conversation's key must be text without NUL
  zh-CN: 对话的键必须是不含 NUL 的文本

message.empty:
  en: the message is empty
  zh-CN: 消息不能为空

message.file_not_received:
  en: "(The file %q did not arrive: %v.)"
  zh-CN: （文件 %q 未能接收：%v。）

message.id_reused:
  en: this message_id was already used for other content
  zh-CN: 此 message_id 已用于其他内容

message.id_too_long:
  en: a message's id and its conversation's key have at most %d bytes
  zh-CN: 消息 ID 和对话键最多 %d 字节

message.idempotency_key_reused:
  en: this idempotency key was already used for a different message
  zh-CN: 这个幂等键已用于另一条消息

message.loop:
  en: "refused: this request is going round in a loop between servers"
  zh-CN: 已拒绝：此请求在服务器之间形成了循环

message.not_found:
  en: there is no such message
  zh-CN: 没有这条消息

message.not_waiting:
  en: this message is not waiting any more; a turn that has begun can be stopped
  zh-CN: 这条消息已不在排队；已开始的任务可以点“停止”结束

message.queue_full:
  en: "%d messages already wait in this session"
  zh-CN: 此会话中已有 %d 条消息在排队

message.too_long:
  en: a message has at most %s of text; send more as a file
  zh-CN: 一条消息最多 %s 文本；更多内容请以文件发送

message.too_many_files:
  en: a message has at most %d files
  zh-CN: 一条消息最多 %d 个文件
