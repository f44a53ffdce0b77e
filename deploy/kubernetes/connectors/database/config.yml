# Changes apply without a restart. See docs/database.md.
database_connector:
