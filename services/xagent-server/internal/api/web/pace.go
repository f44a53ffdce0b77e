package web

import (
	"cmp"
	"io"
	"net/http"
	"time"
)

// Patience is how long the server waits for a client. Only the time inside reads and writes counts,
// and not what the server spends on its own work, or a stream between its events.
type Patience struct {
	// Pause bounds one wait: for more of a body, or for the client to take a piece of the answer.
	Pause time.Duration
	// Body bounds all the waits for a request's body, and Upload those for a body that may carry files.
	Body, Upload time.Duration
	// Answer bounds all the waits for the client to take an answer.
	Answer time.Duration
}

var defaultPatience = Patience{
	Pause:  30 * time.Second,
	Body:   time.Minute,
	Upload: 10 * time.Minute,
	Answer: 30 * time.Minute,
}

// pieceBytes is the most of an answer that a client must take within one pause.
const pieceBytes = 64 << 10

// Paced holds the clients of a handler to the server's Patience. Once that is used up, the handler's read
// or write fails with os.ErrDeadlineExceeded, so that it gives back what it holds, and the connection is closed.
func (o Options) Paced(next http.Handler) http.Handler {
	patience := cmp.Or(o.Patience, defaultPatience)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		reads := waitTimer{setDeadline: control.SetReadDeadline, pause: patience.Pause, total: patience.Body}
		writes := waitTimer{setDeadline: control.SetWriteDeadline, pause: patience.Pause, total: patience.Answer}
		body := &pacedBody{ReadCloser: r.Body, timer: reads, upload: patience.Upload, ended: r.ContentLength == 0}
		answer := &pacedAnswer{ResponseWriter: w, timer: writes, body: body}
		defer answer.finish()
		paced := *r // net/http goes on using the body of the original
		paced.Body = body
		next.ServeHTTP(answer, &paced)
	})
}

// ExpectFiles gives a request's body the time of an upload. Call it once the sender is known to be a user,
// and before the body is wrapped or read.
func ExpectFiles(r *http.Request) {
	if body, ok := r.Body.(*pacedBody); ok {
		body.timer.total = body.upload
	}
}

// waitTimer bounds the waits of one direction of a connection.
type waitTimer struct {
	// setDeadline fails only for a connection that is closed or has no deadlines, so its error is ignored.
	setDeadline  func(time.Time) error
	pause, total time.Duration

	waited time.Duration
	began  time.Time
}

// start sets the deadline of the next wait.
func (t *waitTimer) start() {
	t.began = time.Now()
	_ = t.setDeadline(t.began.Add(min(t.pause, t.total-t.waited)))
}

// stop ends a wait that the client has answered. After a failure the deadline must stay,
// or net/http would wait for the client again.
func (t *waitTimer) stop() {
	t.waited += time.Since(t.began)
	_ = t.setDeadline(time.Time{})
}

type pacedBody struct {
	io.ReadCloser
	timer  waitTimer
	upload time.Duration
	// ended means that the body needs no further deadline. At its end net/http starts a read of its own,
	// to notice when the client leaves, and a deadline on that read would cancel the request.
	ended bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	if b.ended {
		return b.ReadCloser.Read(p)
	}
	b.timer.start()
	n, err := b.ReadCloser.Read(p)
	if err == nil || err == io.EOF {
		b.timer.stop()
	}
	b.ended = err != nil
	return n, err
}

// abandon bounds the wait for what the handler has not read, some of which net/http reads before it answers.
func (b *pacedBody) abandon() {
	if !b.ended {
		b.timer.start()
		b.ended = true
	}
}

type pacedAnswer struct {
	http.ResponseWriter
	timer waitTimer
	body  *pacedBody
}

func (a *pacedAnswer) Write(p []byte) (int, error) {
	a.body.abandon()
	written := 0
	for {
		piece := p[written:min(written+pieceBytes, len(p))]
		a.timer.start()
		n, err := a.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		a.timer.stop()
		if written == len(p) {
			return written, nil
		}
	}
}

// FlushError is what http.ResponseController calls to flush.
func (a *pacedAnswer) FlushError() error {
	a.body.abandon()
	a.timer.start()
	if err := http.NewResponseController(a.ResponseWriter).Flush(); err != nil {
		return err
	}
	a.timer.stop()
	return nil
}

// Unwrap lets http.ResponseController reach the connection.
func (a *pacedAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// finish bounds what net/http reads and writes after the handler. It resets both deadlines for the next request.
func (a *pacedAnswer) finish() {
	a.body.abandon()
	a.timer.start()
}
