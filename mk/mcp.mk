# The tests of /mcp drive it with the official TypeScript client.
MCP_CLIENT := tests/testdata/mcpclient
TEST_PACKAGES += npm
TEST_NEEDS += $(MCP_CLIENT)/node_modules/.package-lock.json
LINTERS += lint-mcp-client

lint-mcp-client:
	@scripts/deps.sh npm
	node --check $(MCP_CLIENT)/client.js

$(MCP_CLIENT)/node_modules/.package-lock.json: $(MCP_CLIENT)/package-lock.json
	@scripts/deps.sh npm
	cd $(MCP_CLIENT) && npm ci --ignore-scripts --no-audit --no-fund
