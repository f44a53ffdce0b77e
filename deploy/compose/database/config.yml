# Changes apply without a restart. See docs/database.md.
database_connector:
  databases:
    # - {id: sales, display_name: Sales, type: postgresql, host: db1.example.com, port: 5432, database_name: sales}
