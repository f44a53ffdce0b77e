package api

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/extension"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/headless"
	"github.com/xagent-fleet/xagent/services/browser/internal/perception"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/egress"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pairing"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pool"
	"github.com/xagent-fleet/xagent/services/browser/internal/tools"
	"go.uber.org/zap"
)

const (
	flowPairing  = "browser_extension_pairing"
	flowHeadless = "browser_headless"

	// refBucket has, for each channel, a number above every ref that it was given.
	refBucket = "browser.refs"
	// maxWaiting bounds the calls of one user that wait for their turn.
	maxWaiting = 32
)

type service struct {
	rt         *connector.Runtime
	pool       *pool.Pool
	extensions *pairing.Registry
	archive    []byte
	// greeting bounds the sockets that have not yet said who they are.
	greeting chan struct{}
	// sockets is read-locked by each open socket, and locked for good by Close.
	sockets sync.RWMutex

	hasChromium atomic.Bool
	sceneBytes  atomic.Int64

	mu    sync.Mutex
	users map[string]*user // by binding
}

// user is what one login keeps between calls.
type user struct {
	turn    chan struct{}
	waiting atomic.Int32
	memory  *perception.Memory
	tab     driver.TabID

	// These are guarded by service.mu. They say why Chromium last failed to start, and when it is tried again.
	startFailure string
	retry        *time.Timer
	retryAfter   time.Duration
}

func newService(rt *connector.Runtime, settings Settings, version string, resolver egress.Resolver) (*service, error) {
	dir, err := filepath.Abs(filepath.Join(rt.StateDir, "browsers"))
	if err != nil {
		return nil, err
	}
	s := &service{rt: rt, users: map[string]*user{}, greeting: make(chan struct{}, maxGreetings),
		pool:       &pool.Pool{Dir: dir, Resolver: resolver, MaxDownloadBytes: rt.MaxFileBytes, Log: rt.Log},
		extensions: pairing.New(func(b tool.Binding) { rt.Changed(b.ChannelID) })}
	if s.archive, err = extension.Zip(version); err != nil {
		return nil, err
	}
	bindings, err := rt.Bindings("")
	if err = errors.Join(err, s.Reload(settings)); err != nil {
		return nil, err
	}
	var ids []string
	for _, b := range bindings {
		ids = append(ids, b.ID)
	}
	s.pool.EraseOthers(ids)
	gauge := func(name, help string, count func() int) error {
		return rt.Metrics.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(count()) }))
	}
	return s, errors.Join(gauge("xagent_browser_headless_running", "Headless browsers that are running.", s.pool.Running),
		gauge("xagent_browser_extensions_connected", "Extensions that are connected.", s.extensions.Connected))
}

func (s *service) Reload(settings Settings) error {
	p, err := settings.pool()
	if err == nil {
		s.pool.Configure(p)
		s.hasChromium.Store(p.Program != "")
		s.sceneBytes.Store(int64(settings.SceneBytes))
	}
	return err
}

func (s *service) Close() error {
	s.pool.Close()
	s.sockets.Lock()
	return nil
}

func (s *service) Offer() connector.Offer {
	flows := []connector.Flow{{Run: s.pair, AuthFlow: protocol.AuthFlow{ID: flowPairing, Type: protocol.FlowPairing, Title: textPairTitle, Description: textPairDescription,
		Steps: []string{textPairUnzip, textPairLoad, textPairEnter, textPairShare}, Download: &protocol.Download{Label: textPairDownload, Path: downloadPath}}}}
	if s.hasChromium.Load() {
		flows = append(flows, connector.Flow{Run: s.enterHeadless,
			AuthFlow: protocol.AuthFlow{ID: flowHeadless, Type: protocol.FlowNone, Title: textHeadlessTitle, Description: textHeadlessDescription}})
	}
	return connector.Offer{Flows: flows, Tools: tools.All()}
}

func (s *service) pair(ctx context.Context, login *connector.Login) (connector.Grant, error) {
	claim, err := s.extensions.Offer(ctx, func(code string) { login.Show(connector.Prompt{Message: textPairPrompt, PairingCode: code}) })
	return connector.Grant{DisplayName: cmp.Or(claim.Browser, "Chrome"), Credentials: claim.Credentials}, err
}

