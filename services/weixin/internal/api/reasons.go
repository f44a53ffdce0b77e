package api

// reasons translates the pieces of statuses and failures. In a piece, %s stands for a number or a name.
var reasons = [][2]string{
	{"Cannot get a QR code from WeChat", "无法从微信获取二维码"},
	{"WeChat gave no QR code", "微信未返回二维码"},
	{"WeChat answered %s", "微信返回了 %s"},
	{"WeChat's answer is not the expected JSON", "微信的响应不是预期的 JSON"},
	{"WeChat no longer accepts this bot, as happens when the account is bound elsewhere",
		"微信不再接受此机器人，通常是因为该账号已在别处绑定"},
	{"scan a new QR code, or wait for the connector to try the bot again",
		"请重新扫码，或等待连接器再次尝试此机器人"},
	{"send the bot any message in WeChat", "请在微信中给机器人发送任意消息"},
	{"WeChat lets a bot write only after its user has", "用户先发消息后，微信才允许机器人发送"},
	{"the time that WeChat gives a bot to write after your last message is over",
		"距你上一条消息已超过微信允许机器人回复的时限"},
	{"WeChat takes no more messages from the bot for now", "微信暂时不再接收此机器人的消息"},
	{"the %s messages that WeChat allows a bot after each of yours are used up",
		"你每发一条消息，微信只允许机器人发送 %s 条，现已用完"},
	{"WeChat refused a message just as the user wrote again", "用户再次发消息的同时，微信拒绝了一条消息"},
	{"WeChat gave no valid key for the file", "微信未提供该文件的有效密钥"},
	{"WeChat gave no address for the file", "微信未提供该文件的地址"},
	{"WeChat gave no address for the upload", "微信未提供上传地址"},
	{"WeChat takes files of up to %s MiB", "微信只接受不超过 %s MiB 的文件"},
	{"WeChat's file server did not confirm the upload", "微信的文件服务器未确认上传"},
	{"WeChat's file server answered HTTP %s", "微信的文件服务器返回了 HTTP %s"},
	{"the file does not decrypt with the key that WeChat gave", "无法用微信提供的密钥解密该文件"},
}
