// Package tools holds the database tools, written against the driver contract.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// ExecuteID is the one tool that writes.
const ExecuteID = "db_execute_sql"

// maxParams is the most that the engines' protocols carry.
const maxParams = 32766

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

type statementArgs struct {
	SQL    string            `json:"sql" jsonschema:"One SQL statement, in the dialect of the database."`
	Params []json.RawMessage `json:"params,omitempty" jsonschema:"Values for the placeholders: $1, $2 on PostgreSQL, and ? on MySQL, MariaDB and SQLite."`
}

type executeArgs struct {
	statementArgs
	MaxAffected *int `json:"max_affected_rows,omitempty" min:"0" jsonschema:"Roll back if the INSERT, UPDATE or DELETE would change more rows than this."`
}

type listResult struct {
	Resources []Resource `json:"resources"`
}

type exportResult struct {
	Files []protocol.File `json:"files"`
}

// New returns the five tools.
func New(dbs Databases) []tool.Tool {
	return []tool.Tool{
		tool.New(tool.Spec{ID: "db_list", Title: "List databases", Effect: protocol.EffectRead, ChannelWide: true,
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
			Description: "Show tables and views with their columns, keys, indexes and comments. A large database gives only names: ask again with table."},
			onDatabase(dbs, getInfo)),
		tool.New(tool.Spec{ID: "db_query", Title: "Query a database", Effect: protocol.EffectRead,
			Description: "Run one read-only SQL statement and return its rows. Truncated means that a limit on rows or bytes left some out."},
			onDatabase(dbs, query)),
		tool.New(tool.Spec{ID: ExecuteID, Title: "Change a database", Effect: protocol.EffectWrite,
			Description: "Run and commit one SQL statement that changes data or schema. Set max_affected_rows on an UPDATE or DELETE."},
			onDatabase(dbs, execute)),
		tool.New(tool.Spec{ID: "db_export", Title: "Export to CSV", Effect: protocol.EffectRead,
			Description: "Run one read-only SQL statement and return all its rows as a CSV file."},
			onDatabase(dbs, export)),
	}
}

// onDatabase gives a tool its database and its time limit, and words its errors.
func onDatabase[In, Out any](dbs Databases, run func(context.Context, *tool.Call, Access, In) (Out, error)) func(context.Context, *tool.Call, In) (Out, error) {
	return func(ctx context.Context, call *tool.Call, in In) (out Out, err error) {
		var timeout time.Duration
		err = dbs.Use(call.Binding, func(db Access) (err error) {
			timeout = db.Timeout
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			out, err = run(ctx, call, db, in)
			return err
		})
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			err = tool.Errorf(protocol.CodeTimeout, "the statement was stopped after %s (query_timeout_seconds); nothing was changed", timeout)
		case errors.Is(err, context.Canceled):
			err = tool.Errorf(protocol.CodeCanceled, "the statement was canceled; nothing was changed")
		}
		return out, Public(err)
	}
}

var codes = map[driver.ErrorKind]protocol.Code{
	driver.Failed: protocol.CodeToolFailed, driver.Refused: protocol.CodeInvalidArguments, driver.Unreachable: protocol.CodeToolFailed,
	driver.BadLogin: protocol.CodeNotAuthenticated, driver.OutcomeUnknown: protocol.CodeOutcomeUnknown,
}

// Public turns a driver's error into one that users may read. Any other stays as it is.
func Public(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return &protocol.Error{Code: codes[e.Kind], Message: e.Message, Retryable: e.Kind == driver.Unreachable}
	}
	return err
}

func (in statementArgs) run(ctx context.Context, db Access, r driver.Request, sink driver.Sink) (driver.Outcome, error) {
	if len(in.Params) > maxParams {
		return driver.Outcome{}, driver.Errorf(driver.Refused, "params has more than %d values", maxParams)
	}
	r.SQL, r.Params = in.SQL, in.Params
	return db.Run(ctx, r, sink)
}

func query(ctx context.Context, _ *tool.Call, db Access, in statementArgs) (json.RawMessage, error) {
	return in.table(ctx, db, driver.Request{})
}

func execute(ctx context.Context, _ *tool.Call, db Access, in executeArgs) (json.RawMessage, error) {
	if !db.Writable {
		return nil, tool.Failf("the database %q is read-only; its admin can set writable: true", db.Label)
	}
	return in.table(ctx, db, driver.Request{Write: true, MaxAffected: in.MaxAffected})
}

func (in statementArgs) table(ctx context.Context, db Access, r driver.Request) (json.RawMessage, error) {
	rows := newJSONRows(db.Limits)
	defer rows.release()
	r.MaxRowBytes = db.MaxBytes
	out, err := in.run(ctx, db, r, rows)
	if err != nil {
		return nil, err
	}
	return rows.result(out, r.Write), nil
}
