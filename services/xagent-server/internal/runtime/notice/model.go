package notice

import "github.com/xagent-fleet/xagent/services/xagent-server/internal/core"

// Notices of a model's settings that cannot work.
var (
	ModelProvider = Notice{"The model's provider must be openai or anthropic.", "模型的提供方只能是 openai 或 anthropic。"}
	ModelUnnamed  = Notice{"The model has no name.", "模型没有名称。"}
	ModelBadURL   = Notice{
		"The model's base URL is not an http or https URL, or it holds a user name or password.",
		"模型的基础 URL 不是 http 或 https 地址，或其中含有用户名或密码。"}
	ModelBadKey = Notice{
		"The model's API key has a line break or another character that no key has. Paste it again.",
		"模型的 API 密钥含有换行或其他不应出现的字符，请重新粘贴。"}
	ModelKeyRefused = Notice{
		"The model API refused the API key. Check the key.",
		"模型 API 拒绝了 API 密钥，请检查密钥。"}
	ModelNoSuchURL = Notice{
		"There is no model API at the base URL. Check the URL and the provider; " +
			"an OpenAI-compatible URL usually ends in /v1.",
		"基础 URL 处没有模型 API。请检查 URL 和提供方；兼容 OpenAI 的 URL 通常以 /v1 结尾。"}
	ModelNoResponses = Notice{
		"This model takes tools only through the Responses API, which the base URL does not serve.",
		"该模型只能通过 Responses API 使用工具，但基础 URL 不提供此 API。"}
	ModelRedirects = Notice{
		"The model's base URL redirects elsewhere. Enter the final URL; it may need https.",
		"模型的基础 URL 被重定向。请填写最终的 URL，可能需要使用 https。"}
	ModelUnknown = Notice{
		"The model API does not know this model. Check the model's name.",
		"模型 API 不认识该模型，请检查模型名称。"}
	ModelDenied = Notice{
		"The model API denied access. Check what the API key may use.",
		"模型 API 拒绝访问，请检查该 API 密钥的权限。"}
	ModelNoVision = Notice{
		"The model cannot read images. Turn off Vision in its settings.",
		"该模型无法识别图片，请在其设置中关闭“视觉”。"}
	ModelNoStream = Notice{
		"The model API did not answer with a stream. It must support streaming.",
		"模型 API 没有以流的形式回答，它必须支持流式输出。"}
	ModelDroppedInput = Notice{
		"The model's server read only %d tokens of the request, and dropped the rest. Give it a larger context " +
			"(OLLAMA_CONTEXT_LENGTH for Ollama), and enter that number as the model's Context size.",
		"模型服务只读取了请求中的 %d 个 token，其余内容被丢弃。请调大其上下文" +
			"（Ollama 的设置为 OLLAMA_CONTEXT_LENGTH），并将该数值填入模型的“上下文长度”。"}
	ModelOutOfTokens = Notice{
		"The model reached its output limit before it wrote an answer. Raise its Output limit.",
		"模型尚未写出回答就达到了输出上限，请调高其“输出上限”。"}
)

// Notices of a request to a model that failed.
var (
	ModelUnreachable = Notice{"The model API cannot be reached.", "无法连接模型 API。"}
	ModelNoCredit    = Notice{"The account at the model API is out of credit or quota.", "模型 API 账户的余额或配额已用完。"}
	ModelRateLimit   = Notice{"The model API's rate limit was reached.", "已达到模型 API 的速率限制。"}
	ModelOverflow    = Notice{"The conversation is too long for the model's context.", "对话过长，超出了模型的上下文。"}
	ModelOverloaded  = Notice{"The model API is overloaded or failing.", "模型 API 过载或出现故障。"}
	ModelRefused     = Notice{"The model API refused the request.", "模型 API 拒绝了该请求。"}
	ModelCutOff      = Notice{"The model's answer broke off before its end.", "模型的回答在结束前中断。"}
	ModelGarbled     = Notice{"The model API sent an event that cannot be read.", "模型 API 发来了无法解析的事件。"}
	ModelSilent      = Notice{"The model API stopped answering.", "模型 API 长时间没有响应。"}
	ModelTooSlow     = Notice{"The model took too long to finish its answer.", "模型用时过长，未能完成回答。"}
	ModelTooLong     = Notice{"The model's answer is too long.", "模型的回答过长。"}
	ModelNoSummary   = Notice{"The model wrote no summary.", "模型没有写出摘要。"}
	ModelDeclined    = Notice{
		"The model declined to answer, or its provider's content filter stopped it.",
		"模型拒绝回答，或回答被提供方的内容过滤拦截。"}
	PlannerUnreachable = Notice{"The Planner did not answer (%s).", "Planner 没有响应（%s）。"}
	withDetail         = Notice{"%s (%s)", "%s（%s）"}
)

// Notices of the wait for a model.
var (
	ModelWaiting  = Notice{"Still waiting for the model (attempt %d, %s so far).", "仍在等待模型（第 %d 次尝试，已等待 %s）。"}
	ModelRetrying = Notice{"%s Trying again (attempt %d).", "%s即将重试（第 %d 次尝试）。"}
	ModelSlow     = Notice{
		"The model is taking long. I keep waiting, and will write when it answers or fails. `/stop` ends the wait.",
		"模型迟迟没有回答。我会继续等待，得到回答或确认失败后再通知你。发送 `/stop` 可停止等待。"}
	Seconds = Notice{"%d s", "%d 秒"}
	Minutes = Notice{"%d min %d s", "%d 分 %d 秒"}
)

// Notices of a model's test.
var (
	TestUnanswered = Notice{"The model did not answer within a minute.", "模型在一分钟内没有回答。"}
	TestEmpty      = Notice{"The model gave an empty answer.", "模型返回了空回答。"}
	TestBrokenCall = Notice{"The model made a call that could not be read.", "模型给出了无法解析的调用。"}
	TestCalled     = Notice{"The model called the tool %s.", "模型调用了工具 %s。"}
)

// connectionFaults has the usual reasons why no connection is made, as package secret words them.
var connectionFaults = map[string]string{
	"the host name was not found":                           "找不到该主机名",
	"the host name could not be resolved":                   "无法解析该主机名",
	"timed out":                                             "连接超时",
	"connection refused":                                    "连接被拒绝",
	"connection reset by peer":                              "连接被对方重置",
	"no route to host":                                      "没有到达该主机的路由",
	"network is unreachable":                                "网络不可达",
	"the connection was closed":                             "连接已被关闭",
	"the TLS certificate is for another host name":          "TLS 证书属于另一个主机名",
	"the TLS certificate is signed by an unknown authority": "TLS 证书由未知的机构签发",
	"the TLS certificate is not valid":                      "TLS 证书无效",
	"the other side does not speak TLS":                     "对方不支持 TLS",
	"http: server gave HTTP response to HTTPS client":       "对方不支持 TLS",
}

// WithDetail adds the cause of a failure to our explanation of it. A provider's words stay as they are.
func WithDetail(language, explanation, detail string) string {
	if detail == "" {
		return explanation
	}
	if language == core.Chinese && connectionFaults[detail] != "" {
		detail = connectionFaults[detail]
	}
	return withDetail.In(language, explanation, detail)
}
