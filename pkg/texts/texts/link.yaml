link.down:
  en: the link is down
  zh-CN: 链路已断开
link.lost:
  en: the link was lost before the answer came
  zh-CN: 收到答复前链路已中断
link.peer_silent:
  en: the other side stopped answering
  zh-CN: 对方已停止响应
link.peer_not_reading:
  en: the other side stopped reading
  zh-CN: 对方已停止读取
link.hello_refused:
  en: the connector refused the hello
  zh-CN: 连接器拒绝了握手
link.key_changed:
  en: the API key has changed
  zh-CN: API 密钥已更改
link.version_unsupported:
  en: the connector speaks protocol %.20s; this host speaks %s and admits %s
  zh-CN: 连接器使用协议 %.20s；本服务器使用 %s，并接受 %s
link.key_refused:
  en: the connector refused the API key
  zh-CN: 连接器拒绝了该 API 密钥
link.key_malformed:
  en: the API key holds a line break or another control character
  zh-CN: API 密钥中含有换行符或其他控制字符
link.unreachable:
  en: "the connector cannot be reached: %s"
  zh-CN: 无法连接到连接器：%s
link.http_status:
  en: the connector answered HTTP %d
  zh-CN: 连接器返回了 HTTP %d
link.redirected:
  en: the connector redirected away from its own origin
  zh-CN: 连接器重定向到了其他站点
link.unhealthy:
  en: the connector's status is %.40q
  zh-CN: 连接器的状态为 %.40q
link.health_malformed:
  en: "the answer of /health is malformed: %v"
  zh-CN: /health 的响应格式有误：%v
link.card_not_json:
  en: "the Card is not the JSON object expected: %v"
  zh-CN: 名片不是预期的 JSON 对象：%v
link.card_malformed:
  en: "the Card is malformed: %v"
  zh-CN: 名片格式有误：%v
link.url_not_http:
  en: the URL must start with http:// or https:// and name a host
  zh-CN: 地址须以 http:// 或 https:// 开头，并包含主机名
link.url_has_user:
  en: the URL must not hold a user name or a password
  zh-CN: 地址中不能包含用户名或密码
link.url_has_query:
  en: the URL must not have a query or a fragment
  zh-CN: 地址中不能包含查询参数或片段
