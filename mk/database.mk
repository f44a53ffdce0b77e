# The database connector behind PgBouncer, and on MySQL. docs/database.md says what is tested where.
TEST_PACKAGES += pgbouncer
.PHONY: test-mysql

# The connector's tests, with MySQL in MariaDB's place. MYSQLD=/path/to/mysqld names the server.
test-mysql:
	@scripts/deps.sh postgresql pgbouncer
	mysqld=$$(MYSQLD='$(MYSQLD)' scripts/mysqld.sh) && cd services/database && \
		MYSQLD=$$mysqld go test -count 1 -timeout 20m $(TESTFLAGS) . -mysql
