// Command xagent-ssh-connector gives agents commands, shells and files on hosts whose
// addresses and keys they never see.
package main

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/ssh/internal/api"
)

//go:embed VERSION
var version string

//go:embed skill
var skill embed.FS

func main() { connector.Main(api.Definition(version, skill)) }
