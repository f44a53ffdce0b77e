ui.results.check_connection:
  en: Check the connection
  zh-CN: 检查连接

ui.results.cut_at_limit:
  en: Cut at the connector's limit
  zh-CN: 已按连接器的上限截断

ui.results.exit_code:
  en: Exit code %d
  zh-CN: 退出码 %d

ui.results.exit_code_help:
  en: The command ended with the exit code %d.
  zh-CN: 命令以退出码 %d 结束。

ui.results.file_expired:
  en: File expired
  zh-CN: 文件已过期

ui.results.file_missing:
  en: File missing
  zh-CN: 文件缺失

ui.results.file_missing_help:
  en: The server could not fetch a file of this result.
  zh-CN: 服务器未能取回此结果中的文件。

ui.results.more_not_shown:
  en: "%d more not shown"
  zh-CN: 另有 %d 行未显示

ui.results.outcome_unknown:
  en: It may or may not have run. Check before you try again.
  zh-CN: 它可能已执行，也可能未执行。重试前请先核实。

ui.results.part:
  en: Result %d of %d
  zh-CN: 第 %d 项结果，共 %d 项

ui.results.rows:
  en:
    one: "%d row"
    other: "%d rows"
  zh-CN: "%d 行"

ui.results.signal:
  en: Signal %s
  zh-CN: 信号 %s

ui.results.signal_help:
  en: The command was ended by the signal %s.
  zh-CN: 命令被信号 %s 终止。

ui.results.target_changed:
  en: Nothing was changed, because the target is no longer as it was. Ask again to see what the call would do now.
  zh-CN: 目标已与之前不同，因此未作任何改动。请重新发起，以查看此调用现在的效果。

ui.results.timed_out_help:
  en: The time ran out before it finished.
  zh-CN: 尚未完成就已超时。

ui.results.waits_for_approval_there:
  en: Waits for approval there
  zh-CN: 等待对方审批

ui.results.working:
  en: Working…
  zh-CN: 处理中…
