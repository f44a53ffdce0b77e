connector.address_registered:
  en: that address is already registered, as the connector %s
  zh-CN: 该地址已注册为连接器 %s

connector.already_registered:
  en: a connector with the Card id %s is already registered; give this one a name to add it as another of that kind
  zh-CN: 名片 ID 为 %s 的连接器已注册；如需再添加一个同类连接器，请为它填写名称

connector.bad_name:
  en: a connector's name has at most %d letters, digits, spaces, hyphens or underscores
  zh-CN: 连接器名称最多 %d 个字符，只能包含文字、数字、空格、连字符或下划线

connector.disabled:
  en: an admin has disabled the connector
  zh-CN: 管理员已停用该连接器

connector.key_refused:
  en: the connector refuses the server's API key; an admin must enter the right key under Connectors
  zh-CN: 连接器拒绝了服务器的 API 密钥；须由管理员在“连接器”页面填写正确的密钥

connector.name_taken:
  en: the name %q is taken among the connectors of this kind
  zh-CN: 名称 %q 在同类连接器中已被占用

connector.no_answer:
  en: the connector does not answer; try again when it is back
  zh-CN: 连接器没有响应，请在它恢复后重试

connector.not_found:
  en: there is no such connector
  zh-CN: 没有这个连接器

connector.offline:
  en: the connector is offline
  zh-CN: 连接器已离线

connector.other_at_address:
  en: that address serves the connector %s, not %s
  zh-CN: 该地址提供的连接器是 %s，而不是 %s

connector.refused:
  en: "%s"
  zh-CN: "%s"

connector.relay_no_answer:
  en: the connector does not answer
  zh-CN: 连接器没有响应

connector.relay_not_found:
  en: there is no such relay
  zh-CN: 没有这个中继

connector.too_many:
  en: the server already has %d connectors
  zh-CN: 服务器已有 %d 个连接器

connector.transfer_too_slow:
  en: the file took too long on its way to or from the connector
  zh-CN: 与连接器之间的文件传输耗时过长

connector.transfers_busy:
  en: too many files are on their way to or from this connector; try again later
  zh-CN: 与该连接器之间正在传输的文件过多，请稍后重试

connector.used_again:
  en: the connector was enabled and used while it was being removed; remove it again
  zh-CN: 该连接器在移除过程中被重新启用并使用，请再次移除
