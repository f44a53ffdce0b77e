# The crash drill and the fuzz targets. docs/reliability.md says what they check.
TEST_PACKAGES += util-linux
.PHONY: drill fuzz

SEED ?= 1
STORE ?= SQLite|PostgreSQL
FUZZTIME ?= 3m

# One store at a time, so that neither slows the other's recovery.
drill:
	@scripts/deps.sh postgresql util-linux
	cd tests && go test -count 1 -v -parallel 1 -timeout 60m -run '^TestDrill$$/^($(STORE))$$' \
		-drill.seed $(SEED) -drill.messages 2000 -drill.faults 100 -drill.users 8 -drill.limit 15s $(DRILLFLAGS)

# Go fuzzes one target at a time. A failure does not stop the others.
# Left alone, it spends up to a minute on shrinking each new input, and tries no others meanwhile.
fuzz:
	@files=$$(go list -f '{{$$dir := .Dir}}{{range .TestGoFiles}}{{$$dir}}/{{.}} {{end}}{{range .XTestGoFiles}}{{$$dir}}/{{.}} {{end}}' $(PKGS)) || exit 1; \
	failed=; for file in $$files; do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*testing\.F).*/\1/p' $$file); do \
			echo "$$target in $$(dirname $$file)"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $$(dirname $$file) || failed="$$failed $$target"; \
		done; \
	done; \
	[ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }
