# What the kit and its client say. These arrive as finished English, and a connector's Card may lack them.

kit.arguments_unfit:
  en: "the arguments do not fit the tool: %v"
  zh-CN: 参数不符合工具的要求：%v
  foreign: true

kit.busy:
  en: the connector is stopping, or is already running %d requests
  zh-CN: 连接器正在停止，或已在处理 %d 个请求
  foreign: true

kit.call_canceled:
  en: the call was canceled
  zh-CN: 调用已取消
  foreign: true

kit.call_interrupted:
  en: the call was interrupted, and may or may not have taken effect
  zh-CN: 调用被中断，可能已生效，也可能未生效
  foreign: true

kit.call_not_recorded:
  en: the connector cannot record the call, so it did not run; its disk may be full
  zh-CN: 连接器无法记录此调用，因此未执行；它的磁盘可能已满
  foreign: true

kit.call_still_ending:
  en: the call was canceled, and has not yet ended
  zh-CN: 调用已取消，但尚未结束
  foreign: true

kit.calls_unreadable:
  en: the connector cannot read its record of calls
  zh-CN: 连接器无法读取它的调用记录
  foreign: true

kit.card_malformed:
  en: the Card is malformed
  zh-CN: 名片格式有误
  foreign: true

kit.card_not_json:
  en: the Card is not the JSON object expected
  zh-CN: 名片不是预期的 JSON 对象
  foreign: true

kit.check_timed_out:
  en: the check got no answer in time, so it is not known whether the login works
  zh-CN: 检查未能及时得到响应，因此无法确定此登录是否可用
  foreign: true

kit.choose_resource:
  en: choose a resource (resource_key)
  zh-CN: 请选择资源（resource_key）
  foreign: true

kit.field_required:
  en: "%s (%s) is required"
  zh-CN: 必须填写%s（%s）
  foreign: true

kit.field_too_long:
  en: "%s (%s) is longer than %s bytes"
  zh-CN: "%s（%s）超过了 %s 字节"
  foreign: true

kit.file_store_full:
  en: the connector's file store is full; try again when older files have expired
  zh-CN: 连接器的文件存储已满；请等旧文件过期后再试
  foreign: true

kit.file_too_large:
  en: the file is larger than the limit of %d bytes (max_file_bytes)
  zh-CN: 文件超过了 %d 字节的上限（max_file_bytes）
  foreign: true

kit.health_malformed:
  en: the answer of /health is malformed
  zh-CN: /health 的响应格式有误
  foreign: true

kit.hello_refused:
  en: the connector refused the hello
  zh-CN: 连接器拒绝了握手
  foreign: true

kit.http_status:
  en: the connector answered HTTP %s
  zh-CN: 连接器返回了 HTTP %s
  foreign: true

kit.key_changed:
  en: the API key has changed
  zh-CN: API 密钥已更改
  foreign: true

kit.key_malformed:
  en: the API key holds a line break or another control character
  zh-CN: API 密钥中含有换行符或其他控制字符
  foreign: true

kit.key_refused:
  en: the connector refused the API key
  zh-CN: 连接器拒绝了该 API 密钥
  foreign: true

kit.link_down:
  en: the link is down
  zh-CN: 链路已断开
  foreign: true

kit.link_lost:
  en: the link was lost before the answer came
  zh-CN: 收到答复前链路已中断
  foreign: true

kit.login_canceled:
  en: the login was canceled
  zh-CN: 登录已取消
  foreign: true

kit.login_crashed:
  en: the login failed inside the connector; its log has the reason
  zh-CN: 登录在连接器内部失败；原因见其日志
  foreign: true

kit.login_erased:
  en: the login was erased after a long time without a host
  zh-CN: 因长时间没有服务器连接，登录已被清除
  foreign: true

kit.login_expired:
  en: the login has expired; start it again
  zh-CN: 登录已过期；请重新开始
  foreign: true

kit.login_needed:
  en: a login is needed, in My connections
  zh-CN: 需要在“我的连接”中登录
  foreign: true

kit.login_unknown:
  en: this login is unknown or over; start it again
  zh-CN: 此次登录不存在或已结束；请重新开始
  foreign: true

kit.named_resource_gone:
  en: the resource %s is no longer configured
  zh-CN: 资源 %s 已不在配置中
  foreign: true

kit.protocol_mismatch:
  en: the connector speaks protocol %s; this host speaks %s and admits %s
  zh-CN: 连接器使用协议 %s；本服务器使用 %s，并接受 %s
  foreign: true

kit.redirected:
  en: the connector redirected away from its own origin
  zh-CN: 连接器重定向到了其他站点
  foreign: true

kit.resource_gone:
  en: this resource is no longer configured
  zh-CN: 该资源已不在配置中
  foreign: true

kit.result_too_large:
  en: the tool ran, but its result of %d bytes is too large to send
  zh-CN: 工具已执行，但其 %d 字节的结果过大，无法发送
  foreign: true

kit.status:
  en: the connector's status is %s
  zh-CN: 连接器的状态为 %s
  foreign: true

kit.stopped_during_call:
  en: the connector stopped while this call was running, so it may or may not have taken effect
  zh-CN: 连接器在调用执行期间停止，因此调用可能已生效，也可能未生效
  foreign: true

kit.stopping:
  en: the connector is stopping
  zh-CN: 连接器正在停止
  foreign: true

kit.target_changed:
  en: the target changed after this call was approved, so nothing was done; look again and ask anew
  zh-CN: 此调用获批后目标已改变，因此未执行任何操作；请重新查看后再次请求
  foreign: true

kit.too_many_logins:
  en: too many logins are running; try again in a moment
  zh-CN: 正在进行的登录过多；请稍后重试
  foreign: true

kit.tool_crashed:
  en: "%s failed inside the connector; its log has the reason"
  zh-CN: "%s 在连接器内部失败；原因见它的日志"
  foreign: true

kit.unknown_channel:
  en: the connector does not know this channel
  zh-CN: 连接器不认识此通道
  foreign: true

kit.unknown_file_ref:
  en: the file_ref is unknown or has expired; upload the file again
  zh-CN: file_ref 未知或已过期；请重新上传文件
  foreign: true

kit.unknown_resource:
  en: there is no resource %s
  zh-CN: 没有资源 %s
  foreign: true

kit.unknown_tool:
  en: this connector has no tool %.80q
  zh-CN: 此连接器没有工具 %.80q
  foreign: true

kit.unreachable:
  en: the connector cannot be reached
  zh-CN: 无法连接到连接器
  foreign: true

kit.url_has_query:
  en: the URL must not have a query or a fragment
  zh-CN: 地址中不能包含查询参数或片段
  foreign: true

kit.url_has_user:
  en: the URL must not hold a user name or a password
  zh-CN: 地址中不能包含用户名或密码
  foreign: true

kit.url_not_http:
  en: the URL must start with http:// or https:// and name a host
  zh-CN: 地址须以 http:// 或 https:// 开头，并包含主机名
  foreign: true
