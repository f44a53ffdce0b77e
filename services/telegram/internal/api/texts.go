package api

import (
	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// text is something that users read, in English and Simplified Chinese.
type text struct{ en, zh string }

var texts []text

func say(en, zh string) text {
	texts = append(texts, text{en, zh})
	return text{en, zh}
}

func chinese() map[string]string {
	all := im.Translations(label, " Telegram ")
	all[description] = "通过 Telegram 机器人与你的智能体对话。"
	for _, t := range texts {
		all[t.en] = t.zh
	}
	for _, t := range reasons {
		all[t.en] = t.zh
	}
	return all
}

var bindingForm = protocol.AuthFlow{
	ID: "telegram_bot_binding", Type: protocol.FlowForm,
	Title:       say("Bind a Telegram bot", "绑定 Telegram 机器人").en,
	Description: say("Connect a bot to your direct chat with it, or to one group.", "将机器人连接到你与它的私聊，或连接到一个群组。").en,
	Steps: []string{
		say("In Telegram, send /newbot to @BotFather, and copy the token that it gives you.", "在 Telegram 中向 @BotFather 发送 /newbot，复制它给出的令牌。").en,
		say("Open your new bot and press Start, or send it /start.", "打开新建的机器人并点击“开始”，或向它发送 /start。").en,
		say("Find your chat id. It is your user id, which a bot such as @userinfobot tells you.", "查找你的会话 ID。它就是你的用户 ID，可通过 @userinfobot 等机器人查询。").en,
		say("For a group: first send /setprivacy to @BotFather and choose Disable, so that the bot hears mentions. Then add the bot, and open the group at web.telegram.org/a. Its id is the negative number in the address.",
			"如需绑定群组：先向 @BotFather 发送 /setprivacy 并选择 Disable，机器人才能收到 @ 提及。然后将机器人加入群组，在 web.telegram.org/a 中打开该群组，地址中的负数即群组 ID。").en,
	},
	Fields: []protocol.Field{
		{Name: "bot_token", Label: say("Bot token", "机器人令牌").en, InputType: protocol.InputPassword, Required: true, Secret: true,
			HelpText: say("From @BotFather: digits, a colon, and about 35 more characters.", "由 @BotFather 提供：一串数字、一个冒号，再加约 35 个字符。").en},
		{Name: "chat_id", Label: say("Chat id", "会话 ID").en, InputType: protocol.InputText, Required: true, Placeholder: "123456789",
			HelpText: say("Your user id, after you have sent /start to the bot; or a group's id, which starts with a minus.", "你的用户 ID（需先向机器人发送 /start）；或以负号开头的群组 ID。").en},
		{Name: "owner_user_id", Label: say("Your user id (for a group)", "你的用户 ID（用于群组）").en, InputType: protocol.InputText,
			HelpText: say("Lets you give commands in the group, and approve in your direct chat with the bot. Without it, you approve in the console.",
				"填写后，你可以在群内使用命令，并在与机器人的私聊中审批。留空则在控制台审批。").en},
	},
}

var (
	malformedToken = say("That is not a bot token. Copy all of it from @BotFather: digits, a colon, and the characters after it.",
		"这不是机器人令牌。请从 @BotFather 完整复制：数字、冒号及其后的字符。")
	wrongToken = say("Telegram does not accept this bot token. Send /token to @BotFather to see the current one.",
		"Telegram 不接受此机器人令牌。请向 @BotFather 发送 /token 查看当前令牌。")
	webhookSet = say("This bot has a webhook, so another service takes its messages. Remove it with the Bot API's deleteWebhook, or make a new bot.",
		"此机器人已设置 webhook，消息会被其他服务接收。请用 Bot API 的 deleteWebhook 删除它，或新建一个机器人。")
	malformedChat = say("The chat id must be a number, such as 123456789 for you or -1001234567890 for a group.",
		"会话 ID 必须是数字，例如个人为 123456789，群组为 -1001234567890。")
	ownID       = say("That is the bot itself. Enter your own user id as the chat id.", "这是机器人自己。请填写你本人的用户 ID 作为会话 ID。")
	unknownName = say("A @name works only for a public group that the bot is in. Enter the chat's number.", "@名称 仅适用于机器人所在的公开群组。请填写数字形式的会话 ID。")
	notStarted  = say("The bot cannot write to this chat yet. Open the bot in Telegram and send /start, check the chat id, and try again.",
		"机器人还无法向此会话发送消息。请在 Telegram 中打开机器人并发送 /start，核对会话 ID 后重试。")
	notInGroup = say("The bot is not in this group, or may not write there. Add it to the group, check the chat id, and try again.",
		"机器人不在此群组中，或无权发言。请将它加入群组，核对会话 ID 后重试。")
	isChannel      = say("That is a channel. Bind a direct chat or a group.", "这是一个频道。请绑定私聊或群组。")
	malformedOwner = say("Your user id must be a positive number, such as 123456789.", "用户 ID 必须是正整数，例如 123456789。")
	ownerOfDirect  = say("A direct chat belongs to its own user. Leave the user id empty.", "私聊的所有者就是该用户本人。请将用户 ID 留空。")
	ownerAbsent    = say("The user with this id is not in the group.", "此 ID 对应的用户不在该群组中。")

	alreadyBound = say("This chat is already bound by another xAgent user. To move it to your account, enter the code that the bot has just sent there.",
		"此会话已被另一位 xAgent 用户绑定。如需转到你的账户，请输入机器人刚刚发送到该会话的验证码。")
	codeNotice = say("Someone wants to move this chat to another xAgent account. If that is you, enter this code there. Give it to nobody else.",
		"有人想把此会话转到另一个 xAgent 账户。如果是你本人，请在那里输入此验证码。请勿告诉他人。")
	codeLabel    = say("Code", "验证码")
	wrongCode    = say("That is not the code. Enter the one that the bot has just sent.", "验证码不正确。请输入机器人刚刚发送的验证码。")
	tooManyCodes = say("The code was wrong three times, so the chat stays bound to the other user.", "验证码连续三次错误，此会话仍绑定在原用户名下。")
)
