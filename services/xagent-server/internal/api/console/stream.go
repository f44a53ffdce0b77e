package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	eventStream = "text/event-stream"
	// heartbeat is the longest that a stream goes without checking its login and reading its page again.
	heartbeat = 15 * time.Second
	// gather lets a burst of events cost one rendering.
	gather       = 60 * time.Millisecond
	writeTimeout = 30 * time.Second

	// A page that gets no stream still works, and keeps asking for one.
	maxStreams     = 5000
	maxUserStreams = 64
)

// feed is what one stream remembers. A new stream starts by sending everything, so losing it loses nothing.
type feed struct {
	// sent holds a digest of what each slot last sent.
	sent map[string][sha256.Size]byte
	// versions holds what the browser has of the elements that are costly to render.
	versions map[string]uint64
	preview
	// refreshes counts the login codes that this stream has renewed.
	refreshes int
	settled   bool
}

// keptVersions reports which elements the browser already has in these versions, and so need not be sent.
func (v *visit) keptVersions(versions map[string]uint64) map[string]bool {
	kept := map[string]bool{}
	for id, version := range versions {
		kept[id] = v.feed.versions[id] == version
	}
	v.feed.versions = versions
	return kept
}

// showNothing is the page of a stream that only keeps the menu fresh.
func showNothing(v *visit) (*page, error) {
	if v.feed == nil {
		return redirect("/"), nil
	}
	return &page{}, nil
}

// stream sends "patch" events with elements to replace by id, and ends with "go" if the page is no longer there.
func (v *visit) stream(serve handler, refusal error) {
	v.w.Header().Set("Content-Type", eventStream)
	v.w.Header().Set("X-Accel-Buffering", "no")
	defer http.NewResponseController(v.w).SetWriteDeadline(time.Time{}) //nolint:errcheck // the connection may serve other requests
	if refusal != nil {
		v.leave(refusal)
		return
	}
	release, err := v.streams.Take(string(v.user.ID))
	if err != nil {
		http.Error(v.w, v.explain(err), web.Status(err))
		return
	}
	defer release()
	hints, cancel := v.services.Watch(v.user)
	defer cancel()
	var events <-chan core.Event
	if id := v.path("session"); id != "" {
		if events, cancel, refusal = v.services.Sessions.Watch(v.ctx, v.user, core.SessionID(id)); refusal != nil {
			v.leave(refusal)
			return
		}
		defer cancel()
	}
	v.feed = &feed{sent: map[string][sha256.Size]byte{}}
	reload := time.NewTimer(0)
	defer reload.Stop()
	var soon <-chan time.Time
	for stale := false; ; {
		select {
		case <-v.ctx.Done():
			return
		case <-v.options.Closing:
			return
		case <-reload.C:
			stale = true
		case <-hints:
			stale = true
		case e := <-events:
			stale = v.feed.note(e) || stale
		case <-soon:
			next, ok := time.Duration(0), false
			if stale {
				next, ok = v.refresh(serve)
				reload.Reset(next)
			} else {
				ok = v.patch("draft", v.draft(v.draftText()))
			}
			if !ok {
				return
			}
			soon, stale = nil, false
			continue
		}
		if soon == nil {
			// The whole draft is sent each time, so a long one is sent less often.
			soon = time.After(gather + time.Duration(len(v.feed.draft))*5*time.Microsecond)
		}
	}
}

// refresh sends what has changed, and says when to look again.
func (v *visit) refresh(serve handler) (next time.Duration, ok bool) {
	p, err := &page{}, v.identify()
	if err == nil && !v.feed.settled {
		p, err = serve(v)
	}
	switch {
	case core.KindOf(err) == core.Unavailable:
		return 3 * time.Second, v.send("ping", "")
	case err != nil:
		v.leave(err)
		return 0, false
	case p.redirect != "":
		v.send("go", p.redirect)
		return 0, false
	}
	v.feed.settled = v.feed.settled || p.settled
	delete(v.feed.sent, "draft")
	if pending, err := v.services.Approvals.Count(v.ctx, v.user); err == nil && !v.patch("menu", v.pendingBadges(pending)) {
		return 0, false
	}
	return cmp.Or(p.poll, heartbeat), (p.live == nil || v.patch("page", p.live)) && v.send("ping", "")
}

// leave sends the browser away from a page that it may no longer see. After any other error it just connects again.
func (v *visit) leave(err error) {
	switch core.KindOf(err) {
	case core.Unauthorized:
		v.send("go", "/login")
	case core.Forbidden, core.NotFound:
		v.send("go", "/")
	default:
		if v.ctx.Err() == nil {
			v.services.LogFailure("console stream", err)
		}
	}
}

func (v *visit) patch(slot string, c templ.Component) bool {
	var html bytes.Buffer
	if c.Render(v.ctx, &html) != nil {
		return false
	}
	digest := sha256.Sum256(html.Bytes())
	if digest == v.feed.sent[slot] {
		return true
	}
	v.feed.sent[slot] = digest
	return v.send("patch", html.String())
}

// send writes data as a JSON string, so that no line break in it can end the event.
func (v *visit) send(event, data string) bool {
	rc := http.NewResponseController(v.w)
	_ = rc.SetWriteDeadline(time.Now().Add(writeTimeout))
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // a string always encodes
	_, err := fmt.Fprintf(v.w, "event: %s\ndata: %s\n", event, line.Bytes())
	return err == nil && rc.Flush() == nil
}
