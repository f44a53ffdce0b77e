network.host_not_found:
  en: the host name was not found
  zh-CN: 找不到该主机名
network.host_not_resolved:
  en: the host name could not be resolved
  zh-CN: 无法解析主机名
network.timed_out:
  en: timed out
  zh-CN: 已超时
network.closed:
  en: the connection was closed
  zh-CN: 连接已关闭
network.bad_address:
  en: the address is not valid
  zh-CN: 地址无效
network.not_tls:
  en: the other side does not speak TLS
  zh-CN: 对方不支持 TLS
network.certificate_other_host:
  en: the TLS certificate is for another host name
  zh-CN: TLS 证书属于其他主机名
network.certificate_unknown_authority:
  en: the TLS certificate is signed by an unknown authority
  zh-CN: TLS 证书由未知机构签发
network.certificate_invalid:
  en: the TLS certificate is not valid
  zh-CN: TLS 证书无效

# The operating system says these.
network.refused:
  en: connection refused
  zh-CN: 连接被拒绝
  foreign: true
network.reset:
  en: connection reset by peer
  zh-CN: 连接被对方重置
  foreign: true
network.no_route:
  en: no route to host
  zh-CN: 没有通往该主机的路由
  foreign: true
network.unreachable:
  en: network is unreachable
  zh-CN: 网络不可达
  foreign: true
