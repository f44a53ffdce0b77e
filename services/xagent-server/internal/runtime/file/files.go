package file

import (
	"context"
	"errors"
	"io"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// uploads bounds the files that wait on disk on their way to the store.
var uploads = make(chan struct{}, 4)

// Save stores a file of the user's, whose id a file_ref argument or Post takes. An empty type is guessed.
func (svc *Service) Save(ctx context.Context, u core.User, name, mimeType string, content io.Reader) (core.File, error) {
	select {
	case uploads <- struct{}{}:
		defer func() { <-uploads }()
	case <-ctx.Done():
		return core.File{}, ctx.Err()
	}
	limit := svc.maxBytes
	f, err := svc.store.Upload(ctx, u.ID, name, mimeType, io.LimitReader(content, limit+1))
	if errors.Is(err, storage.ErrNotStored) {
		return core.File{}, err
	} else if err != nil {
		return core.File{}, core.WrapError(err, core.Invalid, "file.upload_broke_off")
	}
	defer f.Close()
	if f.Size > limit {
		return core.File{}, core.NewError(core.TooLarge, "file.too_large", core.ByteSize(limit))
	}
	return f.File, svc.store.Write(ctx, storage.OnFile(u.ID, f.ID), func(ctx context.Context, tx *storage.Tx) error { return tx.AddFile(ctx, f) })
}

// Open opens one of the user's files. Its type is whatever the sender claimed, so serve it as an attachment.
func (svc *Service) Open(ctx context.Context, u core.User, id core.FileID) (core.File, io.ReadSeeker, error) {
	f, err := Find(ctx, svc.store.Reader, u, id)
	if err != nil {
		return f, nil, err
	}
	return f, svc.store.Content(ctx, f), nil
}

func Find(ctx context.Context, r storage.Reader, u core.User, id core.FileID) (core.File, error) {
	f, err := r.File(ctx, u.ID, id)
	if core.IsNotFound(err) {
		return f, core.NewError(core.NotFound, "file.not_found_or_expired")
	}
	return f, err
}
