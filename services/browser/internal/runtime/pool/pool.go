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

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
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
func (p *Pool) Configure(settings Settings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[string]*slot{}
		p.closing = map[string]*slot{}
	}
	p.settings = settings
	for _, s := range p.slots {
		s.proxy.SetRules(settings.Rules)
		if settings.Program == "" {
			p.retire(s)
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
	s, settings, err := p.take(ctx, id)
	if err != nil {
		return err
	}
	defer p.giveBack(s)
	if s.crashed() {
		s.browser.Close()
		s.browser = nil
	}
	if s.browser == nil {
		s.browser, err = p.start(ctx, s, settings)
		if err != nil {
			return err
		}
	}
	return use(s.browser)
}

func (s *slot) crashed() bool {
	if s.browser == nil {
		return false
	}
	select {
	case <-s.browser.Ended():
		return true
	default:
		return false
	}
}

func (p *Pool) start(ctx context.Context, s *slot, settings Settings) (*headless.Browser, error) {
	browser, err := headless.Start(ctx, headless.Options{
		Program:          settings.Program,
		Dir:              p.dir(s.id),
		Proxy:            s.proxy.Addr(),
		Explain:          s.proxy.Explain,
		Forbids:          s.proxy.Forbids,
		NoSandbox:        settings.NoSandbox,
		MaxDownloadBytes: p.MaxDownloadBytes,
	})
	if failure, ok := errors.AsType[*headless.StartError](err); ok {
		p.Log.Error("Chromium did not start", zap.String("output", failure.Output))
	}
	return browser, err
}

func (p *Pool) dir(id string) string { return filepath.Join(p.Dir, filepath.Base(id)) }

// take returns a login's slot, locked for one call, with the settings of that moment.
func (p *Pool) take(ctx context.Context, id string) (*slot, Settings, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.closing[id] != nil && ctx.Err() == nil { // a profile takes one browser at a time
		closed := p.closing[id].closed
		p.mu.Unlock()
		select {
		case <-closed:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	if err := ctx.Err(); err != nil {
		return nil, p.settings, err
	}
	if p.settings.Program == "" {
		return nil, p.settings, core.Fail("browser.switched_off")
	}
	s := p.slots[id]
	if s == nil {
		if len(p.slots) >= p.settings.MaxBrowsers && !p.evict() {
			return nil, p.settings, core.Busy("browser.all_in_use", p.settings.MaxBrowsers)
		}
		proxy, err := egress.Listen(p.settings.Rules, p.Resolver)
		if err != nil {
			return nil, p.settings, err
		}
		s = &slot{id: id, proxy: proxy, closed: make(chan struct{})}
		p.slots[id] = s
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.idleSince = time.Time{}
	s.using.Lock()
	return s, p.settings, nil
}

func (p *Pool) giveBack(s *slot) {
	started := s.browser != nil
	s.using.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !started {
		p.retire(s)
		return
	}
	since := time.Now()
	s.idleSince = since
	s.timer = time.AfterFunc(p.settings.IdleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if s.idleSince.Equal(since) {
			p.retire(s)
		}
	})
}

// evict ends the browser that has been idle longest, if that is long enough. The caller holds mu.
func (p *Pool) evict() bool {
	idle := slices.DeleteFunc(slices.Collect(maps.Values(p.slots)), func(s *slot) bool {
		return s.idleSince.IsZero() || time.Since(s.idleSince) < evictAfter
	})
	if len(idle) == 0 {
		return false
	}
	p.retire(slices.MinFunc(idle, func(a, b *slot) int { return a.idleSince.Compare(b.idleSince) }))
	return true
}

// retire ends a browser in the background, once its call is over. The caller holds mu.
func (p *Pool) retire(s *slot) {
	if p.slots[s.id] != s {
		return
	}
	delete(p.slots, s.id)
	p.closing[s.id] = s
	p.work.Go(func() {
		s.using.Lock()
		if s.browser != nil {
			s.browser.Close()
		}
		s.using.Unlock()
		s.proxy.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.closing, s.id)
		close(s.closed)
	})
}

// Stop ends a login's browser, and keeps its profile. It does not wait.
func (p *Pool) Stop(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.slots[id]; s != nil {
		p.retire(s)
	}
}

// Erase ends a login's browser and deletes its profile. It does not wait.
func (p *Pool) Erase(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.slots[id]; s != nil {
		p.retire(s)
	}
	s := p.closing[id]
	p.work.Go(func() {
		if s != nil {
			<-s.closed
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

// EraseOthers deletes the profiles that belong to none of these logins, as after a crash during a logout.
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
