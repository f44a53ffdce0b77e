module github.com/xagent-fleet/xagent/deploy

go 1.26.0

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/nicksnyder/go-i18n/v2 v2.7.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

require (
	github.com/xagent-fleet/xagent/pkg v0.0.0
	go.yaml.in/yaml/v3 v3.0.6
)

replace github.com/xagent-fleet/xagent/pkg => ../pkg

replace github.com/xagent-fleet/xagent/testbed => ../testbed
