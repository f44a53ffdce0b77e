package im

import (
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/phrase"
)

// Translations returns the Simplified Chinese of the layer's own texts, for a connector's Info.Translations["zh-CN"].
// A reason is translated piece by piece, split at ": " and "; ", and %s stands for a number or a name.
func Translations(label, chineseLabel string) map[string]string {
	spec := sendSpec("", label)
	all := map[string]string{
		spec.Title:       fmt.Sprintf("发送%s消息", chineseLabel),
		spec.Description: fmt.Sprintf("向用户绑定的%s会话发送文本、文件或两者。回复当前会话不需要此工具。", chineseLabel),
	}
	for english, chinese := range aboutThePlatform {
		all[fmt.Sprintf(english, label)] = fmt.Sprintf(chinese, chineseLabel)
	}
	for _, pair := range sharedTexts {
		all[pair[0]] = pair[1]
	}
	return all
}

// aboutThePlatform has the texts whose %s is the platform's name.
var aboutThePlatform = map[string]string{
	"cannot receive from %s":                          "无法从%s接收消息",
	"cannot send to %s":                               "无法向%s发送消息",
	"cannot send to %s for now":                       "暂时无法向%s发送消息",
	"The login cannot go on while %s is out of reach": "目前无法连接%s，登录不能继续",
}

var sharedTexts = [][2]string{
	{"The message, in Markdown. A long one is split.", "消息内容，使用 Markdown。过长的消息会被拆分。"},
	{"A file to send after the text.", "在文本之后发送的文件。"},

	{"login needed", "需要重新登录"},
	{"replies are held", "回复已暂存"},
	{"the connector keeps trying", "连接器会持续重试"},
	{"try again later", "请稍后重试"},
	{checkNetwork, "如果一直如此，请管理员检查连接器的网络和设置"},
	{"this chat was bound again by another login", "此会话已被另一次登录重新绑定"},
	{"log in again to take it back", "如需取回，请重新登录"},
	{"the login has not started", "此登录尚未启动"},
	{"if this lasts, an admin should read the connector's log", "如果一直如此，请管理员查看连接器的日志"},
	{"the login is starting or ending", "此登录正在启动或结束"},
	{"the login has ended", "此登录已结束"},
	{"the inbox is full, so no more messages are taken until the server has fetched those that wait",
		"收件箱已满，服务器取走积压的消息之前不再接收新消息"},
	{"an admin should check that the server runs, and has this connector enabled",
		"请管理员确认服务器正在运行，且已启用此连接器"},
	{"cannot store messages", "无法保存消息"},
	{"no answer in time", "未及时收到响应"},
	{"the connector failed; its log has the reason", "连接器出错，原因见其日志"},

	{"the message has no text and no file", "消息既没有文本，也没有文件"},
	{tooMuch, "一条消息最多包含 1 MiB 文本、50 个文件和 20 个操作"},
	{"an action needs a label and a text", "操作必须包含标签和文本"},
	{"this message_id was already used for other content", "此 message_id 已用于其他内容"},
	{"only a part of the message was sent", "消息只发出了一部分"},
	{"the platform takes no more messages for %s", "平台在 %s 内不再接收消息"},
	{"this connection is bound to a group, and has no direct chat with an owner",
		"此连接绑定的是群组，没有与所有者的私聊"},
	{"this connection has no such conversation; someone must write there first",
		"此连接中没有该会话；需要有人先在那里发消息"},
	{"the file %s was not sent", "文件 %s 未发送"},
	{"the file is too big", "文件过大"},
	{"the limit is %s bytes (max_file_bytes)", "上限为 %s 字节（max_file_bytes）"},
	{"this connector sends no files", "此连接器不能发送文件"},
	{"this connector takes no files", "此连接器不能接收文件"},

	{"timed out", "已超时"},
	{"connection refused", "连接被拒绝"},
	{"connection reset by peer", "连接被对方重置"},
	{"the connection was closed", "连接已关闭"},
	{"the host name was not found", "找不到该主机名"},
	{"the host name could not be resolved", "无法解析该主机名"},
	{"no space left on device", "磁盘空间不足"},
}

// inChinese translates the pieces of a reason that the Card has a translation of.
func (e *Engine) inChinese(reason string) string { return phrase.Translate(e.Chinese, nil, reason) }
