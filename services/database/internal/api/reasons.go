package api

import "maps"

func init() { maps.Copy(chinese, chineseReasons) }

const (
	verifyServer = "an admin can set tls_ca_file with tls_mode verify-ca or verify-full, " +
		"or accept the risk with allow_cleartext_password"
	verifyServerInChinese = "管理员可以设置 tls_ca_file 并把 tls_mode 设为 verify-ca 或 verify-full，" +
		"或者用 allow_cleartext_password 接受此风险"
)

// chineseReasons translates why a login does not work. The console looks a text up whole,
// and then piece by piece, split at ": " and "; ".
var chineseReasons = map[string]string{
	"the database refused the user name or password":                         "数据库拒绝了该用户名或密码",
	"the account is locked, or its password has expired":                     "账号已锁定，或密码已过期",
	"the configured database does not exist, or this account may not use it": "配置的数据库不存在，或该账号无权使用",
	"the database has too many connections":                                  "数据库连接数过多",
	"the database is starting or stopping":                                   "数据库正在启动或关闭",
	"the connection pooler cannot reach its database":                        "连接池无法连接其后的数据库",
	"the database file is missing, or the connector may not open it":         "数据库文件不存在，或连接器无权打开",
	"the database does not accept connections now":                           "数据库目前不接受连接",
	"this database is no longer configured":                                  "此数据库已不在配置中",
	"a PG* variable in the connector's environment is not valid":             "连接器环境中的某个 PG* 变量无效",
	"the connection to the database was lost; nothing was changed":           "与数据库的连接已断开；没有任何更改",
	"the server has not loaded the account's login plugin (error 1524)":      "服务器未加载该账号的登录插件（错误 1524）",

	"no connection was to be had in time":                                "未能及时获得连接",
	"the database does not answer, or all of max_connections are in use": "数据库没有响应，或 max_connections 个连接都在使用中",

	"the database cannot be reached":                        "无法连接数据库",
	"connection refused":                                    "连接被拒绝",
	"connection reset by peer":                              "连接被对方重置",
	"no route to host":                                      "没有到该主机的路由",
	"network is unreachable":                                "网络不可达",
	"no such file or directory":                             "文件或目录不存在",
	"permission denied":                                     "没有权限",
	"timed out":                                             "连接超时",
	"the connection was closed":                             "连接已关闭",
	"the handshake failed":                                  "握手失败",
	"the host name was not found":                           "找不到该主机名",
	"the host name could not be resolved":                   "无法解析该主机名",
	"the other side does not speak TLS":                     "对方不支持 TLS",
	"the TLS certificate is for another host name":          "TLS 证书属于另一个主机名",
	"the TLS certificate is signed by an unknown authority": "TLS 证书由未知的机构签发",
	"the TLS certificate is not valid":                      "TLS 证书无效",
	"it does not offer TLS, which tls_mode requires":        "它不提供 TLS，而 tls_mode 要求使用 TLS",

	"the database requires TLS":     "数据库要求使用 TLS",
	"an admin must change tls_mode": "管理员需要修改 tls_mode",

	"the database does not admit this account from the connector's machine, " +
		"or admits it only over TLS": "数据库不允许该账号从连接器所在的机器登录，或只允许通过 TLS 登录",
	"an admin must check the database's access rules and tls_mode": "管理员需要检查数据库的访问规则和 tls_mode",

	"the database refused the login": "数据库拒绝了登录",
	"the account uses the login plugin mysql_native_password, which the server has not loaded (error 1524), " +
		"or the user name is wrong": "该账号使用服务器未加载的登录插件 mysql_native_password（错误 1524），或者用户名有误",
	"its admin can change the account to caching_sha2_password": "数据库管理员可以把该账号改为 caching_sha2_password",

	"the account uses a login method that the connector does not have, " +
		"such as Kerberos or MariaDB's PAM dialog": "该账号使用连接器不支持的登录方式，例如 Kerberos 或 MariaDB 的 PAM 对话",

	"the database asks for the password in clear text, " +
		"and its identity is not verified, so the password was not sent": "数据库要求明文密码，但其身份未经验证，因此没有发送密码",
	"the database asks for the password itself, and its TLS certificate is not the one that it had at first, " +
		"so the password was not sent": "数据库要求提供密码原文，但其 TLS 证书与最初的不同，因此没有发送密码",
	verifyServer: verifyServerInChinese,

	"the database asks for the password itself and offers no TLS, " +
		"so the password was not sent": "数据库要求提供密码原文，却不提供 TLS，因此没有发送密码",
	"an admin can turn on its TLS, " +
		"or accept the risk with tls_mode disable": "管理员可以为它启用 TLS，或者把 tls_mode 设为 disable 以接受此风险",

	"the database was reached over TLS before and declines it now, " +
		"so the password was not sent": "此前通过 TLS 连接过该数据库，但它现在拒绝 TLS，因此没有发送密码",
	"if that is intended, " +
		"an admin can set tls_mode to prefer or disable": "如果这是有意的，管理员可以把 tls_mode 设为 prefer 或 disable",
}
