package file

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// uploadLimits bounds memory, since each upload holds a buffer for one chunk for as long as its sender takes.
// An upload that waits holds none. The wait is shorter than the pause after which a request's body is given up.
var uploadLimits = fair.Limits{Total: 32, Share: 4, Reserve: 16, Queue: 64, Wait: 20 * time.Second}

// Save stores a file of the user's, whose id a file_ref argument or a message takes. An empty type is guessed.
func (svc *Service) Save(
	ctx context.Context, u core.User, name, mimeType string, content io.Reader,
) (core.File, error) {
	release, err := svc.uploads.Acquire(ctx, u.ID)
	if errors.Is(err, fair.ErrBusy) {
		return core.File{}, core.NewError(core.TooMany, "file.too_many_uploads")
	}
	if err != nil {
		return core.File{}, err
	}
	defer release()

	// One byte past the limit is enough to tell that the file is too large.
	upload, err := svc.store.Upload(ctx, u.ID, name, mimeType, io.LimitReader(content, svc.maxBytes+1))
	if errors.Is(err, storage.ErrNotStored) {
		return core.File{}, err
	}
	if err != nil {
		return core.File{}, core.WrapError(err, core.Invalid, "file.upload_broke_off")
	}
	defer upload.Close()
	if upload.Size > svc.maxBytes {
		return core.File{}, core.NewError(core.TooLarge, "file.too_large", core.ByteSize(svc.maxBytes))
	}
	err = svc.store.Write(ctx, storage.OnFile(u.ID, upload.ID), func(ctx context.Context, tx *storage.Tx) error {
		return tx.AddFile(ctx, upload)
	})
	if err != nil {
		return core.File{}, err
	}
	return upload.File, nil
}
