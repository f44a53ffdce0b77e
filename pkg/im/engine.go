// Package im is the chat layer: it makes a connector out of a platform.Driver and its login flows.
//
// Inbound, it stores each update before the platform learns that it arrived, and resends it until
// the host has it. Outbound, it sends a reply in parts and remembers which have gone out.
// A process may be killed between any two steps.
package im

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"go.uber.org/zap"
)

// Config describes a chat connector. Its connector.Info must set Files.
type Config struct {
	// Name starts the id of the send tool: "telegram" for telegram_message_send.
	Name string
	// Label is the platform's name in texts.
	Label    string
	Driver   platform.Driver
	Settings Settings
	// Chinese is the Card's translations, for the reasons in the connector's own notices.
	Chinese map[string]string
	// Flows returns the login flows. It is called once.
	Flows func(*Engine) []connector.Flow

	// These limits are set by tests only.
	giveUp, previewLife time.Duration
	overflow            int
}

// Engine is the connector.Service of a chat connector.
type Engine struct {
	Config
	rt      *connector.Runtime
	traits  platform.Traits
	offer   connector.Offer
	metrics *metrics
	writes  *committer
	started time.Time
	shares  shares

	ctx  context.Context
	stop context.CancelFunc

	// membership orders the changes of accounts and logins, which also write to the store.
	membership sync.Mutex
	accounts   map[string]*account

	mu      sync.Mutex
	logins  map[string]*login
	closed  bool
	working sync.WaitGroup
}

// New starts the stored logins. It does not wait on the network.
func New(rt *connector.Runtime, c Config) (*Engine, error) {
	if err := c.Settings.Check(); err != nil {
		return nil, err
	}
	c.giveUp = cmp.Or(c.giveUp, day)
	c.previewLife = cmp.Or(c.previewLife, 2*time.Minute)
	c.overflow = cmp.Or(c.overflow, inboxOverflow)
	e := &Engine{
		Config:   c,
		rt:       rt,
		traits:   c.Driver.Traits(),
		metrics:  newMetrics(rt.Metrics),
		writes:   newCommitter(rt.State),
		started:  time.Now(),
		shares:   newShares(),
		accounts: map[string]*account{},
		logins:   map[string]*login{},
	}
	e.ctx, e.stop = context.WithCancel(rt.Context())
	e.offer = connector.Offer{Flows: c.Flows(e), Tools: []tool.Tool{e.sendTool()}}
	if err := e.resume(); err != nil {
		_ = e.Close() // it only waits
		return nil, err
	}
	e.spawn(e.sweep)
	return e, nil
}

// resume puts every stored login in place before it starts any receiver.
// Otherwise a shared bot would drop the messages of the later logins.
func (e *Engine) resume() error {
	stored, err := e.rt.Bindings("")
	if err != nil {
		return err
	}
	e.membership.Lock()
	defer e.membership.Unlock()
	for _, b := range stored {
		if err := e.join(b); err != nil {
			return err
		}
	}
	if err := e.eraseOrphans(); err != nil {
		return err
	}
	for _, a := range e.accounts {
		a.resume()
	}
	return nil
}

var _ interface {
	connector.Binder
	connector.StatusReporter
	connector.Checker
	connector.Chat
	connector.Addresser
} = (*Engine)(nil)

// Offer implements connector.Service.
func (e *Engine) Offer() connector.Offer { return e.offer }

// Close stops all work, and waits for it.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.stop()
	e.working.Wait()
	return nil
}

// spawn runs work in the background, unless the engine is closed.
func (e *Engine) spawn(work func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.working.Go(work)
	}
}

// guard turns a driver's panic into a refusal, so that one odd message cannot stop every chat.
// The panic's value may hold anything, so only its type is logged.
func (e *Engine) guard(call func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			e.rt.Log.Error("panic in the driver", zap.String("type", fmt.Sprintf("%T", v)), zap.Stack("stack"))
			err = fail(platform.Refused, "status.driver_failed")
		}
	}()
	return call()
}

func (e *Engine) warn(what string, err error) {
	if err != nil && e.ctx.Err() == nil && !errors.Is(err, errGone) {
		e.rt.Log.Warn(what, zap.String("reason", secret.Reason(err)))
	}
}

func (e *Engine) login(id string) *login {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.logins[id]
}

// Bound implements connector.Binder.
func (e *Engine) Bound(b tool.Binding) {
	e.membership.Lock()
	defer e.membership.Unlock()
	if e.login(b.ID) != nil {
		return
	}
	if err := e.join(b); err != nil {
		e.warn("cannot start a login", err)
		return
	}
	e.login(b.ID).account.start()
}

// account returns the account of b's credential, and opens it if need be. The caller holds membership.
func (e *Engine) account(b tool.Binding) (*account, platform.Seat, error) {
	seat, err := e.Driver.Seat(b)
	if err != nil {
		return nil, seat, err
	}
	key := digest(seat.Account, seat.Credential.Reveal())
	if e.accounts[key] == nil {
		a, err := openAccount(e, key, seat.Account, b)
		if err != nil {
			return nil, seat, err
		}
		e.accounts[key] = a
	}
	return e.accounts[key], seat, nil
}

func (e *Engine) join(b tool.Binding) error {
	a, seat, err := e.account(b)
	if err != nil {
		return err
	}
	l := newLogin(a, b, seat)
	e.mu.Lock()
	e.logins[b.ID] = l
	e.mu.Unlock()
	if err := l.resume(); err != nil {
		return err
	}
	if older := a.add(l); older != nil {
		e.spawn(func() { e.warn("cannot revoke a login", e.rt.Revoke(older.binding, ReasonReplaced)) })
	}
	return nil
}

// Unbound implements connector.Binder. It erases the login's state, and its account's if no other login shares that.
func (e *Engine) Unbound(b tool.Binding) {
	e.membership.Lock()
	defer e.membership.Unlock()
	l := e.login(b.ID)
	if l == nil {
		return
	}
	e.mu.Lock()
	delete(e.logins, b.ID)
	e.mu.Unlock()
	l.account.remove(l)
	e.warn("cannot erase a login's state", l.erase())
	e.closeIfUnused(l.account)
}

func (e *Engine) closeIfUnused(a *account) {
	if !a.unused() {
		return
	}
	delete(e.accounts, a.key)
	a.gone.Store(true)
	a.stop()
	err := e.rt.State.Update(func(tx *state.Tx) error { return erase(tx, a.key) })
	e.warn("cannot erase an account's state", err)
}

// Status implements connector.StatusReporter.
func (e *Engine) Status(b tool.Binding) connector.Status {
	l := e.login(b.ID)
	if l == nil {
		return connector.Status{State: protocol.StatusOffline, Reason: texts.English("login.not_started")}
	}
	status := l.account.status()
	if l.full() && !status.State.NeedsLogin() {
		return degraded(texts.English("status.inbox_full"))
	}
	if status.State != protocol.StatusConnected {
		return status
	}
	if problem := l.currentProblem(); problem != "" {
		return degraded(problem)
	}
	return connector.Status{State: protocol.StatusConnected}
}

// Holders returns the logins whose Seat matches. A flow asks before it lets one user take another's chat.
// Match runs under a lock, so it only looks at the Seat.
func (e *Engine) Holders(match func(platform.Seat) bool) []tool.Binding {
	e.mu.Lock()
	defer e.mu.Unlock()
	var found []tool.Binding
	for _, l := range e.logins {
		if match(l.seat) {
			found = append(found, l.binding)
		}
	}
	return found
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
