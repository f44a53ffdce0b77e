# Changes apply without a restart. See docs/telegram.md.
telegram_connector:
