// Command xagent-database-connector gives an xAgent server access to PostgreSQL,
// MySQL, MariaDB and SQLite databases, and keeps their addresses and accounts to itself.
package main

import (
	"embed"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/database/internal/api"
)

var (
	//go:embed VERSION
	version string
	//go:embed skill
	skill embed.FS
)

func main() { connector.Main(api.Definition(version, skill)) }
