package fleet

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	// maxTransfers is how many files are on their way to or from connectors at once, in one process.
	maxTransfers = 64
	// connectorShare is how many of them one connector has, and userShare how many of those one user has.
	connectorShare = 16
	userShare      = 4
	// reservedTransfers go only to connectors that have no transfer yet.
	reservedTransfers = 16

	// maxWaitingTransfers and maxTransferWait bound the queue for each share.
	maxWaitingTransfers = 1000
	maxTransferWait     = time.Minute

	// transferTimeout ends a transfer that trickles. The client ends one that stands still for a minute.
	transferTimeout = 5 * time.Minute
)

var (
	errTransfersBusy = core.NewError(core.Unavailable, "connector.transfers_busy")
	errTooSlow       = core.NewError(core.Unavailable, "connector.transfer_too_slow")
)

// lane is one user's way to one connector.
type lane struct {
	user      core.UserID
	connector *client.Client
}

// transfers shares the places for uploads and downloads. A user has a share at each connector, so a connector
// that stalls holds up nobody's files at another, and a user with many files holds up nobody else's.
type transfers struct {
	lanes      *fair.Semaphore[lane]
	connectors *fair.Semaphore[*client.Client]
	timeout    time.Duration
}

func newTransfers() *transfers {
	return &transfers{
		lanes: fair.New[lane](fair.Limits{
			Total: math.MaxInt, Share: userShare, Queue: maxWaitingTransfers, Wait: maxTransferWait,
		}),
		connectors: fair.New[*client.Client](fair.Limits{
			Total: maxTransfers, Share: connectorShare, Reserve: reservedTransfers,
			Queue: maxWaitingTransfers, Wait: maxTransferWait,
		}),
		timeout: transferTimeout,
	}
}

// run waits for a place, and then gives a transfer its time.
func (t *transfers) run(ctx context.Context, l lane, transfer func(context.Context) error) error {
	leaveLane, err := t.lanes.Acquire(ctx, l)
	if err != nil {
		return noPlace(err)
	}
	defer leaveLane()
	leaveConnector, err := t.connectors.Acquire(ctx, l.connector)
	if err != nil {
		return noPlace(err)
	}
	defer leaveConnector()

	ctx, cancel := context.WithTimeoutCause(ctx, t.timeout, errTooSlow)
	defer cancel()
	err = transfer(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errTooSlow) {
		return errTooSlow
	}
	return err
}

func noPlace(err error) error {
	if errors.Is(err, fair.ErrBusy) {
		return errTransfersBusy
	}
	return err
}

// Upload gives a connector a stored file. A *protocol.Error means that it will never take this one.
func (f *Fleet) Upload(ctx context.Context, ch Channel, file core.File) (protocol.File, error) {
	var uploaded protocol.File
	err := f.transfers.run(ctx, lane{file.UserID, ch.Client}, func(ctx context.Context) (err error) {
		uploaded, err = ch.Client.Upload(ctx, ch.ID, file.Name, file.MIMEType, f.store.Content(ctx, file))
		return err
	})
	answer, answered := errors.AsType[*client.StatusError](err)
	if answered && answer.Status < http.StatusInternalServerError && answer.Status != http.StatusTooManyRequests {
		return uploaded, protocol.Errorf(protocol.CodeInvalidArguments, "%v", answer)
	}
	return uploaded, err
}

// Download fetches a connector's file, as a new one of the server's. Close the result.
func (f *Fleet) Download(
	ctx context.Context, owner core.UserID, from *client.Client, file protocol.File, limit int64,
) (*storage.Upload, error) {
	var stored *storage.Upload
	err := f.transfers.run(ctx, lane{owner, from}, func(ctx context.Context) error {
		described, content, err := from.Open(ctx, file, limit)
		if err != nil {
			return err
		}
		defer content.Close()
		stored, err = f.store.Upload(ctx, owner, described.Name, described.MIMEType, content)
		return err
	})
	return stored, err
}

// Fetch reads a file that a connector offers to everyone, such as the browser extension.
// All such downloads from one connector have the share of one user.
func (f *Fleet) Fetch(ctx context.Context, from *client.Client, path string) (protocol.File, []byte, error) {
	var file protocol.File
	var data []byte
	err := f.transfers.run(ctx, lane{connector: from}, func(ctx context.Context) (err error) {
		file, data, err = from.Download(ctx, protocol.File{DownloadURL: path}, protocol.MaxFileBytes)
		return err
	})
	return file, data, err
}

// IsFinal reports whether a download is not worth another try.
func IsFinal(err error) bool {
	return errors.Is(err, client.ErrFileGone) || errors.Is(err, client.ErrTooLarge) || errors.Is(err, errTooSlow)
}
