package file

import (
	"context"
	"io"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Open opens one of the user's files. Its type is whatever the sender claimed, so serve it as an attachment.
func (svc *Service) Open(ctx context.Context, u core.User, id core.FileID) (core.File, io.ReadSeeker, error) {
	f, err := Find(ctx, svc.store.Reader, u, id)
	if err != nil {
		return core.File{}, nil, err
	}
	return f, svc.store.Content(ctx, f), nil
}

// Find describes one of the user's files. It takes a Reader, so that a transaction can use it.
func Find(ctx context.Context, r storage.Reader, u core.User, id core.FileID) (core.File, error) {
	f, err := r.File(ctx, u.ID, id)
	if core.IsNotFound(err) {
		return core.File{}, core.NewError(core.NotFound, "file.not_found_or_expired")
	}
	return f, err
}
