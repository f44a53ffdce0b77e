load.stopping:
  en: the connector is stopping
  zh-CN: 连接器正在停止
load.share_used:
  en: too many of your requests to this connector are under way; try again when some have ended
  zh-CN: 你对此连接器的进行中请求过多；请等部分请求结束后再试
load.total_used:
  en: the connector has too many requests under way; try again in a moment
  zh-CN: 连接器的进行中请求过多；请稍后再试
# Connectors of version 0.2 and earlier say this.
load.no_shares:
  en: the connector is stopping, or is already running %d requests
  zh-CN: 连接器正在停止，或已在处理 %d 个请求
  foreign: true
