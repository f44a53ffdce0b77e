network.timed_out:
  en: timed out
  zh-CN: 已超时
  foreign: true
network.refused:
  en: connection refused
  zh-CN: 连接被拒绝
  foreign: true
network.reset:
  en: connection reset by peer
  zh-CN: 连接被对方重置
  foreign: true
network.host_not_found:
  en: the host name was not found
  zh-CN: 找不到该主机名
  foreign: true
network.host_not_resolved:
  en: the host name could not be resolved
  zh-CN: 无法解析该主机名
  foreign: true
disk.full:
  en: no space left on device
  zh-CN: 磁盘空间不足
  foreign: true
