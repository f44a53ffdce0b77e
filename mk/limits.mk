# The stated limits, tried under a memory cap. docs/reliability.md has the figures.
.PHONY: test-limits

test-limits:
	@scripts/deps.sh util-linux postgresql mariadb-server openssh-server chromium
	cd tests/limits && go test -tags limits -count 1 -v -timeout 20m .
