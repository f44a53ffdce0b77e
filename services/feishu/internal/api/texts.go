package api

import (
	"maps"

	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	label       = "Feishu"
	description = "Chat with your agent in Feishu (mainland China), directly and in groups."

	qrTitle       = "Scan with Feishu"
	qrDescription = "Creates the app xAgent Assistant in your company, with you as its owner."
	stepScan      = "Scan the QR code with Feishu, and agree to create the app."
	stepWrite     = "Write to the new bot, or add it to a group and @ it."

	appTitle       = "Use an existing app"
	appDescription = "For companies that do not let members create apps."
	stepScopes     = "In Feishu's developer console, give the app a bot and these scopes: im:message.p2p_msg:readonly, im:message.group_at_msg:readonly, " +
		"im:message:send_as_bot, im:message:readonly, im:resource, im:chat:read, cardkit:card:write. Publish a version."
	stepEnter  = "Enter its App ID and App Secret here. You are then shown a code, and the connector opens a long connection."
	stepEvents = "Have the app receive the event im.message.receive_v1 and the callback card.action.trigger by long connection, and publish again."
	stepPair   = "Send the code to the bot in a direct chat. That makes you the owner."
	idLabel    = "App ID"
	idHelp     = "Under Credentials & Basic Info. It starts with cli_."
	keyLabel   = "App Secret"

	scanIt      = "Scan this code with Feishu."
	sendCode    = "Send this code to the bot in a direct chat in Feishu."
	larkTenant  = "This account is on Lark. The connector works only with Feishu in mainland China."
	denied      = "Creating the app was refused in Feishu. If your company forbids it, use an existing app."
	malformedID = "That is not an App ID. It starts with cli_."
	wrongSecret = "Feishu does not accept this App ID and App Secret. Copy both again; those of a Lark app do not work."
)

var (
	qrFlow  = protocol.AuthFlow{ID: "feishu_qr_login", Type: protocol.FlowQR, Title: qrTitle, Description: qrDescription, Steps: []string{stepScan, stepWrite}}
	appFlow = protocol.AuthFlow{ID: "feishu_app_binding", Type: protocol.FlowForm, Title: appTitle, Description: appDescription,
		Steps: []string{stepScopes, stepEnter, stepEvents, stepPair},
		Fields: []protocol.Field{
			{Name: "app_id", Label: idLabel, InputType: protocol.InputText, Required: true, HelpText: idHelp},
			{Name: "app_secret", Label: keyLabel, InputType: protocol.InputPassword, Required: true, Secret: true},
		}}
)

func chinese() map[string]string {
	all := im.Translations(label, "飞书")
	maps.Copy(all, map[string]string{
		label:          "飞书",
		description:    "在飞书（中国大陆）的私聊和群聊中与你的智能体对话。",
		qrTitle:        "飞书扫码",
		qrDescription:  "在你的企业中创建应用 xAgent Assistant，你即为其所有者。",
		stepScan:       "用飞书扫描二维码，并同意创建应用。",
		stepWrite:      "给新建的机器人发消息，或将它加入群聊后 @ 它。",
		appTitle:       "使用已有应用",
		appDescription: "适用于不允许成员自行创建应用的企业。",
		stepScopes: "在飞书开发者后台为应用添加机器人能力，并开通以下权限：im:message.p2p_msg:readonly、im:message.group_at_msg:readonly、" +
			"im:message:send_as_bot、im:message:readonly、im:resource、im:chat:read、cardkit:card:write，然后发布版本。",
		stepEnter:   "在此填写 App ID 和 App Secret。随后会显示配对码，连接器同时建立长连接。",
		stepEvents:  "将应用设为通过长连接接收事件 im.message.receive_v1 和回调 card.action.trigger，并再次发布。",
		stepPair:    "在私聊中把配对码发给机器人，你即成为所有者。",
		idLabel:     "App ID",
		idHelp:      "见“凭证与基础信息”，以 cli_ 开头。",
		keyLabel:    "App Secret",
		scanIt:      "请用飞书扫描二维码。",
		sendCode:    "请在飞书私聊中把此配对码发给机器人。",
		larkTenant:  "此账号属于 Lark。本连接器仅支持中国大陆的飞书。",
		denied:      "已在飞书中拒绝创建应用。如果企业禁止创建应用，请使用已有应用。",
		malformedID: "这不是 App ID。App ID 以 cli_ 开头。",
		wrongSecret: "飞书不接受此 App ID 和 App Secret。请重新复制；Lark 应用的凭证不可用。",
	})
	for _, pair := range reasons {
		all[pair[0]] = pair[1]
	}
	return all
}
