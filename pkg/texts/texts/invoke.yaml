invoke.no_channel:
  en: the connector does not know this channel
  zh-CN: 连接器不认识此通道
invoke.no_tool:
  en: this connector has no tool %.80q
  zh-CN: 此连接器没有工具 %.80q
invoke.name_resource:
  en: "name one of these in resource_key: %s"
  zh-CN: 请在 resource_key 中指定以下之一：%s
invoke.resource_not_bound:
  en: "there is no login to a resource %.80q; the bound ones are: %s"
  zh-CN: 尚未登录资源 %.80q；已绑定的资源有：%s
invoke.arguments_not_object:
  en: the arguments must be one JSON object, with each name once
  zh-CN: 参数必须是一个 JSON 对象，且每个名称只能出现一次
invoke.arguments_unfit:
  en: "the arguments do not fit the tool: %v"
  zh-CN: 参数不符合工具的要求：%v
invoke.target_changed:
  en: the target changed after this call was approved, so nothing was done; look again and ask anew
  zh-CN: 此调用获批后目标已改变，因此未执行任何操作；请重新查看后再次请求
invoke.not_recorded:
  en: the connector cannot record the call, so it did not run; its disk may be full
  zh-CN: 连接器无法记录此调用，因此未执行；它的磁盘可能已满
invoke.record_unreadable:
  en: the connector cannot read its record of calls
  zh-CN: 连接器无法读取它的调用记录
invoke.stopped_midway:
  en: the connector stopped while this call was running, so it may or may not have taken effect
  zh-CN: 连接器在调用执行期间停止，因此调用可能已生效，也可能未生效
invoke.result_too_large:
  en: the tool ran, but its result of %d bytes is too large to send
  zh-CN: 工具已执行，但其 %d 字节的结果过大，无法发送
invoke.interrupted:
  en: the call was interrupted, and may or may not have taken effect
  zh-CN: 调用被中断，可能已生效，也可能未生效
invoke.timed_out:
  en: the call took too long
  zh-CN: 调用耗时过长
invoke.canceled:
  en: the call was canceled
  zh-CN: 调用已取消
invoke.canceled_early:
  en: the call was canceled before it ran
  zh-CN: 调用在执行前已被取消
invoke.still_ending:
  en: the call was canceled, and has not yet ended
  zh-CN: 调用已取消，但尚未结束
invoke.failed_inside:
  en: "%s failed inside the connector; its log has the reason"
  zh-CN: "%s 在连接器内部失败；原因见它的日志"

invoke.no_undo:
  en: >-
    you have no change with that undo_id on this resource. It was never made, is undone already, is more than
    7 days old, or was made before you logged out
  zh-CN: 你在此资源上没有该 undo_id 对应的变更。它可能从未生效、已被撤销、已超过 7 天，或发生在你退出登录之前
