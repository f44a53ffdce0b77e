// Package devtools is the page logic of both drivers, written once against the DevTools
// protocol. A Transport supplies the tabs and carries the commands.
package devtools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// Transport reaches a browser. It passes the events of its tabs to Browser.Event, in order,
// and has the Page domain enabled on each from the start, so that no dialog goes unseen.
type Transport interface {
	Tabs(ctx context.Context) ([]driver.Tab, error)
	OpenTab(ctx context.Context) (driver.TabID, error)
	CloseTab(ctx context.Context, tab driver.TabID) error
	Downloads(ctx context.Context) (ended []driver.Download, running int, err error)
	// Send runs a command in a tab, or in the session of one of its cross-site frames.
	// The browser's own refusal is a CommandError.
	Send(ctx context.Context, tab driver.TabID, session, method string, params json.RawMessage) (json.RawMessage, error)
	// Explain says why an address did not load, if the Transport knows more than the browser.
	Explain(url string) string
	// Forbids says why an address could not load, if the Transport knows that without trying.
	Forbids(url string) string
}

// CommandError is a command that the browser refused.
type CommandError string

func (e CommandError) Error() string { return "the browser refused a command: " + string(e) }

// ErrLost is what a Transport returns when the browser has gone away.
var ErrLost = core.Fail("browser.lost")

// ErrNoTab is what a Transport returns for a tab that is not among its Tabs.
var ErrNoTab = core.Fail("tab.closed")

var (
	errStale        = core.FailAs(protocol.CodeTargetChanged, "element.gone")
	errDialog       = core.Fail("dialog.open")
	errUnresponsive = core.FailAs(protocol.CodeTimeout, "page.unresponsive")
	errCrashed      = core.Fail("page.crashed")
	errNoHistory    = core.Fail("tab.no_history")
)

// Browser is a driver.Driver over a Transport.
type Browser struct {
	Transport

	mu   sync.Mutex
	tabs map[driver.TabID]*tab
}

var _ driver.Driver = (*Browser)(nil)

// New returns the driver of a Transport.
func New(t Transport) *Browser { return &Browser{Transport: t, tabs: map[driver.TabID]*tab{}} }

// Event takes an event of a tab. It does not block.
func (b *Browser) Event(id driver.TabID, session, method string, params json.RawMessage) {
	if t := b.track(id); t != nil {
		t.event(session, method, params)
	}
}

// Forget drops what is known of a tab that is closed or detached.
func (b *Browser) Forget(id driver.TabID) {
	b.mu.Lock()
	t := b.tabs[id]
	delete(b.tabs, id)
	b.mu.Unlock()
	if t != nil {
		t.update(func(s *tabState) { s.gone = true })
	}
}

// maxTracked bounds what a browser can make the connector remember.
const maxTracked = 1000

func (b *Browser) track(id driver.TabID) *tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tabs[id] == nil && len(b.tabs) < maxTracked {
		b.tabs[id] = newTab(b.Transport, id)
	}
	return b.tabs[id]
}

// open finds a tab, and returns it with its present address.
func (b *Browser) open(ctx context.Context, id driver.TabID) (*tab, driver.Tab, error) {
	all, err := b.Tabs(ctx)
	if err != nil {
		return nil, driver.Tab{}, err
	}
	if i := slices.IndexFunc(all, func(t driver.Tab) bool { return t.ID == id }); i >= 0 {
		if t := b.track(id); t != nil {
			return t, all[i], nil
		}
	}
	return nil, driver.Tab{}, ErrNoTab
}

// isAny reports whether err is one of the targets.
func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func refused(err error) bool {
	_, ok := errors.AsType[CommandError](err)
	return ok
}
