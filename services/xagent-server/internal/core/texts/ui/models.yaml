ui.models.advanced:
  en: Advanced
  zh-CN: 高级设置

ui.models.always:
  en: Always
  zh-CN: 总是

ui.models.answered_in:
  en: It answered in %s.
  zh-CN: 模型已回答，用时 %s。

ui.models.api:
  en: API
  zh-CN: API

ui.models.automatically:
  en: Automatically
  zh-CN: 自动

ui.models.base_url:
  en: Base URL
  zh-CN: 基础 URL

ui.models.confirm_delete:
  en: Delete %s?
  zh-CN: 删除 %s？

ui.models.context_help:
  en: In tokens. Long sessions are compacted to fit.
  zh-CN: 单位为 token，过长的会话会被压缩。

ui.models.context_size:
  en: Context size
  zh-CN: 上下文长度

ui.models.delete_help:
  en: Its API key is erased. Sessions stay as they are.
  zh-CN: 其 API 密钥将被清除，会话不受影响。

ui.models.delete_in_use:
  en: It is in use. Every conversation will go to %s instead.
  zh-CN: 该模型正在使用中。删除后，所有对话将改由 %s 处理。

ui.models.delete_only:
  en: It is the only model. The agent cannot answer until you add another.
  zh-CN: 这是唯一的模型。添加新模型之前，智能体将无法回答。

ui.models.empty_help:
  en: Add a model below, and the agent can answer questions. /tool, the tool forms and MCP work without one.
  zh-CN: 在下方添加模型后，智能体即可回答问题。/tool、工具表单和 MCP 无需模型也能使用。

ui.models.in_use:
  en: In use
  zh-CN: 使用中

ui.models.intro:
  en: The model plans and answers. It sees messages and tool results, and never a credential.
  zh-CN: 模型负责规划和回答。它能看到消息和工具结果，但看不到任何凭据。

ui.models.key_help:
  en: It is stored sealed, and never shown again.
  zh-CN: 密钥会加密保存，且不再显示。

ui.models.last_deleted:
  en: The last model was deleted. The agent cannot answer until you add another.
  zh-CN: 最后一个模型已删除。添加新模型之前，智能体无法回答。

ui.models.model_name:
  en: Model name
  zh-CN: 模型名称

ui.models.name_help:
  en: As the API spells it.
  zh-CN: 与 API 中的写法一致。

ui.models.never:
  en: Never
  zh-CN: 从不

ui.models.openai_compatible:
  en: OpenAI-compatible
  zh-CN: OpenAI 兼容

ui.models.output_help:
  en: In tokens. Leave it empty for the default.
  zh-CN: 单位为 token，留空则使用默认值。

ui.models.output_limit:
  en: Output limit
  zh-CN: 输出上限

ui.models.provider_help:
  en: DeepSeek, Qwen, Ollama, vLLM and most others are OpenAI-compatible.
  zh-CN: DeepSeek、通义千问、Ollama、vLLM 等大多兼容 OpenAI。

ui.models.remove_key_help:
  en: For a server that needs no key.
  zh-CN: 适用于不需要密钥的服务。

ui.models.remove_stored_key:
  en: Remove the stored key
  zh-CN: 清除已保存的密钥

ui.models.send_reasoning_back:
  en: Send reasoning back
  zh-CN: 回传推理内容

ui.models.test_failed:
  en: The test failed.
  zh-CN: 测试失败。

ui.models.url_help:
  en: Leave it empty for OpenAI or Anthropic themselves.
  zh-CN: 使用 OpenAI 或 Anthropic 官方服务时请留空。

ui.models.use:
  en: Use
  zh-CN: 使用

ui.models.used_one_deleted:
  en: The model in use was deleted. Every conversation goes to %s instead.
  zh-CN: 正在使用的模型已删除，所有对话改由 %s 处理。

ui.models.vision:
  en: Vision
  zh-CN: 视觉

ui.models.vision_help:
  en: The model can read images and browser screenshots.
  zh-CN: 该模型可以识别图片和浏览器截图。
