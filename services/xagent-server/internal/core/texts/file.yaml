file.not_found:
  en: there is no such file
  zh-CN: 没有这个文件

file.not_found_or_expired:
  en: there is no such file, or it has expired
  zh-CN: 没有这个文件，或者它已过期

file.not_multipart:
  en: the body must be multipart/form-data with a field named "file"
  zh-CN: 请求体必须是 multipart/form-data，且含有名为 "file" 的字段

file.too_large:
  en: the file is larger than the limit of %s
  zh-CN: 文件超过了 %s 的上限

file.too_many_uploads:
  en: too many uploads are under way; try again when some have ended
  zh-CN: 正在进行的上传过多，请等部分上传结束后重试

file.upload_broke_off:
  en: the upload broke off
  zh-CN: 上传中断
