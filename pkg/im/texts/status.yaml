status.login_needed:
  en: "login needed: %s"
  zh-CN: 需要重新登录：%s
status.replies_held:
  en: "replies are held: %s"
  zh-CN: 回复已暂存：%s
status.cannot_receive:
  en: cannot receive from %s
  zh-CN: 无法从%s接收消息
status.cannot_send:
  en: cannot send to %s
  zh-CN: 无法向%s发送消息
status.keeps_trying:
  en: the connector keeps trying
  zh-CN: 连接器会持续重试
status.check_network:
  en: if this lasts, an admin should check the connector's network and settings
  zh-CN: 如果一直如此，请管理员检查连接器的网络和设置
status.inbox_full:
  en: >-
    the inbox is full, so no more messages are taken until the server has fetched those that wait; an admin should
    check that the server runs, and has this connector enabled
  zh-CN: 收件箱已满，服务器取走积压的消息之前不再接收新消息；请管理员确认服务器正在运行，且已启用此连接器
status.cannot_store:
  en: "cannot store messages: %v"
  zh-CN: 无法保存消息：%v
status.silent:
  en: no answer in time
  zh-CN: 未及时收到响应
status.closed:
  en: the connection was closed
  zh-CN: 连接已关闭
status.driver_failed:
  en: the connector failed; its log has the reason
  zh-CN: 连接器出错，原因见其日志
login.replaced:
  en: this chat was bound again by another login; log in again to take it back
  zh-CN: 此会话已被另一次登录重新绑定；如需取回，请重新登录
login.not_started:
  en: the login has not started; if this lasts, an admin should read the connector's log
  zh-CN: 此登录尚未启动；如果一直如此，请管理员查看连接器的日志
login.changing:
  en: the login is starting or ending
  zh-CN: 此登录正在启动或结束
login.ended:
  en: the login has ended
  zh-CN: 此登录已结束
login.try_later:
  en: try again later
  zh-CN: 请稍后重试
login.out_of_reach:
  en: The login cannot go on while %s is out of reach
  zh-CN: 目前无法连接%s，登录不能继续
