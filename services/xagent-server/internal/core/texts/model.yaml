model.bad_limits:
  en: the context has at least %d tokens, and the output no more than the context
  zh-CN: 上下文至少 %d 个 token，且输出上限不能超过上下文长度

model.bad_provider:
  en: the provider is openai or anthropic
  zh-CN: 提供方只能是 openai 或 anthropic

model.bad_replay:
  en: reasoning is replayed auto, always or never
  zh-CN: 回传推理内容只能是 auto、always 或 never

model.bad_url:
  en: the base URL must be an http or https address, such as https://api.example.com/v1
  zh-CN: 基础 URL 必须是 http 或 https 地址，例如 https://api.example.com/v1

model.key_needed_again:
  en: enter the API key again for the new address
  zh-CN: 地址已更改，请重新输入 API 密钥

model.name_missing:
  en: a model needs its name, as the API spells it
  zh-CN: 请填写模型名称，写法与 API 一致

model.not_found:
  en: there is no such model
  zh-CN: 没有这个模型

model.test_broken_call:
  en: The model made a call that could not be read.
  zh-CN: 模型给出了无法解析的调用。

model.test_called:
  en: The model called the tool %s.
  zh-CN: 模型调用了工具 %s。

model.test_empty:
  en: The model gave an empty answer.
  zh-CN: 模型返回了空回答。

model.test_unanswered:
  en: The model did not answer within a minute.
  zh-CN: 模型在一分钟内没有回答。

model.too_many:
  en: the server already has %d models
  zh-CN: 服务器已有 %d 个模型

model.url_has_user:
  en: the base URL may not hold a user name or password; put the key in its own field
  zh-CN: 基础 URL 不能含有用户名或密码，请将密钥填入专用字段
