package notice

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var (
	commandTimedOut = Notice{"The command ran out of time.", "命令执行超时。"}
	commandKilled   = Notice{"The command was ended by the signal %s.", "命令被信号 %s 终止。"}
	commandFailed   = Notice{"The command failed with exit code %d.", "命令失败，退出码为 %d。"}
	fileMissing     = Notice{"A file of the result could not be fetched.", "未能获取结果中的某个文件。"}
)

// Setback says what went wrong in a call whose status is ok, or nothing if all went well.
func Setback(language string, s core.Setback) string {
	switch {
	case s.TimedOut:
		return commandTimedOut.In(language)
	case s.Signal != "":
		return commandKilled.In(language, Code(core.Clip(s.Signal, 40)))
	case s.ExitCode != 0:
		return commandFailed.In(language, s.ExitCode)
	case s.MissingFile:
		return fileMissing.In(language)
	}
	return ""
}

var toolFailed = Notice{"%s did not succeed: %s", "%s 未成功：%s"}

// chineseCauses explain an error code, since the reason that comes with it may be in English.
var chineseCauses = map[protocol.Code]string{
	core.CodeDenied:               "策略不允许此调用。",
	core.CodeRejected:             "此调用已被拒绝，未执行。",
	core.CodeApprovalExpired:      "24 小时内无人审批，此调用未执行。",
	protocol.CodeInvalidArguments: "参数有误。",
	protocol.CodeToolNotFound:     "没有这个工具。",
	protocol.CodeResourceNotFound: "找不到该资源。",
	protocol.CodeNotAuthenticated: "需要先在控制台的“我的连接”中登录。",
	protocol.CodeTargetChanged:    "审批之后目标已发生变化，此调用未执行。",
	protocol.CodeTimeout:          "调用超时。",
	protocol.CodeCanceled:         "调用已取消。",
	protocol.CodeBusy:             "连接器繁忙，请稍后再试。",
}

// CallFailed says that a call did not succeed, and why.
func CallFailed(language, toolID, code, reason string) string {
	why := Code(reason)
	if language == core.Chinese {
		why = chineseCauses[protocol.Code(code)] + why
	}
	return toolFailed.In(language, Code(toolID), why)
}
