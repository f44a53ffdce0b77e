login.scan:
  en: Scan this code with Feishu.
  zh-CN: 请用飞书扫描二维码。
login.send_code:
  en: Send this code to the bot in a direct chat in Feishu.
  zh-CN: 请在飞书私聊中把此配对码发给机器人。
login.lark_tenant:
  en: This account is on Lark. The connector works only with Feishu in mainland China.
  zh-CN: 此账号属于 Lark。本连接器仅支持中国大陆的飞书。
login.denied:
  en: Creating the app was refused in Feishu. If your company forbids it, use an existing app.
  zh-CN: 已在飞书中拒绝创建应用。如果企业禁止创建应用，请使用已有应用。
login.malformed_id:
  en: That is not an App ID. It starts with cli_.
  zh-CN: 这不是 App ID。App ID 以 cli_ 开头。
login.wrong_secret:
  en: Feishu does not accept this App ID and App Secret. Copy both again; those of a Lark app do not work.
  zh-CN: 飞书不接受此 App ID 和 App Secret。请重新复制；Lark 应用的凭证不可用。
login.cannot_get_qr:
  en: Cannot get a QR code from Feishu
  zh-CN: 无法从飞书获取二维码
login.cannot_check:
  en: Cannot check the app with Feishu
  zh-CN: 无法向飞书核实该应用
login.no_qr:
  en: "Feishu gave no QR code: %s"
  zh-CN: 飞书未返回二维码：%s
login.no_reason:
  en: no reason
  zh-CN: 未说明原因
login.ended:
  en: "Feishu ended the registration: %s"
  zh-CN: 飞书终止了应用创建：%s
