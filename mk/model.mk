# Tasks for a real model. docs/models.md says what they check.
.PHONY: test-model

test-model:
	@[ -n "$$OPENAI_BASE_URL" ] && [ -n "$$XAGENT_MODEL" ] || { \
		echo "make test-model needs OPENAI_BASE_URL and XAGENT_MODEL, and OPENAI_API_KEY if that API wants a key. There is no default URL." >&2; exit 1; }
	@scripts/deps.sh postgresql
	cd tests/realmodel && go test -tags realmodel -count 1 -v -timeout 0 -run '^TestRealModel$$/($(TASK))' $(MODELFLAGS)
