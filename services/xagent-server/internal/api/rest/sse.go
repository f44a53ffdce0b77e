package rest

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	maxStreams     = 10_000
	maxUserStreams = 256
	// checkInterval is how often a stream checks its token, and looks for what lost events would have told.
	checkInterval     = 2 * time.Second
	heartbeatInterval = 10 * time.Second
	// writeTimeout drops a client that has stopped reading.
	writeTimeout = 30 * time.Second
)

// eventWriter writes server-sent events. After a failure it writes nothing more.
type eventWriter struct {
	w       http.ResponseWriter
	written time.Time
	err     error
}

// send writes one event. An id of 0 leaves the client's place as it is.
func (e *eventWriter) send(name string, id int64, data any) {
	b := bytes.NewBufferString("event: " + name + "\n")
	if id != 0 {
		fmt.Fprintf(b, "id: %d\n", id)
	}
	b.WriteString("data: ")
	if e.err == nil {
		e.err = jsonFormat.Marshal(b, data) // one line, with its line break
	}
	e.write(append(b.Bytes(), '\n'))
}

func (e *eventWriter) heartbeat() { e.write([]byte(": heartbeat\n\n")) }

func (e *eventWriter) write(data []byte) {
	if e.err != nil {
		return
	}
	control := http.NewResponseController(e.w)
	e.written = time.Now()
	_ = control.SetWriteDeadline(e.written.Add(writeTimeout))
	if _, e.err = e.w.Write(data); e.err == nil {
		e.err = control.Flush()
	}
	_ = control.SetWriteDeadline(time.Time{})
}

// follower turns hints into a stream's events. An error ends the stream.
type follower interface {
	// handle is called for each hint.
	handle(ctx context.Context, out *eventWriter, hint core.Event) error
	// poll is called at the start, and from time to time while no hint waits.
	poll(ctx context.Context, out *eventWriter) error
}

// follow serves a stream until the client leaves, its token ends, or the server stops.
func (s *server) follow(ctx context.Context, c *caller, hints <-chan core.Event, f follower) error {
	release, err := s.streams.Take(string(c.user.ID))
	if err != nil {
		return err
	}
	defer release()
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	out := &eventWriter{w: c.w}
	out.heartbeat()
	tick := time.NewTicker(checkInterval)
	defer tick.Stop()
	err = f.poll(ctx, out)
	for err == nil && out.err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-s.options.Closing:
			return nil
		case hint := <-hints:
			if hint.Type != core.EventDelta {
				err = s.authorize(ctx, c, fullToken)
			}
			if err == nil {
				err = f.handle(ctx, out, hint)
			}
		case <-tick.C:
			if err = s.authorize(ctx, c, fullToken); err == nil && len(hints) == 0 {
				err = f.poll(ctx, out)
			}
			if time.Since(out.written) >= heartbeatInterval {
				out.heartbeat()
			}
		}
	}
	if err != nil {
		out.send("error", 0, s.problemOf(ctx, "events", err))
	}
	return nil
}
