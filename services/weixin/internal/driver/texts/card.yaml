card.name:
  en: WeChat
  zh-CN: 微信
card.description:
  en: Chat with your agent in WeChat.
  zh-CN: 在微信中与你的智能体对话。
qr.title:
  en: Scan with WeChat
  zh-CN: 微信扫码
qr.description:
  en: Adds a bot to your WeChat that talks only to you. It replaces any bot that you have bound elsewhere.
  zh-CN: 在你的微信中添加一个只与你对话的机器人。它会取代你在别处绑定的机器人。
qr.step_scan:
  en: Scan the QR code with WeChat, and confirm on your phone.
  zh-CN: 用微信扫描二维码，并在手机上确认。
qr.step_write:
  en: Send the bot any message. WeChat lets it write only after you have.
  zh-CN: 向机器人发送任意消息。你先发送后，微信才允许它给你发消息。
