package tools

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxParams is the most that the engines' protocols carry.
const maxParams = 32766

type statementArgs struct {
	SQL    string            `json:"sql" jsonschema:"One SQL statement, in the dialect of the database."`
	Params []json.RawMessage `json:"params,omitempty" jsonschema:"Values for the placeholders: ?, or $1 on PostgreSQL."`
}

type executeArgs struct {
	statementArgs
	MaxAffected *int `json:"max_affected_rows,omitempty" min:"0" jsonschema:"Roll back if it would change more rows."`
}

type exportResult struct {
	Files    []protocol.File `json:"files"`
	Messages []string        `json:"messages,omitempty"`
}

// onDatabase gives a tool its database and its time limit, and words its errors.
func onDatabase[In, Out any](
	dbs Databases, run func(context.Context, *tool.Call, Access, In) (Out, error),
) func(context.Context, *tool.Call, In) (Out, error) {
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
			err = failure(protocol.CodeTimeout, "statement.timed_out", timeout)
		case errors.Is(err, context.Canceled):
			err = failure(protocol.CodeCanceled, "statement.canceled")
		}
		return out, Public(err)
	}
}

// ErrNotConfigured is the error of a login whose database has left the settings.
var ErrNotConfigured = failure(protocol.CodeResourceNotFound, "settings.gone")

// failure makes an error that users may read, with a text from the catalog.
func failure(code protocol.Code, text locale.Code, args ...any) error {
	return &protocol.Error{Code: code, Message: core.Texts.English(text, args...)}
}

var codes = map[driver.ErrorKind]protocol.Code{
	driver.Failed:         protocol.CodeToolFailed,
	driver.Refused:        protocol.CodeInvalidArguments,
	driver.Unreachable:    protocol.CodeToolFailed,
	driver.Busy:           protocol.CodeTimeout,
	driver.NotAdmitted:    protocol.CodeToolFailed,
	driver.BadLogin:       protocol.CodeNotAuthenticated,
	driver.OutcomeUnknown: protocol.CodeOutcomeUnknown,
}

// Public turns a driver's error into one that users may read. Any other stays as it is.
func Public(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		retryable := e.Kind == driver.Unreachable || e.Kind == driver.Busy
		return &protocol.Error{Code: codes[e.Kind], Message: e.Error(), Retryable: retryable}
	}
	return err
}

func (in statementArgs) run(
	ctx context.Context, db Access, r driver.Request, sink driver.Sink,
) (driver.Outcome, error) {
	if len(in.Params) > maxParams {
		return driver.Outcome{}, driver.Errorf(driver.Refused, "params has more than %d values", maxParams)
	}
	r.SQL = in.SQL
	r.Params = in.Params
	out, err := db.Run(ctx, r, sink)
	if len(out.Messages) > 0 { // a warning may quote the statement, as an error does
		secrets := in.secrets(engines[db.Type])
		for i, message := range out.Messages {
			out.Messages[i] = hideIn(message, secrets)
		}
	}
	return out, err
}

func query(ctx context.Context, _ *tool.Call, db Access, in statementArgs) (json.RawMessage, error) {
	return in.table(ctx, db, driver.Request{})
}

func execute(ctx context.Context, _ *tool.Call, db Access, in executeArgs) (json.RawMessage, error) {
	if !db.Writable {
		return nil, failure(protocol.CodeToolFailed, "statement.read_only", db.Label)
	}
	return in.table(ctx, db, driver.Request{Write: true, MaxAffected: in.MaxAffected})
}

func (in statementArgs) table(ctx context.Context, db Access, r driver.Request) (json.RawMessage, error) {
	rows := newJSONRows(db.Limits)
	defer rows.release()
	if r.Write {
		rows.room -= writeBytes
	}
	r.MaxRowBytes = db.MaxBytes
	out, err := in.run(ctx, db, r, rows)
	if err != nil {
		return nil, err
	}
	return rows.result(out), nil
}
