package tools

import (
	"context"
	"encoding/json"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/tools/change"
)

type undoArgs struct {
	UndoID string `json:"undo_id" jsonschema:"The undo_id in the result of the change."`
}

func undoTool(dbs Databases, spec tool.Spec) tool.Tool {
	t := tool.New(spec, func(ctx context.Context, call *tool.Call, in undoArgs) (json.RawMessage, error) {
		undo, _, err := loadUndo(dbs, call, in)
		if err != nil {
			return nil, err
		}
		result, err := onDatabase(dbs, runUndo)(ctx, call, undo)
		return result, withoutSecrets(err, undo.Secrets())
	})
	return tool.Describable(t, func(ctx context.Context, call *tool.Call, in undoArgs) (protocol.Description, error) {
		undo, resource, err := loadUndo(dbs, call, in)
		if err != nil {
			return protocol.Description{}, err
		}
		d := describeOperations(undo.Operations(), resource)
		d.Summary = core.Texts.English("tool.undo.summary")
		if call.Context.Brief {
			return d, nil
		}
		forecast, err := onDatabase(dbs, previewUndo)(ctx, call, undo)
		d.Preview = forecast.Preview
		d.Guard = forecast.Guard
		return d, withoutSecrets(err, undo.Secrets())
	})
}

func loadUndo(dbs Databases, call *tool.Call, in undoArgs) (*change.Undo, Resource, error) {
	resource, ok := dbs.Resource(call.Binding.Resource)
	if !ok {
		return nil, resource, ErrNotConfigured
	}
	if !resource.Writable {
		return nil, resource, errReadOnly(resource)
	}
	undo, err := change.Call{Call: call, Engine: engines[resource.Type]}.LoadUndo(in.UndoID)
	return undo, resource, Public(err)
}

func previewUndo(ctx context.Context, _ *tool.Call, db Access, undo *change.Undo) (change.Forecast, error) {
	return undo.Preview(ctx, db.Driver)
}

func runUndo(ctx context.Context, _ *tool.Call, db Access, undo *change.Undo) (json.RawMessage, error) {
	done, err := undo.Run(ctx, db.Driver)
	if err != nil {
		return nil, err
	}
	rows := newJSONRows(db.Limits)
	defer rows.release()
	return withTotals(rows.result(done.Outcomes[0]), done), nil
}
