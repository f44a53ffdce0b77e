shop.sold_out:
  en: "%s is sold out"
  zh-CN: "%s 已售罄"
shop.in_a_table:
  en: open
  zh-CN: 营业中
shop.item_argument:
  en: What to buy.
  zh-CN: 要购买的商品。
shop.disk_full:
  en: no space left on device
  zh-CN: 磁盘空间不足
  foreign: true
shop.reordered:
  en: "%s has %d left"
  zh-CN: 还剩 %[2]d 件 %[1]s
shop.forgotten:
  en: closed
  zh-CN: 已打烊
shop.mismatched:
  en: "%s costs %d"
  zh-CN: "%d 元的 %s"
