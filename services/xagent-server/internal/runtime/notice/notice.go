// Package notice is what the server itself says in a session or a chat, as Markdown in the user's language.
package notice

import (
	"fmt"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Notice is one message in both languages, with the verbs of fmt.
type Notice struct{ english, chinese string }

// In formats the notice. A language other than Chinese gets English.
func (n Notice) In(language string, args ...any) string {
	if language == core.Chinese {
		return fmt.Sprintf(n.chinese, args...)
	}
	return fmt.Sprintf(n.english, args...)
}

// Notices of commands.
var (
	Help = Notice{
		"Write what you need, and I will use your connections to do it. Commands:\n\n" +
			"- `/new` starts afresh\n- `/stop` stops the running turn\n- `/status` shows the model, the connections and what is waiting\n" +
			"- `/tool NAME {json}` runs a tool yourself\n- `@{approval:ID} approve` or `reject` decides an approval",
		"请直接说明需求，我会通过你的连接来完成。可用命令：\n\n" +
			"- `/new` 重新开始\n- `/stop` 停止当前回合\n- `/status` 查看模型、连接和等待中的事项\n" +
			"- `/tool 名称 {json}` 直接运行工具\n- `@{approval:ID} 同意` 或 `不同意` 处理审批"}
	Fresh       = Notice{"Starting afresh: I no longer see the earlier messages.", "已重新开始：我不再参考之前的消息。"}
	Stopped     = Notice{"Stopped.", "已停止。"}
	NotRunning  = Notice{"Nothing is running.", "当前没有正在运行的任务。"}
	OwnerOnly   = Notice{"Only the owner of this connection can give commands or decide approvals.", "只有此连接的所有者才能使用命令或处理审批。"}
	ToolUsage   = Notice{"Use `/tool NAME {json}`, with the arguments as one JSON object. Your tools: %s", "用法：`/tool 名称 {json}`，参数为一个 JSON 对象。可用工具：%s"}
	ResultCut   = Notice{"The console shows the whole result.", "完整结果请在控制台查看。"}
	None        = Notice{"none", "无"}
	Status      = Notice{"- Model: %s\n- This session: %s, with %d messages waiting\n- Connections: %s", "- 模型：%s\n- 本会话：%s，%d 条消息排队中\n- 连接：%s"}
	StatusIdle  = Notice{"idle", "空闲"}
	StatusBusy  = Notice{"working", "处理中"}
	StatusAsked = Notice{"waiting for the approval %s", "等待审批 %s"}
)

// Notices of turns that could not finish, or of calls that went wrong.
var (
	NoModel = Notice{"No model is set up yet, so I cannot answer. An admin can add one under Models in the console. `/tool NAME {json}` already works.",
		"尚未配置模型，暂时无法回答。管理员可在控制台的“模型”页面添加。`/tool 名称 {json}` 现在即可使用。"}
	ModelFailed    = Notice{"I could not answer, because the model failed: %s", "模型出错，无法回答：%s"}
	EmptyAnswer    = Notice{"The model gave an empty answer. Please ask again.", "模型返回了空回答，请再问一次。"}
	AnswerCut      = Notice{"(The answer was cut off at the model's length limit.)", "（回答达到模型的长度上限，已被截断。）"}
	TooManySteps   = Notice{"I stopped after %d steps without finishing. Tell me to go on if you want more.", "已执行 %d 步仍未完成，先暂停。如需继续请告诉我。"}
	BrokenCalls    = Notice{"The model kept asking for calls that could not be read, so I stopped. None of those ran.", "模型连续给出无法解析的调用，已停止。这些调用均未执行。"}
	Offline        = Notice{"%s did not run, because its connector is offline.", "%s 未执行：其连接器已离线。"}
	OutcomeUnknown = Notice{"The outcome of %s is unknown (outcome_unknown): it may or may not have taken effect. Check before repeating it.",
		"%s 的结果未知（outcome_unknown）：可能已生效，也可能未生效。重试前请先核实。"}
	KeptFailing = Notice{"I gave up on this message, because a step kept failing on the server. An admin finds the reason in its log.",
		"服务器上的某个步骤反复失败，已放弃这条消息。管理员可在服务器日志中查看原因。"}
	FileNotSent     = Notice{"(The file %s could not be sent here. The console has it, unless it has expired.)", "（文件 %s 无法发送到此处。若未过期，可在控制台下载。）"}
	FileNotReceived = Notice{"(The file %q did not arrive: %v.)", "（文件 %q 未能接收：%v。）"}
)

// Notices of approvals.
var (
	Approved    = Notice{"Approved: %s", "已同意：%s"}
	Rejected    = Notice{"Rejected: %s", "已拒绝：%s"}
	undecided   = Notice{"Nothing was decided: %s.", "未作处理：%s。"}
	unclear     = Notice{"Nothing was decided. Send %s or %s.", "未作处理。请发送 %s 或 %s。"}
	Behind      = Notice{"Your message waits behind an approval. Decide that first, or send `/stop`.", "你的消息排在一项审批之后。请先处理该审批，或发送 `/stop`。"}
	AskedOwner  = Notice{"This needs an approval. It has been asked for privately.", "此操作需要审批，已私下发起。"}
	approvalAsk = Notice{"**Approval needed** for %s", "**需要审批**：%s"}
	onResource  = Notice{" on %s", "，资源 %s"}
	askedIn     = Notice{"Asked in the group %s.", "来自群聊 %s。"}
	howToDecide = Notice{"Reply with one of these:", "请回复以下其中一条："}
	tooLong     = Notice{"The arguments are too long for a chat. Read them and decide in the console, under Approvals.", "参数过长，无法在聊天中显示。请在控制台的“审批”页面查看并处理。"}
	needsAdmin  = Notice{"An admin must approve it.", "须由管理员批准。"}
	needsSecond = Notice{"A second person must approve it.", "须由另一位用户批准。"}
	approve     = Notice{"approve", "同意"}
	reject      = Notice{"reject", "不同意"}
	yesButton   = Notice{"Approve", "同意"}
	noButton    = Notice{"Reject", "不同意"}
	grantButton = Notice{"Allow for this session", "本会话内允许"}
)

var refusals = map[string]string{
	"there is no such approval":                                "没有这项审批",
	"this approval is already approved":                        "该审批已被同意",
	"this approval is already rejected":                        "该审批已被拒绝",
	"this approval is already expired":                         "该审批已过期",
	"this approval is already canceled":                        "该审批已取消",
	"an admin must approve this call":                          "此调用须由管理员批准",
	"a second person must approve this call":                   "此调用须由另一位用户批准",
	"this call can be approved only once, not for the session": "此调用只能单次批准，不能在会话内持续允许",
}

// Refusal says why a decision did not count.
func Refusal(language string, err error) string {
	if chinese := refusals[err.Error()]; language == core.Chinese && chinese != "" {
		return undecided.In(language, chinese)
	}
	return undecided.In(language, err)
}