// enterHeadless keeps a login that is already headless, and so its cookies.
func (s *service) enterHeadless(_ context.Context, login *connector.Login) (connector.Grant, error) {
	held, err := s.rt.Bindings(login.ChannelID)
	return connector.Grant{DisplayName: textHeadlessTitle, Keep: len(held) > 0 && held[0].FlowID == flowHeadless}, err
}

func (s *service) Bound(b tool.Binding) {
	s.mu.Lock()
	s.users[b.ID] = &user{turn: make(chan struct{}, 1)}
	s.mu.Unlock()
	if b.FlowID == flowPairing {
		s.extensions.Add(b)
	}
}

func (s *service) Unbound(b tool.Binding) {
	s.mu.Lock()
	delete(s.users, b.ID)
	s.mu.Unlock()
	if b.FlowID == flowPairing {
		s.extensions.Remove(b)
	} else {
		s.pool.Erase(b.ID)
	}
}

func (s *service) Status(b tool.Binding) connector.Status {
	var reason string
	if b.FlowID == flowPairing {
		reason = s.extensions.Offline(b)
	} else if !s.hasChromium.Load() {
		reason = reasonNoChromium
	}
	if failure := s.startFailure(b); reason == "" && failure != "" {
		return connector.Status{State: protocol.StatusError, Reason: failure}
	}
	if reason == "" {
		return connector.Status{}
	}
	return connector.Status{State: protocol.StatusOffline, Reason: reason}
}

// Control gives a call the browser of its own login, and no other. The screenshot is taken
// here, after the tool has returned, by the one part of the driver that tools and perception are not given.
func (s *service) Control(ctx context.Context, call *tool.Call, run func(context.Context) error) (screenshot []byte, err error) {
	u, err := s.takeTurn(ctx, call.Binding)
	if err != nil {
		return nil, err
	}
	defer func() { <-u.turn }()
	if u.memory == nil {
		var last int
		channel := call.Binding.ChannelID
		if _, err := s.rt.State.Get(refBucket, channel, &last); err != nil {
			return nil, err
		}
		u.memory = perception.NewMemory(last, func(upTo int) error { return s.rt.State.Put(refBucket, channel, upTo) })
	}
	err = s.withDriver(ctx, call.Binding, u, func(d driver.Driver) error {
		session := &tools.Session{Browser: struct{ driver.Actor }{d}, Tab: &u.tab,
			Perception: perception.Provider{Memory: u.memory, Reader: struct{ driver.Reader }{d}, MaxBytes: int(s.sceneBytes.Load())}}
		if err := run(tools.With(ctx, session)); err != nil || !call.Context.Vision || u.tab == "" {
			return err
		}
		var err error
		if screenshot, err = d.Screenshot(ctx, u.tab); err != nil {
			s.rt.Log.Debug("no screenshot", zap.String("reason", secret.Reason(err)))
		}
		return nil
	})
	return screenshot, err
}

func (s *service) takeTurn(ctx context.Context, b tool.Binding) (*user, error) {
	s.mu.Lock()
	u := s.users[b.ID]
	s.mu.Unlock()
	if u == nil {
		return nil, tool.Errorf(protocol.CodeNotAuthenticated, "the login has ended")
	}
	defer u.waiting.Add(-1)
	if u.waiting.Add(1) > maxWaiting {
		return nil, protocol.Busyf("%d calls are already waiting for this browser", maxWaiting)
	}
	select {
	case u.turn <- struct{}{}:
		return u, nil
	case <-ctx.Done():
		return nil, tool.Errorf(protocol.CodeCanceled, "the call was canceled before it ran")
	}
}

func (s *service) withDriver(ctx context.Context, b tool.Binding, u *user, use func(driver.Driver) error) error {
	if b.FlowID != flowPairing {
		return s.useHeadless(ctx, b, u, use)
	}
	d, err := s.extensions.Driver(ctx, b)
	if err != nil {
		return err
	}
	return use(d)
}

func (s *service) useHeadless(ctx context.Context, b tool.Binding, u *user, use func(driver.Driver) error) error {
	err := s.pool.Use(ctx, b.ID, func(d driver.Driver) error {
		s.noteStart(b, u, "")
		return use(d)
	})
	failure, notStarted := errors.AsType[*headless.StartError](err)
	if !notStarted {
		return err
	}
	if ctx.Err() == nil {
		s.noteStart(b, u, failure.Error())
	}
	return tool.Failf("%v", failure)
}
