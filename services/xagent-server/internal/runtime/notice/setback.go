package notice

import "github.com/xagent-fleet/xagent/services/xagent-server/internal/core"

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
