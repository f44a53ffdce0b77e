package api

import (
	"maps"

	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	label       = "WeChat"
	description = "Chat with your agent in WeChat."

	flowTitle       = "Scan with WeChat"
	flowDescription = "Adds a bot to your WeChat that talks only to you. It replaces any bot that you have bound elsewhere."
	stepScan        = "Scan the QR code with WeChat, and confirm on your phone."
	stepWrite       = "Send the bot any message. WeChat lets it write only after you have."

	scanIt          = "Scan this code with WeChat."
	scanAfterExpiry = "That code expired. Scan this new one."
	scanAfterBlock  = "The number was wrong too often. Scan this new code."
	confirmIt       = "Scanned. Confirm on your phone."
	enterCode       = "Enter the number that your phone shows."
	wrongCode       = "That number was wrong. Enter the one that your phone shows."
	notDigits       = "Enter only the digits that your phone shows."
	codeLabel       = "Verification code"
	incomplete      = "WeChat confirmed the scan, but gave no usable login. Try again."
)

var qrFlow = protocol.AuthFlow{ID: "wechat_qr_login", Type: protocol.FlowQR, Title: flowTitle, Description: flowDescription, Steps: []string{stepScan, stepWrite}}

func chinese() map[string]string {
	all := im.Translations(label, "微信")
	maps.Copy(all, map[string]string{
		label:           "微信",
		description:     "在微信中与你的智能体对话。",
		flowTitle:       "微信扫码",
		flowDescription: "在你的微信中添加一个只与你对话的机器人。它会取代你在别处绑定的机器人。",
		stepScan:        "用微信扫描二维码，并在手机上确认。",
		stepWrite:       "向机器人发送任意消息。你先发送后，微信才允许它给你发消息。",
		scanIt:          "请用微信扫描二维码。",
		scanAfterExpiry: "二维码已过期，请扫描新的二维码。",
		scanAfterBlock:  "数字输错次数过多，请扫描新的二维码。",
		confirmIt:       "已扫码，请在手机上确认。",
		enterCode:       "请输入手机上显示的数字。",
		wrongCode:       "数字不正确，请输入手机上显示的数字。",
		notDigits:       "请只输入手机上显示的数字。",
		codeLabel:       "验证码",
		incomplete:      "微信已确认扫码，但未返回可用的登录信息，请重试。",
	})
	for _, pair := range reasons {
		all[pair[0]] = pair[1]
	}
	return all
}
