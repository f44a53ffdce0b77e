# Changes apply without a restart. See docs/wechat.md.
wechat_connector:
