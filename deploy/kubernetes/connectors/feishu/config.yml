# Changes apply without a restart. See docs/feishu.md.
feishu_connector:
