package call

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// File finds the file that a call names in a file_ref. A model reaches only the files of its own session.
// For any other file, the error is a *protocol.Error.
func File(ctx context.Context, r storage.Reader, c core.Call, ref string) (core.File, error) {
	f, err := r.File(ctx, c.UserID, core.FileID(core.Trim(ref)))
	if err != nil && !core.IsNotFound(err) {
		return core.File{}, err
	}
	ofAnotherSession := c.Source == core.SourceTurn && f.SessionID != c.SessionID
	if err != nil || ofAnotherSession {
		return core.File{}, core.WireError(protocol.CodeInvalidArguments, "call.unknown_file", ref)
	}
	return f, nil
}
