# Benchmarks of the built binaries. docs/performance.md says what they measure.
PEERS := tests/bench/testdata/peers
.PHONY: bench bench-queries bench-rows bench-start bench-chat bench-replicas bench-flood bench-scale bench-soak bench-ssh bench-changes

# The list fetches the modules, which cannot be done inside the namespace.
define benchmark
	@scripts/deps.sh postgresql iproute2
	go list -deps -test $(MODULES:%=./%/...) >/dev/null
	cd tests/bench && go test -run '^$$' -bench '^Benchmark$(1)$$' -benchtime 1x -timeout 60m -exec '$(CURDIR)/tests/bench/isolated.sh' . $(BENCHFLAGS)
endef

bench: $(PEERS)/node_modules/.package-lock.json
	$(call benchmark,Peers)

bench-rows: $(PEERS)/node_modules/.package-lock.json
	$(call benchmark,ManyRows)

bench-queries:
	$(call benchmark,Queries)

bench-start:
	$(call benchmark,Start)

bench-chat:
	$(call benchmark,Chat)

bench-replicas:
	$(call benchmark,Replicas)

bench-flood:
	$(call benchmark,Flood)

bench-scale:
	$(call benchmark,Scale)

bench-soak:
	$(call benchmark,Soak)

bench-ssh:
	@scripts/deps.sh openssh-server openssh-client
	go test -run '^$$' -bench Exec -benchtime 200x -count 3 ./services/ssh

bench-changes:
	@scripts/deps.sh postgresql mariadb-server
	go test -run '^$$' -bench Change -benchtime 200x ./services/database

# The lock has Toolbox for Linux alone, which npm ci refuses.
$(PEERS)/node_modules/.package-lock.json: $(PEERS)/package-lock.json
	@scripts/deps.sh npm
	cd $(PEERS) && npm install --no-save --ignore-scripts --no-audit --no-fund
