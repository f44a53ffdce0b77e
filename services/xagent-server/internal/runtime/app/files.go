package app

import (
	"context"
	"errors"
	"io"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// uploads bounds the files that wait on disk on their way to the store.
var uploads = make(chan struct{}, 4)

// SaveFile stores a file of the user's, whose id a file_ref argument or Post takes. An empty type is guessed.
func (a *App) SaveFile(ctx context.Context, u core.User, name, mimeType string, content io.Reader) (core.File, error) {
	select {
	case uploads <- struct{}{}:
		defer func() { <-uploads }()
	case <-ctx.Done():
		return core.File{}, ctx.Err()
	}
	limit := a.parts.Limits.MaxFileBytes
	f, err := a.store.Spool(name, mimeType, io.LimitReader(content, limit+1))
	if errors.Is(err, storage.ErrSpool) {
		return core.File{}, err
	} else if err != nil {
		return core.File{}, core.WrapError(err, core.Invalid, "file.upload_broke_off")
	}
	defer f.Close()
	if f.Size > limit {
		return core.File{}, core.NewError(core.TooLarge, "file.too_large", core.ByteSize(limit))
	}
	f.UserID = u.ID
	return f.File, a.store.Write(ctx, func(ctx context.Context, tx *storage.Tx) error { return tx.AddFile(ctx, f) })
}

// File opens one of the user's files. Its type is whatever the sender claimed, so serve it as an attachment.
func (a *App) File(ctx context.Context, u core.User, id core.FileID) (core.File, io.ReadSeeker, error) {
	f, err := findFile(ctx, a.store.Reader, u, id)
	if err != nil {
		return f, nil, err
	}
	return f, a.store.Content(ctx, f), nil
}

func findFile(ctx context.Context, r storage.Reader, u core.User, id core.FileID) (core.File, error) {
	f, err := r.File(ctx, u.ID, id)
	if core.IsNotFound(err) {
		return f, core.NewError(core.NotFound, "file.not_found_or_expired")
	}
	return f, err
}
