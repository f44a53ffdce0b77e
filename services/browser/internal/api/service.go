package api

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/extension"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/perception"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/egress"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pairing"
	"github.com/xagent-fleet/xagent/services/browser/internal/runtime/pool"
	"github.com/xagent-fleet/xagent/services/browser/internal/tools"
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
	lobby      lobby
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
	archive, err := extension.Zip(version)
	if err != nil {
		return nil, err
	}
	s := &service{
		rt:         rt,
		pool:       &pool.Pool{Dir: dir, Resolver: resolver, MaxDownloadBytes: rt.MaxFileBytes, Log: rt.Log},
		extensions: pairing.New(func(b tool.Binding) { rt.Changed(b.ChannelID) }),
		archive:    archive,
		users:      map[string]*user{},
	}
	if err := s.Reload(settings); err != nil {
		return nil, err
	}
	if err := s.registerGauges(); err != nil {
		return nil, err
	}
	bindings, err := rt.Bindings("")
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, b := range bindings {
		ids = append(ids, b.ID)
	}
	s.pool.EraseOthers(ids)
	return s, nil
}

func (s *service) registerGauges() error {
	register := func(name, help string, count func() int) error {
		read := func() float64 { return float64(count()) }
		return s.rt.Metrics.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
	}
	err := register("xagent_browser_headless_running", "Headless browsers that are running.", s.pool.Running)
	if err != nil {
		return err
	}
	return register("xagent_browser_extensions_connected", "Extensions that are connected.", s.extensions.Connected)
}

func (s *service) Reload(settings Settings) error {
	p, err := settings.pool()
	if err != nil {
		return err
	}
	s.pool.Configure(p)
	s.hasChromium.Store(p.Program != "")
	s.sceneBytes.Store(int64(settings.SceneBytes))
	return nil
}

func (s *service) Close() error {
	s.pool.Close()
	s.sockets.Lock()
	return nil
}

func (s *service) Offer() connector.Offer {
	flows := []connector.Flow{{Run: s.pair, AuthFlow: pairingFlow()}}
	if s.hasChromium.Load() {
		flows = append(flows, connector.Flow{Run: s.enterHeadless, AuthFlow: headlessFlow()})
	}
	return connector.Offer{Flows: flows, Tools: tools.All()}
}

func pairingFlow() protocol.AuthFlow {
	return protocol.AuthFlow{
		ID:          flowPairing,
		Type:        protocol.FlowPairing,
		Title:       core.Texts.English("pairing.title"),
		Description: core.Texts.English("pairing.description"),
		Steps: []string{
			core.Texts.English("pairing.step_unzip"),
			core.Texts.English("pairing.step_load"),
			core.Texts.English("pairing.step_enter"),
			core.Texts.English("pairing.step_share"),
		},
		Download: &protocol.Download{Label: core.Texts.English("pairing.download"), Path: downloadPath},
	}
}

func headlessFlow() protocol.AuthFlow {
	return protocol.AuthFlow{
		ID:          flowHeadless,
		Type:        protocol.FlowNone,
		Title:       core.Texts.English("headless.title"),
		Description: core.Texts.English("headless.description"),
	}
}

func (s *service) pair(ctx context.Context, login *connector.Login) (connector.Grant, error) {
	claim, err := s.extensions.Offer(ctx, func(code string) {
		login.Show(connector.Prompt{Message: core.Texts.English("pairing.prompt"), PairingCode: code})
	})
	if err != nil {
		return connector.Grant{}, err
	}
	return connector.Grant{DisplayName: cmp.Or(claim.Browser, "Chrome"), Credentials: claim.Credentials}, nil
}

// enterHeadless keeps a login that is already headless, and so its cookies.
func (s *service) enterHeadless(_ context.Context, login *connector.Login) (connector.Grant, error) {
	held, err := s.rt.Bindings(login.ChannelID)
	if err != nil {
		return connector.Grant{}, err
	}
	isHeadless := len(held) > 0 && held[0].FlowID == flowHeadless
	return connector.Grant{DisplayName: core.Texts.English("headless.title"), Keep: isHeadless}, nil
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
	if b.FlowID == flowPairing {
		if err := s.extensions.Offline(b); err != nil {
			return connector.Status{State: protocol.StatusOffline, Reason: err.Error()}
		}
		return connector.Status{}
	}
	if !s.hasChromium.Load() {
		return connector.Status{State: protocol.StatusOffline, Reason: core.Texts.English("headless.missing")}
	}
	if failure := s.startFailure(b); failure != "" {
		return connector.Status{State: protocol.StatusError, Reason: failure}
	}
	return connector.Status{}
}
