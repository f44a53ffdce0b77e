login.scan:
  en: Scan this code with WeChat.
  zh-CN: 请用微信扫描二维码。
login.scan_after_expiry:
  en: That code expired. Scan this new one.
  zh-CN: 二维码已过期，请扫描新的二维码。
login.scan_after_block:
  en: The number was wrong too often. Scan this new code.
  zh-CN: 数字输错次数过多，请扫描新的二维码。
login.confirm:
  en: Scanned. Confirm on your phone.
  zh-CN: 已扫码，请在手机上确认。
login.enter_digits:
  en: Enter the number that your phone shows.
  zh-CN: 请输入手机上显示的数字。
login.wrong_digits:
  en: That number was wrong. Enter the one that your phone shows.
  zh-CN: 数字不正确，请输入手机上显示的数字。
login.only_digits:
  en: Enter only the digits that your phone shows.
  zh-CN: 请只输入手机上显示的数字。
login.digits:
  en: Verification code
  zh-CN: 验证码
login.incomplete:
  en: WeChat confirmed the scan, but gave no usable login. Try again.
  zh-CN: 微信已确认扫码，但未返回可用的登录信息，请重试。
login.cannot_get_qr:
  en: Cannot get a QR code from WeChat
  zh-CN: 无法从微信获取二维码
login.no_qr:
  en: WeChat gave no QR code
  zh-CN: 微信未返回二维码
