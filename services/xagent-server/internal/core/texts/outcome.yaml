# What a chat is told about a call.

outcome.approval_expired:
  en: Nobody decided within 24 hours, so this call did not run.
  zh-CN: 24 小时内无人审批，此调用未执行。

outcome.busy:
  en: The connector is busy. Try again later.
  zh-CN: 连接器繁忙，请稍后再试。

outcome.canceled:
  en: The call was canceled.
  zh-CN: 调用已取消。

outcome.changed_by_earlier:
  en: "%s did not run, because its target is no longer what was approved. An earlier call of the same answer may have changed it. To run now, it needs a new approval."
  zh-CN: "%s 未执行，因为其目标已与批准时不同，可能是同一回答中的前序调用改动了它。如需执行，须重新审批。"

outcome.command_failed:
  en: The command failed with exit code %d.
  zh-CN: 命令失败，退出码为 %d。

outcome.command_killed:
  en: The command was ended by the signal %s.
  zh-CN: 命令被信号 %s 终止。

outcome.command_timed_out:
  en: The command ran out of time.
  zh-CN: 命令执行超时。

outcome.denied:
  en: Policy does not allow this call.
  zh-CN: 策略不允许此调用。

outcome.earlier_failed:
  en: An earlier call on %s failed or was not approved, so the later changes there were not run, and any approvals for them are withdrawn.
  zh-CN: 针对 %s 的前序调用失败或未获批准，因此其后对它的更改均未执行，相关审批已撤回。

outcome.failed:
  en: "%s did not succeed: %s"
  zh-CN: "%s 未成功：%s"

outcome.file_missing:
  en: A file of the result could not be fetched.
  zh-CN: 未能获取结果中的某个文件。

outcome.invalid_arguments:
  en: The arguments are wrong.
  zh-CN: 参数有误。

outcome.not_authenticated:
  en: First log in, under My connections in the console.
  zh-CN: 需要先在控制台的“我的连接”中登录。

outcome.how_to_undo:
  en: "To undo this change, send:"
  zh-CN: 如需撤销此改动，请发送：

outcome.how_to_undo_numbered:
  en: "To undo change %d, on %s, send:"
  zh-CN: 如需撤销第 %d 项改动（%s），请发送：

outcome.numbered_undo_button:
  en: "Undo change %d: %s"
  zh-CN: 撤销第 %d 项改动：%s

outcome.offline:
  en: "%s did not run, because its connector is offline."
  zh-CN: "%s 未执行：其连接器已离线。"

outcome.rejected:
  en: This call was rejected, and did not run.
  zh-CN: 此调用已被拒绝，未执行。

outcome.resource_not_found:
  en: The resource was not found.
  zh-CN: 找不到该资源。

outcome.target_changed:
  en: The target has changed, so this call did not run.
  zh-CN: 目标已发生变化，此调用未执行。

outcome.timeout:
  en: The call timed out.
  zh-CN: 调用超时。

outcome.tool_not_found:
  en: There is no such tool.
  zh-CN: 没有这个工具。

outcome.undo_button:
  en: Undo
  zh-CN: 撤销

outcome.unknown:
  en: >-
    The outcome of %s is unknown (outcome_unknown): it may or may not have taken effect. Check before repeating it.
  zh-CN: "%s 的结果未知（outcome_unknown）：可能已生效，也可能未生效。重试前请先核实。"
