# Changes need a restart. See docs/feishu.md.
feishu_connector:
