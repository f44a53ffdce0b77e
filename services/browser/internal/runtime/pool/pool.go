// Package pool runs the users' headless browsers: one for each login, started on first use and ended when idle.
package pool

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/headless"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/egress"
	"go.uber.org/zap"
)

// evictAfter is how long a browser must have been idle before it makes room for another user's.
const evictAfter = 2 * time.Minute

// Settings may change while the pool runs.
type Settings struct {
	// Program is Chromium's path. Empty means that there are no headless browsers.
	Program     string
	NoSandbox   bool
	Rules       egress.Rules
	MaxBrowsers int
	IdleTimeout time.Duration
}

// Pool is safe for concurrent use, but each login makes one call at a time.
type Pool struct {
	// Dir is an absolute folder, with one profile in it for each login.
	Dir              string
	Resolver         egress.Resolver
	MaxDownloadBytes int64
	Log              *zap.Logger

	mu       sync.Mutex
	settings Settings
	slots    map[string]*slot
	closing  map[string]*slot
	work     sync.WaitGroup
}

type slot struct {
	id    string
	proxy *egress.Proxy
	// using is held for a call, and for closing the browser.
	using   sync.Mutex
	browser *headless.Browser
	closed  chan struct{}

	// idleSince is zero during a call.
	idleSince time.Time
	timer     *time.Timer
}

// Configure takes new settings. The address rules hold for running browsers at once.
func (p *Pool) Configure(s Settings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots, p.closing = map[string]*slot{}, map[string]*slot{}
	}
	p.settings = s
	for _, sl := range p.slots {
		if sl.proxy.SetRules(s.Rules); s.Program == "" {
			p.retire(sl)
		}
	}
}

// Running counts the browsers, with those that are just ending.
func (p *Pool) Running() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.slots) + len(p.closing)
}

// Use calls use with a login's browser, which it starts if need be. That may fail with a *headless.StartError.
func (p *Pool) Use(ctx context.Context, id string, use func(driver.Driver) error) error {
	sl, settings, err := p.take(ctx, id)
	if err != nil {
		return err
	}
	defer p.giveBack(sl)
	if sl.browser != nil {
		select {
		case <-sl.browser.Ended(): // it has crashed
			sl.browser.Close()
			sl.browser = nil
		default:
		}
	}
	if sl.browser == nil {
		sl.browser, err = headless.Start(ctx, headless.Options{Program: settings.Program, Dir: p.dir(id), Proxy: sl.proxy.Addr(),
			Explain: sl.proxy.Explain, NoSandbox: settings.NoSandbox, MaxDownloadBytes: p.MaxDownloadBytes})
		if failure, ok := errors.AsType[*headless.StartError](err); ok {
			p.Log.Error("Chromium did not start", zap.String("output", failure.Output))
			return failure
		} else if err != nil {
			return err
		}
	}
	return use(sl.browser)
}

func (p *Pool) dir(id string) string { return filepath.Join(p.Dir, filepath.Base(id)) }

func (p *Pool) take(ctx context.Context, id string) (*slot, Settings, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.closing[id] != nil { // a profile takes one browser at a time
		closed := p.closing[id].closed
		p.mu.Unlock()
		<-closed
		p.mu.Lock()
	}
	if err := ctx.Err(); err != nil {
		return nil, p.settings, err
	}
	if p.settings.Program == "" {
		return nil, p.settings, tool.Failf("this connector has no headless browser now")
	}
	sl := p.slots[id]
	if sl == nil {
		if len(p.slots) >= p.settings.MaxBrowsers && !p.evict() {
			return nil, p.settings, protocol.Busyf("all %d headless browsers are in use (max_browsers); try again in a few minutes", p.settings.MaxBrowsers)
		}
		proxy, err := egress.Listen(p.settings.Rules, p.Resolver)
		if err != nil {
			return nil, p.settings, err
		}
		sl = &slot{id: id, proxy: proxy, closed: make(chan struct{})}
		p.slots[id] = sl
	}
	if sl.timer != nil {
		sl.timer.Stop()
	}
	sl.idleSince = time.Time{}
	sl.using.Lock()
	return sl, p.settings, nil
}

func (p *Pool) giveBack(sl *slot) {
	started := sl.browser != nil
	sl.using.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !started {
		p.retire(sl)
		return
	}
	since := time.Now()
	sl.idleSince, sl.timer = since, time.AfterFunc(p.settings.IdleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if sl.idleSince.Equal(since) {
			p.retire(sl)
		}
	})
}

func (p *Pool) evict() bool {
	idle := slices.DeleteFunc(slices.Collect(maps.Values(p.slots)), func(sl *slot) bool {
		return sl.idleSince.IsZero() || time.Since(sl.idleSince) < evictAfter
	})
	if len(idle) > 0 {
		p.retire(slices.MinFunc(idle, func(a, b *slot) int { return a.idleSince.Compare(b.idleSince) }))
	}
	return len(idle) > 0
}

// retire ends a browser in the background, once its call is over. The caller holds mu.
func (p *Pool) retire(sl *slot) {
	if p.slots[sl.id] != sl {
		return
	}
	delete(p.slots, sl.id)
	p.closing[sl.id] = sl
	p.work.Go(func() {
		sl.using.Lock()
		if sl.browser != nil {
			sl.browser.Close()
		}
		sl.using.Unlock()
		sl.proxy.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.closing, sl.id)
		close(sl.closed)
	})
}

// Stop ends a login's browser, and keeps its profile. It does not wait.
func (p *Pool) Stop(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sl := p.slots[id]; sl != nil {
		p.retire(sl)
	}
}

// Erase ends a login's browser and deletes its profile. It does not wait.
func (p *Pool) Erase(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sl := p.slots[id]; sl != nil {
		p.retire(sl)
	}
	sl := p.closing[id]
	p.work.Go(func() {
		if sl != nil {
			<-sl.closed
		}
		// The browser's helpers may write for a moment after it has ended.
		err := os.RemoveAll(p.dir(id))
		for try := 0; err != nil && try < 10; try++ {
			time.Sleep(200 * time.Millisecond)
			err = os.RemoveAll(p.dir(id))
		}
		if err != nil {
			p.Log.Error("a profile could not be deleted; the next start tries again", zap.Error(err))
		}
	})
}

// EraseOthers deletes the profiles that belong to none of these logins, such as those of a logout that a crash cut short.
func (p *Pool) EraseOthers(ids []string) {
	entries, _ := os.ReadDir(p.Dir)
	for _, e := range entries {
		if !slices.Contains(ids, e.Name()) {
			p.Erase(e.Name())
		}
	}
}

// Close ends all browsers, and waits for them.
func (p *Pool) Close() {
	p.Configure(Settings{})
	p.work.Wait()
}
