# Why a call failed. These are stored as finished English.

call.ambiguous_label:
  en: "several resources have the label %q; name the one you mean by its key: %s"
  zh-CN: 有多个资源的名称都是 %q；请用标识指明其中一个：%s

call.ambiguous_resource:
  en: several connectors have a resource %.80q, so the call cannot tell which one is meant
  zh-CN: 多个连接器都有资源 %.80q，无法确定此调用指的是哪一个

call.ambiguous_tool:
  en: "connectors of several kinds declare this tool; call one of these: %s"
  zh-CN: 有多种连接器声明了此工具；请调用以下之一：%s

call.approval_expired:
  en: nobody decided within 24 hours, so this call did not run
  zh-CN: 24 小时内无人处理，此调用未执行

call.arguments_broken:
  en: >-
    The arguments were cut off or are not one JSON object, so this call did not run. Make it again with complete
    arguments.
  zh-CN: 参数被截断或不是一个 JSON 对象，因此此调用未执行。

call.arguments_not_object:
  en: the arguments must be one JSON object, with each name once
  zh-CN: 参数必须是一个 JSON 对象，且每个名称只能出现一次

call.arguments_too_deep:
  en: the arguments are nested more than %d levels deep
  zh-CN: 参数的嵌套超过 %d 层

call.arguments_too_large:
  en: the arguments are larger than %d MiB; pass a file instead
  zh-CN: 参数超过了 %d MiB；请改用文件传递

call.canceled:
  en: the call was canceled before it ran
  zh-CN: 此调用在执行前已被取消

call.canceled_by_restore:
  en: the call was canceled by a restore of the server
  zh-CN: 服务器从备份恢复时，此调用已被取消

call.connector_offline:
  en: the connector is offline, so the call did not run
  zh-CN: 连接器已离线，此调用未执行

call.contact_lost:
  en: contact with the connector was lost, so the call may or may not have taken effect; check before repeating it
  zh-CN: 与连接器的联系中断，调用可能已生效，也可能未生效；重试前请先核实

call.cut_off:
  en: >-
    Your answer was cut off by the token limit, so this call did not run. Make fewer calls at once, or use shorter
    arguments.
  zh-CN: 模型的回答因 token 上限被截断，因此此调用未执行。

call.denied:
  en: policy denies this call
  zh-CN: 策略禁止此调用

call.describe_too_slow:
  en: the connector took too long, so the call did not run
  zh-CN: 连接器响应过慢，调用未执行

call.description_unreadable:
  en: the connector's description of the call cannot be read
  zh-CN: 无法读取连接器对此调用的描述

call.did_not_run:
  en: "the call did not run: %v"
  zh-CN: 调用未执行：%v

call.earlier_failed:
  en: the call did not run, because an earlier call of the same answer on this resource did not succeed
  zh-CN: 此调用未执行，因为同一回答中针对该资源的前序调用未成功

call.holds_placeholder:
  en: >-
    the arguments hold the placeholder of a value that was not kept; write the value, or ask the user for it again
  zh-CN: 参数中含有未保留内容的占位符；请写入实际的值，或请用户重新提供

call.idempotency_key_reused:
  en: this idempotency key was already used for a different call
  zh-CN: 此幂等键已用于另一个调用

call.may_be_undone:
  en: if it has taken effect, %s with the undo_id %s may undo it
  zh-CN: 如果已生效，可尝试用 %s 并传入 undo_id %s 来撤销

call.needs_connection:
  en: "%s needs a connection to %s; add one in My connections"
  zh-CN: "%s 需要连接到 %s；请在“我的连接”中添加"

call.no_resource_bound:
  en: no resource is bound; log in to one in My connections, or name it in resource_key
  zh-CN: 尚未绑定资源；请在“我的连接”中登录一个资源，或在 resource_key 中指定

call.no_undo:
  en: this call cannot be undone
  zh-CN: 此调用无法撤销

call.not_a_string:
  en: "%s must be a string"
  zh-CN: "%s 必须是字符串"

call.not_a_text_file:
  en: this is not a text file
  zh-CN: 这不是文本文件

call.not_found:
  en: there is no such call
  zh-CN: 没有这个调用

call.policy_changed:
  en: policy changed before the call could run, and no longer permits it
  zh-CN: 策略在调用执行前已变更，不再允许此调用

call.preview_incomplete:
  en: A part of this preview is left out, because it was too large or could not be read.
  zh-CN: 此预览的一部分因过大或无法读取而被省略。

call.rejected:
  en: a person rejected this call, so it did not run
  zh-CN: 此调用已被人工拒绝，未执行

call.resource_needed:
  en: "name one of these in resource_key: %s"
  zh-CN: 请在 resource_key 中指定以下之一：%s

call.resource_not_bound:
  en: "there is no login to a resource %.80q; the bound ones are: %s"
  zh-CN: 尚未登录资源 %.80q；已绑定的资源有：%s

call.skill_files:
  en: "this Skill has these files: %s"
  zh-CN: 此 Skill 包含这些文件：%s

call.too_many_in_answer:
  en: "this call did not run: one answer may hold at most 64 calls"
  zh-CN: 此调用未执行：一次回答最多包含 64 个调用

call.too_many_in_flight:
  en: too many of your calls are under way, so this one did not run; try again when some have ended
  zh-CN: 你正在进行的调用过多，此调用未执行；请等部分调用结束后再试

call.too_many_pending:
  en: "%d of your calls already wait for approval"
  zh-CN: 你已有 %d 个调用在等待审批

call.too_slow:
  en: the call took too long
  zh-CN: 调用耗时过长

call.tool_not_offered:
  en: There is no tool named %q, so nothing ran. Use one of the tools on offer.
  zh-CN: 没有名为 %q 的工具，因此未执行任何操作。

call.trial_failed:
  en: "The call will probably fail: %s"
  zh-CN: 此调用很可能会失败：%s

call.unknown_after_restore:
  en: >-
    the server was restored from a backup that was taken before this call ended, so it may or may not have taken
    effect; check before repeating it
  zh-CN: 服务器已从此调用结束之前的备份恢复，因此它可能已生效，也可能未生效；重试前请先核实

call.unknown_file:
  en: there is no file %.80q here, or it has expired
  zh-CN: 这里没有文件 %.80q，或者它已过期

call.unknown_skill:
  en: there is no Skill %.80q
  zh-CN: 没有名为 %.80q 的 Skill

call.unknown_tool:
  en: there is no tool %.80q
  zh-CN: 没有工具 %.80q
