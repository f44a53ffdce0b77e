// Command xagent-weixin-connector connects xAgent to WeChat.
package main

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/weixin/internal/api"
)

//go:embed VERSION
var version string

//go:embed skill
var skill embed.FS

func main() { connector.Main(api.Definition(version, skill)) }
