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
	"github.com/xagent-fleet/xagent/services/database/internal/tools/change"
)

// maxParams is the most that the engines' protocols carry.
const maxParams = 32766

type statementArgs struct {
	SQL string `json:"sql" jsonschema:"One SQL statement, in the dialect of the database."`
	paramArgs
}

type paramArgs struct {
	Params []json.RawMessage `json:"params,omitempty" jsonschema:"Values for the placeholders: ?, or $1 on PostgreSQL."`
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
	driver.Rejected:       protocol.CodeToolFailed,
	driver.BadValue:       protocol.CodeToolFailed,
}

// Public turns a driver's error into one that users may read. Any other stays as it is.
func Public(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		retryable := e.Kind == driver.Unreachable || e.Kind == driver.Busy
		return &protocol.Error{Code: codes[e.Kind], Message: e.Error(), Retryable: retryable}
	}
	return err
}

func checkParams(params []json.RawMessage) error {
	if len(params) > maxParams {
		return driver.Errorf(driver.Refused, "params has more than %d values", maxParams)
	}
	return nil
}

// read runs the statement as a query.
func (in statementArgs) read(
	ctx context.Context, db Access, maxRowBytes int, sink driver.Sink,
) (driver.Outcome, error) {
	if err := checkParams(in.Params); err != nil {
		return driver.Outcome{}, err
	}
	out, err := db.Run(ctx, driver.Request{SQL: in.SQL, Params: in.Params, MaxRowBytes: maxRowBytes}, sink)
	if len(out.Messages) > 0 {
		hideInMessages(out, in.secrets(engines[db.Type]))
	}
	return out, err
}

func query(ctx context.Context, _ *tool.Call, db Access, in statementArgs) (json.RawMessage, error) {
	rows := newJSONRows(db.Limits)
	defer rows.release()
	out, err := in.read(ctx, db, db.MaxBytes, rows)
	if err != nil {
		return nil, err
	}
	return rows.result(out), nil
}

// describeRead refuses a query that cannot run, so that nobody is asked about it.
func describeRead(ctx context.Context, dbs Databases, call *tool.Call, in statementArgs) (protocol.Description, error) {
	if call.Context.Brief {
		return protocol.Description{}, Public(checkParams(in.Params))
	}
	check := func(ctx context.Context, _ *tool.Call, db Access, in statementArgs) (protocol.Description, error) {
		if err := checkParams(in.Params); err != nil {
			return protocol.Description{}, err
		}
		return protocol.Description{}, change.Check(ctx, db.Driver, driver.Request{SQL: in.SQL, Params: in.Params})
	}
	return onDatabase(dbs, check)(ctx, call, in)
}
