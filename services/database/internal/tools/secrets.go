package tools

import (
	"context"
	"errors"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var engines = map[string]sqltext.Engine{
	"postgresql": sqltext.PostgreSQL,
	"mysql":      sqltext.MySQL,
	"mariadb":    sqltext.MySQL,
	"sqlite":     sqltext.SQLite,
}

// secrets is what the arguments of a call hold that nobody may see.
type secrets struct {
	// arguments has those that hold a secret, with it hidden.
	arguments map[string]any
	// written has the secrets as the arguments have them, and spellings as a person would type them.
	written, spellings []string
}

func (s secrets) all() []string { return slices.Concat(s.written, s.spellings) }

// withStatements is the arguments of a tool that runs SQL.
type withStatements interface {
	secrets(engine sqltext.Engine) secrets
}

func (in statementArgs) secrets(engine sqltext.Engine) secrets {
	found := sqltext.HideSecrets(in.SQL, in.Params, engine, protocol.Hidden)
	if len(found.Written) == 0 {
		return secrets{}
	}
	hidden := map[string]any{"sql": found.SQL}
	if len(found.Params) > 0 {
		hidden["params"] = found.Params
	}
	return secrets{arguments: hidden, written: found.Written, spellings: found.Spellings}
}

// statementTool makes a tool that tells the host which secrets its statements hold, and keeps them out of its errors.
func statementTool[In withStatements, Out any](
	dbs Databases,
	spec tool.Spec,
	run func(context.Context, *tool.Call, Access, In) (Out, error),
	describe func(context.Context, Databases, *tool.Call, In) (protocol.Description, error),
) tool.Tool {
	onItsDatabase := onDatabase(dbs, run)
	t := tool.New(spec, func(ctx context.Context, call *tool.Call, in In) (Out, error) {
		resource, _ := dbs.Resource(call.Binding.Resource)
		out, err := onItsDatabase(ctx, call, in)
		if err != nil {
			err = withoutSecrets(err, in.secrets(engines[resource.Type]).all())
		}
		return out, err
	})
	return tool.Describable(t, func(ctx context.Context, call *tool.Call, in In) (protocol.Description, error) {
		resource, ok := dbs.Resource(call.Binding.Resource)
		if !ok {
			return protocol.Description{}, ErrNotConfigured
		}
		found := in.secrets(engines[resource.Type])
		d, err := describe(ctx, dbs, call, in)
		if err != nil || found.arguments == nil {
			return d, withoutSecrets(err, found.all())
		}
		d.Spellings = found.spellings
		d.Arguments, err = call.ArgumentsWith(found.arguments)
		return d, err
	})
}

// withoutSecrets cleans an error in which the database quotes the statement or a value.
func withoutSecrets(err error, secrets []string) error {
	public, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		return err
	}
	cleaned := *public
	cleaned.Message = sqltext.HideIn(public.Message, secrets, protocol.Hidden)
	return &cleaned
}

// hideInMessages cleans the warnings of a statement, which may quote it as an error does.
func hideInMessages(out driver.Outcome, found secrets) {
	for i, message := range out.Messages {
		out.Messages[i] = sqltext.HideIn(message, found.all(), protocol.Hidden)
	}
}
