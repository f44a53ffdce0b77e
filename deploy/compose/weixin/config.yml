# Changes need a restart. See docs/wechat.md.
wechat_connector:
