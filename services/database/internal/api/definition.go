// Package api wires the database tools and drivers to the connector kit.
package api

import (
	"io/fs"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
)

// Definition is the database connector.
func Definition(version string, skill fs.FS) connector.Definition[Settings] {
	return connector.Definition[Settings]{
		Info: connector.Info{
			CardID:       "resource.database",
			Name:         core.Texts.English("card.name"),
			Description:  core.Texts.English("card.description"),
			Version:      version,
			Provider:     "database",
			Multiple:     true,
			Files:        true,
			DataClasses:  []string{"database_schema", "database_rows"},
			Skill:        skill,
			Translations: core.Texts.Translations(),
		},
		Command:    "database",
		ConfigRoot: "database_connector",
		Port:       19094,
		Defaults:   Settings{QueryTimeoutSeconds: 30, MaxRows: 500, MaxResultBytes: 1 << 20, MaxConnections: 16},
		Check:      check,
		Watch:      []string{"certs"},
		New:        newService,
	}
}
