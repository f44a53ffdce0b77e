// Command xagent-feishu-connector connects xAgent to Feishu.
package main

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/feishu/internal/api"
)

//go:embed VERSION
var version string

//go:embed skill
var skill embed.FS

func main() { connector.Main(api.Definition(version, skill)) }
