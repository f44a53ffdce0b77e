# Changes need a restart. See docs/telegram.md.
telegram_connector:
