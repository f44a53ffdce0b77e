// Package tools holds the database tools, written against the driver contract.
package tools

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// ExecuteID is the one tool that writes.
const ExecuteID = "db_execute_sql"

// Resource is a database as users and models know it.
type Resource struct {
	Key         string `json:"resource_key"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`
	Writable    bool   `json:"writable"`
}

// Limits bound one call.
type Limits struct {
	Timeout           time.Duration
	MaxRows, MaxBytes int
}

// Access is one login's way to its database.
type Access struct {
	Resource
	Limits
	driver.Driver
}

// Databases is what the tools need of the connector.
type Databases interface {
	// Resource describes a configured database.
	Resource(key string) (Resource, bool)
	// Use lends a login's access to use, and returns its error.
	Use(b tool.Binding, use func(Access) error) error
}

type listResult struct {
	Resources []Resource `json:"resources"`
}

// New returns the five tools.
func New(dbs Databases) []tool.Tool {
	return []tool.Tool{
		tool.New(tool.Spec{ID: "db_list", Title: "List databases", Effect: protocol.EffectRead, ChannelWide: true,
			Listing:     "resources",
			Description: "List the databases that the user has connected, each with its resource_key and SQL dialect."},
			func(_ context.Context, call *tool.Call, _ struct{}) (out listResult, _ error) {
				for _, b := range call.Bindings {
					if r, ok := dbs.Resource(b.Resource); ok {
						out.Resources = append(out.Resources, r)
					}
				}
				return out, nil
			}),
		tool.New(tool.Spec{ID: "db_getinfo", Title: "Describe a database", Effect: protocol.EffectRead,
			Description: "Show tables and views with their columns, keys, indexes and comments. " +
				"A large database gives only names: ask again with table."},
			onDatabase(dbs, getInfo)),
		statementTool(dbs, tool.Spec{
			ID: "db_query", Title: "Query a database", Effect: protocol.EffectRead,
			Description: "Run one read-only SQL statement and return its rows. " +
				"Truncated means that a limit on rows or bytes left some out.",
			Plain: []string{protocol.ArgResourceKey},
		}, onDatabase(dbs, query)),
		statementTool(dbs, tool.Spec{
			ID: ExecuteID, Title: "Change a database", Effect: protocol.EffectWrite,
			Description: "Run and commit one SQL statement that changes data or schema. " +
				"Set max_affected_rows on an UPDATE or DELETE.",
			Plain: []string{protocol.ArgResourceKey, "max_affected_rows"},
		}, onDatabase(dbs, execute)),
		statementTool(dbs, tool.Spec{
			ID: "db_export", Title: "Export to CSV", Effect: protocol.EffectRead,
			Description: "Run one read-only SQL statement and return all its rows as a CSV file.",
			Plain:       []string{protocol.ArgResourceKey},
		}, onDatabase(dbs, export)),
	}
}
