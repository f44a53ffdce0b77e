package notice

// KeyRefused stands in the place of the health of a connector that refuses the server's key.
const KeyRefused = "key refused"

// states has the health of connectors and the statuses of connections.
var states = map[string]string{
	"online":         "在线",
	"degraded":       "不稳定",
	"offline":        "离线",
	KeyRefused:       "密钥被拒绝",
	"connected":      "已连接",
	"created":        "需要登录",
	"authenticating": "正在登录",
	"expired":        "已过期",
	"revoked":        "已撤销",
	"error":          "出错",
}

// State translates a connector's health or a connection's status. One that is not known stays as it is.
func State(language, state string) string {
	if chinese, ok := states[state]; ok {
		return Notice{state, chinese}.In(language)
	}
	return state
}
