telegram_connector:
  api_key: throw-away-telegram-key
  api_base_url: ${TELEGRAM_URL}
  pace_percent: 0
