package client

import (
	"context"
	"io"
	"os"
	"time"
)

// stallTimeout ends a request whose body, in either direction, has made no progress for this long.
const stallTimeout = time.Minute

// watchdog ends a request that stalls, however long its context would let it go on.
type watchdog struct {
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

// watch returns a context for one request. Stop the watchdog when the request is over.
func watch(ctx context.Context, timeout time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(os.ErrDeadlineExceeded) })
	return ctx, &watchdog{timeout: timeout, timer: timer, cancel: cancel}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedReader counts each read as progress.
type watchedReader struct {
	from     io.Reader
	watchdog *watchdog
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.watchdog.timer.Reset(r.watchdog.timeout)
	return n, err
}

// watchedBody is the body of an answer. Closing it stops the watchdog.
type watchedBody struct {
	watchedReader
	body io.Closer
}

func (b watchedBody) Close() error {
	defer b.watchdog.stop()
	return b.body.Close()
}
