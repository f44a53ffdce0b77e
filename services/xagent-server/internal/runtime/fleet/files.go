package fleet

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const transferTimeout = 5 * time.Minute

// downloads bounds the files that are fetched at once.
var downloads = make(chan struct{}, 4)

// Upload gives a connector a stored file. A *protocol.Error means that it will never take this one.
func (f *Fleet) Upload(ctx context.Context, ch Channel, file core.File) (protocol.File, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	uploaded, err := ch.Client.Upload(ctx, ch.ID, file.Name, file.MIMEType, f.store.Content(ctx, file))
	if e, ok := errors.AsType[*client.StatusError](err); ok && e.Status < 500 && e.Status != http.StatusTooManyRequests {
		return uploaded, protocol.Errorf(protocol.CodeInvalidArguments, "%v", e)
	}
	return uploaded, err
}

// Download fetches a connector's file, as a new one of the server's. Close the result.
func (f *Fleet) Download(ctx context.Context, owner core.UserID, from *client.Client, file protocol.File, limit int64) (*storage.Upload, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	select {
	case downloads <- struct{}{}:
		defer func() { <-downloads }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, content, err := from.Open(ctx, file, limit)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return f.store.Upload(ctx, owner, file.Name, file.MIMEType, content)
}

// IsFinal reports whether a download would fail the same way again.
func IsFinal(err error) bool {
	return errors.Is(err, client.ErrFileGone) || errors.Is(err, client.ErrTooLarge)
}
