# What a session is told about its turn.

turn.answer_cut:
  en: (The answer was cut off at the model's length limit.)
  zh-CN: （回答达到模型的长度上限，已被截断。）

turn.broken_calls:
  en: The model kept asking for calls that could not be read, so I stopped. None of those ran.
  zh-CN: 模型连续给出无法解析的调用，已停止。这些调用均未执行。

turn.empty_answer:
  en: The model gave an empty answer. Please ask again.
  zh-CN: 模型返回了空回答，请再问一次。

turn.kept_failing:
  en: I gave up on this message, because a step kept failing on the server. An admin finds the reason in its log.
  zh-CN: 服务器上的某个步骤反复失败，已放弃这条消息。管理员可在服务器日志中查看原因。

turn.minutes:
  en: "%d min %d s"
  zh-CN: "%d 分 %d 秒"

turn.model_failed:
  en: "I could not answer, because the model failed: %s"
  zh-CN: 模型出错，无法回答：%s

turn.no_model:
  en: >-
    No model is set up yet, so I cannot answer. An admin can add one under Models in the console. `/tool NAME
    {json}` already works.
  zh-CN: 尚未配置模型，暂时无法回答。管理员可在控制台的“模型”页面添加。`/tool 名称 {json}` 现在即可使用。

turn.restored:
  en: >-
    The server was restored from a backup, so this request was stopped. Some or all of it may have been done after
    the backup was taken. Check before you ask again.
  zh-CN: 服务器已从备份恢复，此请求已停止。备份之后，其中的操作可能已部分或全部执行。再次请求前请先核实。

turn.restored_queue:
  en: >-
    The server was restored from a backup. The messages that were waiting will not be answered, because they may
    have been answered after the backup was taken. Check before you send them again.
  zh-CN: 服务器已从备份恢复。排队中的消息可能已在备份之后处理过，因此不再处理。再次发送前请先核实。

turn.retrying:
  en: "%s Trying again (attempt %d)."
  zh-CN: "%s即将重试（第 %d 次尝试）。"

turn.seconds:
  en: "%d s"
  zh-CN: "%d 秒"

turn.slow:
  en: The model is taking long. I keep waiting, and will write when it answers or fails. `/stop` ends the wait.
  zh-CN: 模型迟迟没有回答。我会继续等待，得到回答或确认失败后再通知你。发送 `/stop` 可停止等待。

turn.stopped:
  en: Stopped.
  zh-CN: 已停止。

turn.too_many_steps:
  en: I stopped after %d steps without finishing. Tell me to go on if you want more.
  zh-CN: 已执行 %d 步仍未完成，先暂停。如需继续请告诉我。

turn.waiting:
  en: Still waiting for the model (attempt %d, %s so far).
  zh-CN: 仍在等待模型（第 %d 次尝试，已等待 %s）。
