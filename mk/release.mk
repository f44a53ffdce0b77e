# Installing, releasing and images: see docs/releases.md and docs/deploy.md.
PREFIX ?= /usr/local
DIST ?= dist

TEST_PACKAGES += buildah curl git openssl systemd
TEST_NEEDS += $(addprefix $(TOOLS)/,docker-compose kustomize promtool)
LINTERS += lint-workflows
.PHONY: install dist image publish

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/xagent-server $(CONNECTORS:%=bin/xagent-%-connector) "$(DESTDIR)$(PREFIX)/bin/"

dist:
	go run ./deploy/release -out "$(DIST)" -service "$(SERVICE)" -platforms "$(PLATFORMS)"

image:
	$(if $(filter server $(CONNECTORS),$(SERVICE)),,$(error set SERVICE to one of: server $(CONNECTORS)))
	@scripts/deps.sh buildah
	$(MAKE) --no-print-directory build-$(SERVICE)
	deploy/image/build.sh $(SERVICE) bin/xagent-$(SERVICE)$(if $(filter server,$(SERVICE)),,-connector) \
		--tag $(or $(IMAGE),xagent-$(SERVICE))

publish:
	deploy/publish.sh "$${TAG:?set TAG to services/<name>/vX.Y.Z}"

lint-workflows: $(TOOLS)/actionlint
	$(TOOLS)/actionlint .github/workflows/*.yml

$(addprefix $(TOOLS)/,actionlint docker-compose kustomize promtool):
	deploy/check-tool.sh $@
