notice.time:
  en: WeChat will soon stop me from writing to you. Reply with anything to keep my messages coming.
  zh-CN: 微信即将暂停我向你发送消息，请回复任意内容以继续接收。
notice.quota:
  en: WeChat lets me send no more until you write. Reply with anything to go on.
  zh-CN: 已达微信发送上限，请回复任意内容以继续。
