# Why a request to a model failed.

planner.bad_key:
  en: The model's API key has a line break or another character that no key has. Paste it again.
  zh-CN: 模型的 API 密钥含有换行或其他不应出现的字符，请重新粘贴。

planner.bad_provider:
  en: The model's provider must be openai or anthropic.
  zh-CN: 模型的提供方只能是 openai 或 anthropic。

planner.bad_url:
  en: The model's base URL is not an http or https URL, or it holds a user name or password.
  zh-CN: 模型的基础 URL 不是 http 或 https 地址，或其中含有用户名或密码。

planner.cut_off:
  en: The model's answer broke off before its end.
  zh-CN: 模型的回答在结束前中断。

planner.declined:
  en: The model declined to answer, or its provider's content filter stopped it.
  zh-CN: 模型拒绝回答，或回答被提供方的内容过滤拦截。

planner.denied:
  en: The model API denied access. Check what the API key may use.
  zh-CN: 模型 API 拒绝访问，请检查该 API 密钥的权限。

planner.dropped_input:
  en: >-
    The model's server read only %d tokens of the request, and dropped the rest. Give it a larger context
    (OLLAMA_CONTEXT_LENGTH for Ollama), and enter that number as the model's Context size.
  zh-CN: 模型服务只读取了请求中的 %d 个 token，其余内容被丢弃。请调大其上下文（Ollama 的设置为 OLLAMA_CONTEXT_LENGTH），并将该数值填入模型的“上下文长度”。

planner.garbled:
  en: The model API sent an event that cannot be read.
  zh-CN: 模型 API 发来了无法解析的事件。

planner.key_refused:
  en: The model API refused the API key. Check the key.
  zh-CN: 模型 API 拒绝了 API 密钥，请检查密钥。

planner.no_answer:
  en: The Planner did not answer (%s).
  zh-CN: Planner 没有响应（%s）。

planner.no_credit:
  en: The account at the model API is out of credit or quota.
  zh-CN: 模型 API 账户的余额或配额已用完。

planner.no_responses:
  en: This model takes tools only through the Responses API, which the base URL does not serve.
  zh-CN: 该模型只能通过 Responses API 使用工具，但基础 URL 不提供此 API。

planner.no_stream:
  en: The model API did not answer with a stream. It must support streaming.
  zh-CN: 模型 API 没有以流的形式回答，它必须支持流式输出。

planner.no_such_url:
  en: >-
    There is no model API at the base URL. Check the URL and the provider; an OpenAI-compatible URL usually ends in
    /v1.
  zh-CN: 基础 URL 处没有模型 API。请检查 URL 和提供方；兼容 OpenAI 的 URL 通常以 /v1 结尾。

planner.no_summary:
  en: The model wrote no summary.
  zh-CN: 模型没有写出摘要。

planner.no_vision:
  en: The model cannot read images. Turn off Vision in its settings.
  zh-CN: 该模型无法识别图片，请在其设置中关闭“视觉”。

planner.out_of_tokens:
  en: The model reached its output limit before it wrote an answer. Raise its Output limit.
  zh-CN: 模型尚未写出回答就达到了输出上限，请调高其“输出上限”。

planner.overflow:
  en: The conversation is too long for the model's context.
  zh-CN: 对话过长，超出了模型的上下文。

planner.overloaded:
  en: The model API is overloaded or failing.
  zh-CN: 模型 API 过载或出现故障。

planner.rate_limit:
  en: The model API's rate limit was reached.
  zh-CN: 已达到模型 API 的速率限制。

planner.redirects:
  en: The model's base URL redirects elsewhere. Enter the final URL; it may need https.
  zh-CN: 模型的基础 URL 被重定向。请填写最终的 URL，可能需要使用 https。

planner.refused:
  en: The model API refused the request.
  zh-CN: 模型 API 拒绝了该请求。

planner.silent:
  en: The model API stopped answering.
  zh-CN: 模型 API 长时间没有响应。

planner.too_long:
  en: The model's answer is too long.
  zh-CN: 模型的回答过长。

planner.too_slow:
  en: The model took too long to finish its answer.
  zh-CN: 模型用时过长，未能完成回答。

planner.unknown_model:
  en: The model API does not know this model. Check the model's name.
  zh-CN: 模型 API 不认识该模型，请检查模型名称。

planner.unnamed:
  en: The model has no name.
  zh-CN: 模型没有名称。

planner.unreachable:
  en: The model API cannot be reached.
  zh-CN: 无法连接模型 API。

planner.with_detail:
  en: "%s (%s)"
  zh-CN: "%s（%s）"
