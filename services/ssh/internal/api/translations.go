package api

import (
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
	"github.com/xagent-fleet/xagent/services/ssh/internal/runtime"
)

var translations = map[string]map[string]string{"zh-CN": {
	"Commands, shells and files on remote hosts.":                    "在远程主机上执行命令、使用终端和传输文件。",
	"Log in with an access token":                                    "使用访问令牌登录",
	"Ask the connector's admin for a principal and an access token.": "请向连接器管理员索取身份名和访问令牌。",
	"Host":                                   "主机",
	"Principal":                              "身份名",
	"The name that your token was made for.": "生成令牌时指定的名称。",
	"Access token":                           "访问令牌",
	"the principal or the access token is wrong": "身份名或访问令牌不正确",
	revokedReason: "管理员已移除该访问令牌",

	"List hosts":               "列出主机",
	"Run a command":            "执行命令",
	"Open a shell":             "打开终端",
	"Type in a shell":          "向终端输入",
	"Read a shell":             "读取终端输出",
	"Signal a shell's program": "向终端中的程序发送信号",
	"Resize a shell":           "调整终端大小",
	"Close a shell":            "关闭终端",
	"Upload a file":            "上传文件",
	"Download a file":          "下载文件",

	"List the hosts that you may use, with their state and your open shells.":                                            "列出你可以使用的主机、它们的状态和你已打开的终端。",
	"Run one command on a host, without a terminal, and return its output and exit code. At its time limit it is ended.": "在主机上执行一条命令（不使用终端），返回输出和退出码。超时后命令会被终止。",
	"Open a login shell on a terminal, for interactive programs and long jobs.":                                          "打开一个登录终端，用于交互式程序和耗时任务。",
	"Type into a shell. End the input with a newline to press Enter.":                                                    "向终端输入内容。以换行结尾即按下回车。",
	"Read a shell's output as plain text, and wait for some if there is none yet.":                                       "以纯文本读取终端输出；暂无输出时会等待。",
	"Send a signal to the program in a shell's foreground. INT is Ctrl-C.":                                               "向终端的前台程序发送信号。INT 即 Ctrl-C。",
	"Change the size of a shell's terminal.":                                                                             "更改终端的行数和列数。",
	"Close a shell, which hangs up on its programs.":                                                                     "关闭终端，并挂断其中的程序。",
	"Write a file to a host. An existing file gets the new content whole or not at all, and keeps its owner and mode.":   "将文件写入主机。已有文件要么完整更新，要么保持原样，属主和权限不变。",
	"Fetch one file from a host.":                                                                                        "从主机取回一个文件。",

	"Text for the command's standard input.": "作为命令标准输入的文本。",
	"What ssh_shell_open returned.":          "ssh_shell_open 返回的终端 ID。",
	"The terminal's width; 200 by default.":  "终端的列数，默认为 200。",
	"The terminal's height; 50 by default.":  "终端的行数，默认为 50。",
	"The file to send.":                      "要发送的文件。",
	"Which resource to use. It may be left out when only one is bound.": "" +
		"要使用的主机。只连接了一台时可以省略。",
	"The command line, which the account's shell reads.": "" +
		"命令行，由该账户的 shell 解释执行。",
	"The time limit. Unless the admin chose otherwise, the default is 30 and the most is 600.": "" +
		"时间上限（秒）。除非管理员另有设置，默认为 30，最大为 600。",
	"The keys to type. A newline is Enter, and \\u0004 is Ctrl-D.": "" +
		"要输入的按键。换行即回车，\\u0004 即 Ctrl-D。",
	"INT, QUIT, TSTP, TERM, KILL, HUP, USR1 or USR2.": "" +
		"INT、QUIT、TSTP、TERM、KILL、HUP、USR1 或 USR2。",
	"Where to read from: 0, or the cursor of an earlier read. By default, after the last read.": "" +
		"读取的起点：0，或之前某次读取返回的 cursor。默认接着上次读取。",
	"How long to wait for output; 1000 by default, and at most 60000.": "" +
		"等待输出的毫秒数，默认为 1000，最大为 60000。",
	"The path on the host, with the file's name. A relative one starts in the account's home.": "" +
		"主机上的路径，含文件名。相对路径从账户的主目录算起。",
	"The path on the host. A relative one starts in the account's home.": "" +
		"主机上的路径。相对路径从账户的主目录算起。",

	runtime.BrokenReason:            "该目标的设置有误；管理员可运行 xagent-ssh-connector check-config 查看原因",
	driver.ReasonKeyRefused:         "主机拒绝了连接器的密钥；请管理员检查该账户及其 authorized_keys",
	driver.ReasonSecondFactor:       "主机还要求密码或验证码，连接器无法提供；请管理员允许该账户仅凭密钥登录（AuthenticationMethods）",
	driver.ReasonCertificateExpired: "连接器的证书已过期；请管理员重新签发",
	driver.ReasonKeyChanged:         "主机密钥与已固定的不一致，因此未向该主机发送任何内容",
	driver.StepTrust:                "请管理员先查明原因，再运行",
	driver.StepFingerprint:          "请管理员先查明原因，再修改它的 host_key_fingerprint",
	driver.ReasonUnreachable:        "无法连接到主机",
	driver.ReasonTimeout:            "主机未在规定时间内应答（connect_timeout_seconds）",
	driver.ReasonNotSSH:             "主机中断了登录，或该端口不是 SSH 服务",
	driver.ReasonJumpUnreachable:    "跳板机无法连接到该目标",
	driver.StepCheckHost:            "请确认主机已启动且地址正确，连接器会自动重连",
	driver.ReasonNoForwarding:       "跳板机不允许转发到该目标（AllowTcpForwarding、PermitOpen）",
	driver.ReasonNoAlgorithm:        "主机与连接器没有共同的 SSH 算法",
	driver.StepKeyExchange:          "请在其 sshd_config 的 KexAlgorithms 中加入 curve25519-sha256",
	driver.StepCipher:               "请在其 sshd_config 的 Ciphers 中加入 aes256-gcm@openssh.com",
	driver.StepMAC:                  "请在其 sshd_config 的 MACs 中加入 hmac-sha2-256-etm@openssh.com",
	driver.StepHostKey:              "请为其配置 Ed25519、ECDSA 或 RSA 主机密钥，并在 HostKeyAlgorithms 中允许",

	"connection refused":                  "连接被拒绝",
	"no route to host":                    "没有到主机的路由",
	"network is unreachable":              "网络不可达",
	"the host name was not found":         "找不到该主机名",
	"the host name could not be resolved": "无法解析该主机名",
	"the pinned host key cannot be read":  "无法读取已固定的主机密钥",
	"the host key cannot be pinned":       "无法固定主机密钥",
}}
