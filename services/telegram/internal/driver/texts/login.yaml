login.cannot_check:
  en: Cannot check this with Telegram
  zh-CN: 无法向 Telegram 核实
login.malformed_token:
  en: "That is not a bot token. Copy all of it from @BotFather: digits, a colon, and the characters after it."
  zh-CN: 这不是机器人令牌。请从 @BotFather 完整复制：数字、冒号及其后的字符。
login.wrong_token:
  en: Telegram does not accept this bot token. Send /token to @BotFather to see the current one.
  zh-CN: Telegram 不接受此机器人令牌。请向 @BotFather 发送 /token 查看当前令牌。
login.webhook_set:
  en: >-
    This bot has a webhook, so another service takes its messages. Remove it with the Bot API's deleteWebhook, or
    make a new bot.
  zh-CN: 此机器人已设置 webhook，消息会被其他服务接收。请用 Bot API 的 deleteWebhook 删除它，或新建一个机器人。
login.malformed_chat:
  en: The chat id must be a number, such as 123456789 for you or -1001234567890 for a group.
  zh-CN: 会话 ID 必须是数字，例如个人为 123456789，群组为 -1001234567890。
login.own_id:
  en: That is the bot itself. Enter your own user id as the chat id.
  zh-CN: 这是机器人自己。请填写你本人的用户 ID 作为会话 ID。
login.unknown_name:
  en: A @name works only for a public group that the bot is in. Enter the chat's number.
  zh-CN: "@名称 仅适用于机器人所在的公开群组。请填写数字形式的会话 ID。"
login.not_started:
  en: >-
    The bot cannot write to this chat yet. Open the bot in Telegram and send /start, check the chat id, and try
    again.
  zh-CN: 机器人还无法向此会话发送消息。请在 Telegram 中打开机器人并发送 /start，核对会话 ID 后重试。
login.not_in_group:
  en: >-
    The bot is not in this group, or may not write there. Add it to the group, check the chat id, and try again.
  zh-CN: 机器人不在此群组中，或无权发言。请将它加入群组，核对会话 ID 后重试。
login.is_channel:
  en: That is a channel. Bind a direct chat or a group.
  zh-CN: 这是一个频道。请绑定私聊或群组。
login.malformed_owner:
  en: Your user id must be a positive number, such as 123456789.
  zh-CN: 用户 ID 必须是正整数，例如 123456789。
login.owner_of_direct:
  en: A direct chat belongs to its own user. Leave the user id empty.
  zh-CN: 私聊的所有者就是该用户本人。请将用户 ID 留空。
login.owner_absent:
  en: The user with this id is not in the group.
  zh-CN: 此 ID 对应的用户不在该群组中。
claim.already_bound:
  en: >-
    This chat is already bound by another xAgent user. To move it to your account, enter the code that the bot has
    just sent there.
  zh-CN: 此会话已被另一位 xAgent 用户绑定。如需转到你的账户，请输入机器人刚刚发送到该会话的验证码。
claim.notice:
  en: >-
    Someone wants to move this chat to another xAgent account. If that is you, enter this code there. Give it to
    nobody else.
  zh-CN: 有人想把此会话转到另一个 xAgent 账户。如果是你本人，请在那里输入此验证码。请勿告诉他人。
claim.code:
  en: Code
  zh-CN: 验证码
claim.wrong_code:
  en: That is not the code. Enter the one that the bot has just sent.
  zh-CN: 验证码不正确。请输入机器人刚刚发送的验证码。
claim.too_many_codes:
  en: The code was wrong three times, so the chat stays bound to the other user.
  zh-CN: 验证码连续三次错误，此会话仍绑定在原用户名下。
