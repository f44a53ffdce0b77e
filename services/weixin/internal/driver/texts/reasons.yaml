api.answered:
  en: WeChat answered %d
  zh-CN: 微信返回了 %d
api.http_status:
  en: WeChat answered HTTP %d
  zh-CN: 微信返回了 HTTP %d
api.not_json:
  en: WeChat's answer is not the expected JSON
  zh-CN: 微信的响应不是预期的 JSON
api.no_answer:
  en: no answer in time
  zh-CN: 未及时收到响应
bot.token_refused:
  en: >-
    WeChat no longer accepts this bot, as happens when the account is bound elsewhere; scan a new QR code, or wait
    for the connector to try the bot again
  zh-CN: 微信不再接受此机器人，通常是因为该账号已在别处绑定；请重新扫码，或等待连接器再次尝试此机器人
window.write_first:
  en: send the bot any message in WeChat
  zh-CN: 请在微信中给机器人发送任意消息
window.not_open:
  en: WeChat lets a bot write only after its user has
  zh-CN: 用户先发消息后，微信才允许机器人发送
window.over:
  en: the time that WeChat gives a bot to write after your last message is over
  zh-CN: 距你上一条消息已超过微信允许机器人回复的时限
window.refused:
  en: WeChat takes no more messages from the bot for now
  zh-CN: 微信暂时不再接收此机器人的消息
window.used_up:
  en: the %d messages that WeChat allows a bot after each of yours are used up
  zh-CN: 你每发一条消息，微信只允许机器人发送 %d 条，现已用完
window.renewed:
  en: WeChat refused a message just as the user wrote again
  zh-CN: 用户再次发消息的同时，微信拒绝了一条消息
window.replies_held:
  en: "replies are held: %s"
  zh-CN: 回复已暂存：%s
file.no_key:
  en: WeChat gave no valid key for the file
  zh-CN: 微信未提供该文件的有效密钥
file.no_address:
  en: WeChat gave no address for the file
  zh-CN: 微信未提供该文件的地址
file.no_upload_address:
  en: WeChat gave no address for the upload
  zh-CN: 微信未提供上传地址
file.too_big:
  en: WeChat takes files of up to %d MiB
  zh-CN: 微信只接受不超过 %d MiB 的文件
file.unconfirmed:
  en: WeChat's file server did not confirm the upload
  zh-CN: 微信的文件服务器未确认上传
file.server_answered:
  en: WeChat's file server answered HTTP %d
  zh-CN: 微信的文件服务器返回了 HTTP %d
file.damaged:
  en: the file does not decrypt with the key that WeChat gave
  zh-CN: 无法用微信提供的密钥解密该文件
