LINTERS += lint-extension
.PHONY: test-idle

# The tests type into real editors: CodeMirror, Monaco, Ace and Quill.
TEST_PACKAGES += npm
TEST_NEEDS += services/browser/node_modules/.package-lock.json

# The extension and the page script are JavaScript with JSDoc types. Nothing is built from them.
lint-extension: services/browser/node_modules/.package-lock.json
	cd services/browser && node_modules/.bin/tsc

services/browser/node_modules/.package-lock.json: services/browser/package-lock.json
	@scripts/deps.sh npm
	cd services/browser && npm ci --no-audit --no-fund

# Leaves the extension alone for more than five minutes, which is too long for make test.
test-idle:
	@scripts/deps.sh chromium
	go test -tags idle -run TestExtensionSurvivesFiveIdleMinutes -count 1 -v ./services/browser
