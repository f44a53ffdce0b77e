package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
)

// A secret this long cannot be part of an ordinary word.
const distinctSecret = 8

var engines = map[string]sqltext.Engine{
	"postgresql": sqltext.PostgreSQL,
	"mysql":      sqltext.MySQL,
	"mariadb":    sqltext.MySQL,
	"sqlite":     sqltext.SQLite,
}

// withStatement is the arguments of a tool that runs SQL.
type withStatement interface {
	secrets(engine sqltext.Engine) sqltext.Secrets
}

func (in statementArgs) secrets(engine sqltext.Engine) sqltext.Secrets {
	return sqltext.HideSecrets(in.SQL, in.Params, engine, protocol.Hidden)
}

// statementTool makes a tool that tells the host which secrets its statement holds, and keeps them out of its errors.
func statementTool[In withStatement, Out any](
	dbs Databases, spec tool.Spec, run func(context.Context, *tool.Call, In) (Out, error),
) tool.Tool {
	t := tool.New(spec, func(ctx context.Context, call *tool.Call, in In) (Out, error) {
		resource, _ := dbs.Resource(call.Binding.Resource)
		out, err := run(ctx, call, in)
		if err != nil {
			err = withoutSecrets(err, in.secrets(engines[resource.Type]))
		}
		return out, err
	})
	return tool.Describable(t, func(_ context.Context, call *tool.Call, in In) (protocol.Description, error) {
		resource, ok := dbs.Resource(call.Binding.Resource)
		if !ok {
			return protocol.Description{}, ErrNotConfigured
		}
		return describe(call, in.secrets(engines[resource.Type]))
	})
}

func describe(call *tool.Call, secrets sqltext.Secrets) (protocol.Description, error) {
	if len(secrets.Written) == 0 {
		return protocol.Description{}, nil
	}
	hidden := map[string]any{"sql": secrets.SQL}
	if len(secrets.Params) > 0 {
		hidden["params"] = secrets.Params
	}
	arguments, err := call.ArgumentsWith(hidden)
	return protocol.Description{Arguments: arguments, Spellings: secrets.Spellings}, err
}

// withoutSecrets cleans an error in which the database quotes the statement or a value.
func withoutSecrets(err error, secrets sqltext.Secrets) error {
	public, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		return err
	}
	cleaned := *public
	cleaned.Message = hideIn(public.Message, secrets)
	return &cleaned
}

func hideIn(message string, secrets sqltext.Secrets) string {
	if len(secrets.Written) == 0 {
		return message
	}
	values := slices.Concat(secrets.Written, secrets.Spellings)
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var text strings.Builder
	for at := 0; at < len(message); {
		width := secretAt(message, at, values)
		if width == 0 {
			text.WriteByte(message[at])
			at++
			continue
		}
		text.WriteString(protocol.Hidden)
		at += width
	}
	return text.String()
}

// cutMarks follow a value that a server, or the driver, has cut short.
var cutMarks = []string{"...", "…", "' at line", "' for key"}

// secretAt returns the length of the secret, or of the start of one that was cut short, at a place in the message.
func secretAt(message string, at int, values []string) int {
	for _, value := range values {
		n := 0
		for n < len(value) && at+n < len(message) && message[at+n] == value[n] {
			n++
		}
		if n == 0 {
			continue
		}
		ownWord := !insideWord(message, at) && !insideWord(message, at+n)
		cut := slices.ContainsFunc(cutMarks, func(mark string) bool { return strings.HasPrefix(message[at+n:], mark) })
		whole := n == len(value) && (n >= distinctSecret || ownWord)
		if whole || cut && ownWord {
			return n
		}
	}
	return 0
}

func insideWord(text string, at int) bool {
	isLetter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }
	return 0 < at && at < len(text) && isLetter(text[at-1]) && isLetter(text[at])
}
