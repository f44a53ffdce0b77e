package fleet

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"runtime"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	transferTimeout = 5 * time.Minute
	largeFileBytes  = 8 << 20
)

// A file is in memory while it is fetched, so only a few are at once, and of large ones only one.
var downloads, largeDownloads = make(chan struct{}, 4), make(chan struct{}, 1)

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
func (f *Fleet) Download(ctx context.Context, from *client.Client, file protocol.File, limit int64) (*storage.Spooled, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	places := downloads
	if file.Size > largeFileBytes {
		places = largeDownloads
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if places == largeDownloads {
		defer runtime.GC() // or the heap would grow to twice what this one took before the next reused any of it
	}
	file, data, err := from.Download(ctx, file, limit)
	if err != nil {
		return nil, err
	}
	return f.store.Spool(file.Name, file.MIMEType, bytes.NewReader(data))
}

// IsFinal reports whether a download would fail the same way again.
func IsFinal(err error) bool {
	return errors.Is(err, client.ErrFileGone) || errors.Is(err, client.ErrTooLarge)
}
