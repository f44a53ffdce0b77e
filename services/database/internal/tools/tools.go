// Package tools holds the database tools, written against the driver contract.
package tools

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// The tools that others name. ExecuteID and UndoID are those that write.
const (
	ExecuteID = "db_execute_sql"
	UndoID    = "db_undo"
	queryID   = "db_query"
)

// Resource is a database as users and models know it.
type Resource struct {
	Key         string `json:"resource_key"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`
	Writable    bool   `json:"writable"`
	// Schema is where a table that a statement names without one usually is.
	Schema string `json:"-"`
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

// New returns the six tools.
func New(dbs Databases) []tool.Tool {
	return []tool.Tool{
		tool.New(tool.Spec{
			ID:          "db_list",
			Title:       core.Texts.English("tool.list.title"),
			Description: core.Texts.English("tool.list.description"),
			Effect:      protocol.EffectRead,
			ChannelWide: true,
			Listing:     "resources",
		}, list(dbs)),
		tool.New(tool.Spec{
			ID:          "db_getinfo",
			Title:       core.Texts.English("tool.getinfo.title"),
			Description: core.Texts.English("tool.getinfo.description"),
			Effect:      protocol.EffectRead,
		}, onDatabase(dbs, getInfo)),
		statementTool(dbs, tool.Spec{
			ID:          queryID,
			Title:       core.Texts.English("tool.query.title"),
			Description: core.Texts.English("tool.query.description"),
			Effect:      protocol.EffectRead,
			Plain:       []string{protocol.ArgResourceKey},
		}, query, describeRead),
		statementTool(dbs, tool.Spec{
			ID:          ExecuteID,
			Title:       core.Texts.English("tool.execute.title"),
			Description: core.Texts.English("tool.execute.description"),
			Effect:      protocol.EffectWrite,
			Plain:       []string{protocol.ArgResourceKey, "max_affected_rows"},
			Traits: protocol.Traits{
				ReportsOperations: true,
				ReportsRows:       true,
				PreviewReadsAs:    queryID,
				UndoneBy:          UndoID,
			},
			GuardsItself: true,
		}, execute, describeExecute),
		undoTool(dbs, tool.Spec{
			ID:          UndoID,
			Title:       core.Texts.English("tool.undo.title"),
			Description: core.Texts.English("tool.undo.description"),
			Effect:      protocol.EffectWrite,
			Plain:       []string{protocol.ArgResourceKey, "undo_id"},
			Traits: protocol.Traits{
				ReportsOperations: true,
				ReportsRows:       true,
				CoveredBy:         []string{ExecuteID},
				PreviewReadsAs:    queryID,
				UndoneBy:          UndoID,
			},
			GuardsItself: true,
		}),
		statementTool(dbs, tool.Spec{
			ID:          "db_export",
			Title:       core.Texts.English("tool.export.title"),
			Description: core.Texts.English("tool.export.description"),
			Effect:      protocol.EffectRead,
			Plain:       []string{protocol.ArgResourceKey},
		}, export, describeRead),
	}
}

func list(dbs Databases) func(context.Context, *tool.Call, struct{}) (listResult, error) {
	return func(_ context.Context, call *tool.Call, _ struct{}) (listResult, error) {
		var out listResult
		for _, b := range call.Bindings {
			if r, ok := dbs.Resource(b.Resource); ok {
				out.Resources = append(out.Resources, r)
			}
		}
		return out, nil
	}
}
