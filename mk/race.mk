# The tests of the kit and the services, under the race detector and goleak. docs/reliability.md says more.
RACE_PKGS := $(patsubst %,./%/...,$(filter pkg services/%,$(MODULES)))
.PHONY: test-race

# The race detector needs cgo, and so a C compiler. Nothing that is shipped is built this way.
test-race: $(TOOLS)/gotestsum services/browser/node_modules/.package-lock.json
	@scripts/deps.sh gcc libc6-dev $(TEST_PACKAGES)
	CGO_ENABLED=1 $(TOOLS)/gotestsum --format pkgname -- -race -count 1 -timeout 20m $(TESTFLAGS) \
		$(if $(filter file,$(origin PKGS)),$(RACE_PKGS),$(PKGS))
