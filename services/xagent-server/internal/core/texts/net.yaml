# Why a network connection failed, as package secret words it.

net.bad_address:
  en: the address is not valid
  zh-CN: 地址无效
  foreign: true

net.certificate_for_other_host:
  en: the TLS certificate is for another host name
  zh-CN: TLS 证书属于其他主机名
  foreign: true

net.certificate_invalid:
  en: the TLS certificate is not valid
  zh-CN: TLS 证书无效
  foreign: true

net.certificate_unknown_authority:
  en: the TLS certificate is signed by an unknown authority
  zh-CN: TLS 证书由未知机构签发
  foreign: true

net.closed:
  en: the connection was closed
  zh-CN: 连接已关闭
  foreign: true

net.host_not_found:
  en: the host name was not found
  zh-CN: 找不到该主机名
  foreign: true

net.no_route:
  en: no route to host
  zh-CN: 没有通往该主机的路由
  foreign: true

net.no_tls:
  en: the other side does not speak TLS
  zh-CN: 对方不支持 TLS
  foreign: true

net.not_https:
  en: "http: server gave HTTP response to HTTPS client"
  zh-CN: 对方不支持 TLS
  foreign: true

net.not_resolved:
  en: the host name could not be resolved
  zh-CN: 无法解析主机名
  foreign: true

net.refused:
  en: connection refused
  zh-CN: 连接被拒绝
  foreign: true

net.reset:
  en: connection reset by peer
  zh-CN: 连接被对方重置
  foreign: true

net.stopped_answering:
  en: the other side stopped answering
  zh-CN: 对方已停止响应
  foreign: true

net.stopped_reading:
  en: the other side stopped reading
  zh-CN: 对方已停止读取
  foreign: true

net.timed_out:
  en: timed out
  zh-CN: 已超时
  foreign: true

net.unreachable:
  en: network is unreachable
  zh-CN: 网络不可达
  foreign: true
