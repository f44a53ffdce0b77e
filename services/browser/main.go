// Command xagent-browser-connector lets an agent read and operate web pages, in a user's own Chrome or in a
// headless Chromium.
package main

import (
	"embed"
	"net"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/browser/internal/api"
)

var (
	//go:embed VERSION
	version string
	//go:embed skill
	skill embed.FS
)

func main() { connector.Main(api.Definition(version, skill, net.DefaultResolver)) }
