database_connector:
  api_key: throw-away-database-key
  databases:
    - {id: shop, display_name: Shop, type: sqlite, path: shop.db, writable: true}
