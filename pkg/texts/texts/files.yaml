files.unknown_ref:
  en: the file_ref is unknown or has expired; upload the file again
  zh-CN: file_ref 未知或已过期；请重新上传文件
files.too_large:
  en: the file is larger than the limit of %d bytes (max_file_bytes)
  zh-CN: 文件超过了 %d 字节的上限（max_file_bytes）
files.share_full:
  en: your share of the connector's file store is full; try again when older files have expired
  zh-CN: 你在连接器文件存储中的份额已满；请等旧文件过期后再试
files.store_full:
  en: the connector's file store is full; try again when older files have expired
  zh-CN: 连接器的文件存储已满；请等旧文件过期后再试
files.upload_stalled:
  en: the upload stalled before the end of the file
  zh-CN: 上传在文件传完之前停滞了
