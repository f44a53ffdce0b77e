tool.title:
  en: Send a %s message
  zh-CN: 发送%s消息
tool.description:
  en: >-
    Sends text, a file or both to the %s chat that the user has bound. A reply in the current conversation needs
    no tool.
  zh-CN: 向用户绑定的%s会话发送文本、文件或两者。回复当前会话不需要此工具。
tool.text:
  en: The message, in Markdown. A long one is split.
  zh-CN: 消息内容，使用 Markdown。过长的消息会被拆分。
tool.file:
  en: A file to send after the text.
  zh-CN: 在文本之后发送的文件。
tool.partly_sent:
  en: "only a part of the message was sent: %s"
  zh-CN: 消息只发出了一部分：%s
