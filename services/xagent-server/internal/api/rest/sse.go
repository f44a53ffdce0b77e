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
)

// eventWriter writes server-sent events. After a failure it writes nothing more.
type eventWriter struct {
	w       http.ResponseWriter
	written time.Time
	err     error
}

// send writes one event. An id of 0 leaves the client's place as it is.
func (e *eventWriter) send(name string, id int64, data any) {
	if e.err != nil {
		return
	}
	var event bytes.Buffer
	fmt.Fprintf(&event, "event: %s\n", name)
	if id != 0 {
		fmt.Fprintf(&event, "id: %d\n", id)
	}
	event.WriteString("data: ")
	e.err = jsonFormat.Marshal(&event, data) // one line, with its line break
	event.WriteString("\n")
	e.write(event.Bytes())
}

func (e *eventWriter) heartbeat() { e.write([]byte(": heartbeat\n\n")) }

func (e *eventWriter) write(data []byte) {
	if e.err != nil {
		return
	}
	e.written = time.Now()
	_, e.err = e.w.Write(data)
	if e.err == nil {
		e.err = http.NewResponseController(e.w).Flush()
	}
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
	if err := s.feed(ctx, c, hints, f, out); err != nil {
		out.send("error", 0, s.problemOf(ctx, "events", err))
	}
	return nil
}

// feed feeds a follower for as long as its stream lasts. It returns an error that the client should hear of.
func (s *server) feed(ctx context.Context, c *caller, hints <-chan core.Event, f follower, out *eventWriter) error {
	if err := f.poll(ctx, out); err != nil {
		return err
	}
	tick := time.NewTicker(checkInterval)
	defer tick.Stop()
	for out.err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-s.options.Closing:
			return nil
		case hint := <-hints:
			// Deltas come too often for a check of the token before each.
			if hint.Type != core.EventDelta {
				if err := s.authorize(ctx, c, fullToken); err != nil {
					return err
				}
			}
			if err := f.handle(ctx, out, hint); err != nil {
				return err
			}
		case <-tick.C:
			if err := s.authorize(ctx, c, fullToken); err != nil {
				return err
			}
			if len(hints) == 0 {
				if err := f.poll(ctx, out); err != nil {
					return err
				}
			}
			if time.Since(out.written) >= heartbeatInterval {
				out.heartbeat()
			}
		}
	}
	return nil
}
