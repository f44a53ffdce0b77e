// Package headless is the driver of a Chromium that runs beside the connector, on one user's
// profile. It is reached through pipes, so there is no debugging port for anyone else to use.
package headless

import (
	"context"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/devtools"
)

const (
	maxTabs      = 30
	startLimit   = time.Minute
	commandLimit = 30 * time.Second
)

// Options describes one user's browser.
type Options struct {
	Program string
	// Dir is an absolute folder for the profile and the downloads.
	Dir string
	// Proxy is the SOCKS5 proxy, on 127.0.0.1, that all connections go through.
	Proxy string
	// Explain says why the proxy did not connect to an address, and Forbids why it would not.
	Explain, Forbids func(url string) string
	NoSandbox        bool
	MaxDownloadBytes int64
}

// Browser is a running Chromium.
type Browser struct {
	*devtools.Browser
	pipe *pipe
}

// pipe is the devtools.Transport.
type pipe struct {
	options Options
	process *process
	pages   *devtools.Browser
	pending devtools.Pending
	writing sync.Mutex
	ended   chan struct{}

	mu        sync.Mutex
	tabs      []*tab
	sessions  map[string]*tab // by the session of the tab, or of a frame in it
	downloads []*download
	overflow  *download     // the first that found no room
	attached  chan struct{} // closed and replaced when a tab is added or removed
}

type tab struct {
	id              driver.TabID
	target, session string
}

// Start starts a browser with one blank tab. If Chromium itself fails, the error is a *StartError.
func Start(ctx context.Context, o Options) (*Browser, error) {
	process, err := launch(o)
	if err != nil {
		return nil, &StartError{Output: err.Error()}
	}
	p := &pipe{
		options:  o,
		process:  process,
		ended:    make(chan struct{}),
		sessions: map[string]*tab{},
		attached: make(chan struct{}),
	}
	p.pages = devtools.New(p)
	b := &Browser{Browser: p.pages, pipe: p}
	go p.read()
	if err := p.setUp(ctx); err != nil {
		b.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, process.output.failure(err)
	}
	return b, nil
}

// setUp asks for the events of downloads and tabs, and waits for the first tab.
func (p *pipe) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	downloads := browser.SetDownloadBehaviorParams{
		Behavior:      "allowAndName",
		DownloadPath:  p.options.downloads(),
		EventsEnabled: new(true),
	}
	if _, err := p.send(ctx, "", browser.CommandSetDownloadBehavior, downloads); err != nil {
		return err
	}
	attach := target.SetAutoAttachParams{
		AutoAttach:             true,
		WaitForDebuggerOnStart: true, // a new tab waits until its dialogs are listened for
		Flatten:                new(true),
		Filter:                 target.Filter{{Type: "page"}},
	}
	if _, err := p.send(ctx, "", target.CommandSetAutoAttach, attach); err != nil {
		return err
	}
	return p.await(ctx, func() bool { return len(p.tabs) > 0 })
}

// Ended is closed when the browser has gone.
func (b *Browser) Ended() <-chan struct{} { return b.pipe.ended }

// Close ends the browser, and waits for that. The profile stays.
func (b *Browser) Close() {
	b.pipe.post("", browser.CommandClose, struct{}{})
	b.pipe.process.stop()
	<-b.pipe.ended
}
