card.name:
  en: Feishu
  zh-CN: 飞书
card.description:
  en: Chat with your agent in Feishu (mainland China), directly and in groups.
  zh-CN: 在飞书（中国大陆）的私聊和群聊中与你的智能体对话。
qr.title:
  en: Scan with Feishu
  zh-CN: 飞书扫码
qr.description:
  en: Creates the app xAgent Assistant in your company, with you as its owner.
  zh-CN: 在你的企业中创建应用 xAgent Assistant，你即为其所有者。
qr.step_scan:
  en: Scan the QR code with Feishu, and agree to create the app.
  zh-CN: 用飞书扫描二维码，并同意创建应用。
qr.step_write:
  en: Write to the new bot, or add it to a group and @ it.
  zh-CN: 给新建的机器人发消息，或将它加入群聊后 @ 它。
form.title:
  en: Use an existing app
  zh-CN: 使用已有应用
form.description:
  en: For companies that do not let members create apps.
  zh-CN: 适用于不允许成员自行创建应用的企业。
form.step_scopes:
  en: >-
    In Feishu's developer console, give the app a bot and these scopes: im:message.p2p_msg:readonly,
    im:message.group_at_msg:readonly, im:message:send_as_bot, im:message:readonly, im:resource, im:chat:read,
    cardkit:card:write. Publish a version.
  zh-CN: 在飞书开发者后台为应用添加机器人能力，并开通以下权限：im:message.p2p_msg:readonly、im:message.group_at_msg:readonly、im:message:send_as_bot、im:message:readonly、im:resource、im:chat:read、cardkit:card:write，然后发布版本。
form.step_enter:
  en: >-
    Enter its App ID and App Secret here. You are then shown a code, and the connector opens a long connection.
  zh-CN: 在此填写 App ID 和 App Secret。随后会显示配对码，连接器同时建立长连接。
form.step_events:
  en: >-
    Have the app receive the event im.message.receive_v1 and the callback card.action.trigger by long connection,
    and publish again.
  zh-CN: 将应用设为通过长连接接收事件 im.message.receive_v1 和回调 card.action.trigger，并再次发布。
form.step_pair:
  en: Send the code to the bot in a direct chat. That makes you the owner.
  zh-CN: 在私聊中把配对码发给机器人，你即成为所有者。
form.app_id:
  en: App ID
  zh-CN: 应用 ID（App ID）
form.app_id_help:
  en: Under Credentials & Basic Info. It starts with cli_.
  zh-CN: 见“凭证与基础信息”，以 cli_ 开头。
form.app_secret:
  en: App Secret
  zh-CN: 应用密钥（App Secret）
