server.console_pages:
  en: console pages
  zh-CN: 控制台页面

server.event_streams:
  en: event streams
  zh-CN: 事件流

server.failed:
  en: the server failed; its log has the reason
  zh-CN: 服务器出错，原因见其日志

server.relayed_connections:
  en: relayed connections
  zh-CN: 中继连接

server.rpc_no_answer:
  en: >-
    the service did not answer (%s); a call with an effect may still run, so repeat it only under its idempotency
    key
  zh-CN: 服务没有响应（%s）；有副作用的调用可能仍会执行，请只用原幂等键重试

server.rpc_refused:
  en: "%s"
  zh-CN: "%s"

server.rpc_token_refused:
  en: the server's shared token (rpc_token) was refused
  zh-CN: 服务器的共享令牌（rpc_token）被拒绝

server.too_many_open:
  en: the server already has %d %s open
  zh-CN: 服务器已打开 %d 个 %s

server.writes_backed_up:
  en: too many changes are waiting for the database; try again in a moment
  zh-CN: 等待写入数据库的更改过多，请稍后重试
