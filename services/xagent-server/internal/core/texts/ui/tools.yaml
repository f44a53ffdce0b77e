ui.tools.not_set:
  en: Not set
  zh-CN: 不设置

ui.tools.secret_not_kept:
  en: A secret was not kept. Enter it again in the place of %s.
  zh-CN: 机密内容未被保存，请在 %s 处重新输入。

ui.tools.upload_file:
  en: Upload a file
  zh-CN: 上传文件

ui.tools.upload_help:
  en: Up to %s. Or give the id of a stored file.
  zh-CN: 不超过 %s。也可以填写已保存文件的 ID。

ui.tools.value_not_kept:
  en: This value was not kept, so enter it again.
  zh-CN: 此值未被保存，请重新输入。
