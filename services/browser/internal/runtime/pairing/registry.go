// Package pairing knows which extension belongs to which login: it trades a one-time
// code for a token, and holds each login's present connection.
package pairing

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/extension"
)

const (
	// reconnectTime is how long after a drop a call waits for the extension, whose alarm wakes it every 30 s.
	reconnectTime = 45 * time.Second
	checkLimit    = 10 * time.Second
	grantLimit    = 10 * time.Second
)

// Why an extension is turned away, or its connection ended.
var (
	ErrWrongCode = errors.New("the pairing code is wrong, used or expired")
	ErrRevoked   = errors.New("the pairing is unknown or revoked")
	errReplaced  = errors.New("a newer connection has taken over")
	errSilent    = errors.New("the extension did not answer a check")
)

// Credentials is what is stored of a pairing. The token itself is only in the extension.
type Credentials struct {
	TokenHash string `json:"token_sha256"`
}

// Claim is an extension that has presented a code.
type Claim struct {
	Credentials
	Browser string
}

// Registry is safe for concurrent use.
type Registry struct {
	changed func(tool.Binding)

	mu      sync.Mutex
	codes   map[string]chan Claim
	devices map[string]*device // by the token's hash
	wake    chan struct{}      // closed and replaced with each change of devices
}

type device struct {
	binding tool.Binding
	driver  driver.Driver
	end     context.CancelCauseFunc
	stopped bool
	lost    time.Time
}

// New returns a registry that calls changed when an extension connects or drops.
func New(changed func(tool.Binding)) *Registry {
	return &Registry{
		changed: changed,
		codes:   map[string]chan Claim{},
		devices: map[string]*device{},
		wake:    make(chan struct{}),
	}
}

// Offer shows a new code, and waits until an extension presents it. The code dies with ctx.
func (r *Registry) Offer(ctx context.Context, show func(code string)) (Claim, error) {
	code := newCode()
	claimed := make(chan Claim, 1)
	key := hash(plainCode(code))
	r.update(func() { r.codes[key] = claimed })
	defer r.update(func() { delete(r.codes, key) })
	show(code)
	select {
	case claim := <-claimed:
		return claim, nil
	case <-ctx.Done():
		return Claim{}, ctx.Err()
	}
}

// Redeem uses up a code, and returns the token once its login is stored.
func (r *Registry) Redeem(ctx context.Context, code, browser string) (secret.Value, error) {
	key := hash(plainCode(code))
	token := rand.Text() + rand.Text()
	r.mu.Lock()
	claimed := r.codes[key]
	delete(r.codes, key)
	r.mu.Unlock()
	if claimed == nil {
		return "", ErrWrongCode
	}
	claimed <- Claim{Credentials: Credentials{TokenHash: hash(token)}, Browser: browser}
	if !r.await(ctx, grantLimit, func() bool { return r.devices[hash(token)] != nil }) {
		return "", ErrWrongCode
	}
	return secret.Value(token), nil
}

func keyOf(b tool.Binding) string {
	var c Credentials
	_ = b.Credentials(&c) // without a hash, no token fits
	return c.TokenHash
}

// Add admits a login's extension.
func (r *Registry) Add(b tool.Binding) {
	r.update(func() { r.devices[keyOf(b)] = &device{binding: b, lost: time.Now()} })
}

// Remove revokes a login's token, and ends its connection with ErrRevoked.
func (r *Registry) Remove(b tool.Binding) {
	key := keyOf(b)
	r.update(func() {
		if d := r.devices[key]; d != nil && d.end != nil {
			d.end(ErrRevoked)
		}
		delete(r.devices, key)
	})
}

// Find returns the login that a token belongs to.
func (r *Registry) Find(token secret.Value) (tool.Binding, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.devices[hash(token.Reveal())]; d != nil {
		return d.binding, nil
	}
	return tool.Binding{}, ErrRevoked
}

// Serve makes a connection the login's browser until it ends, and says why it did.
// It returns at a revocation without touching the socket, so that the extension can be told.
func (r *Registry) Serve(ctx context.Context, b tool.Binding, browser *extension.Browser) error {
	held, end := context.WithCancelCause(ctx)
	defer end(nil)
	var d *device
	r.update(func() {
		d = r.devices[keyOf(b)]
		if d == nil {
			return
		}
		if d.end != nil {
			d.end(errReplaced)
		}
		d.driver = browser
		d.end = end
		d.stopped = false
	})
	if d == nil {
		return ErrRevoked
	}
	r.changed(b)
	go func() { end(browser.Serve(ctx)) }()
	<-held.Done()
	cause := context.Cause(held)
	r.update(func() {
		if d.driver == browser {
			d.driver = nil
			d.end = nil
			d.stopped = errors.Is(cause, extension.ErrStopped)
			d.lost = time.Now()
		}
	})
	r.changed(b)
	return cause
}

// Offline says why a login's extension cannot be used, or returns nil.
func (r *Registry) Offline(b tool.Binding) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.devices[keyOf(b)].offline()
}

func (d *device) offline() error {
	switch {
	case d != nil && d.driver != nil:
		return nil
	case d != nil && d.stopped:
		return core.Fail("pairing.stopped")
	}
	return core.Fail("pairing.away")
}

// Driver returns a login's browser. Just after a drop it waits for the extension to come back.
func (r *Registry) Driver(ctx context.Context, b tool.Binding) (driver.Driver, error) {
	key := keyOf(b)
	var now device
	settled := func() bool {
		now = r.copyOf(key)
		return now.driver != nil || now.stopped || time.Since(now.lost) > reconnectTime
	}
	if !r.await(ctx, 0, settled) {
		r.await(ctx, reconnectTime-time.Since(now.lost), settled)
	}
	if now.driver == nil {
		return nil, now.offline()
	}
	return now.driver, nil
}

// copyOf returns a device as it is now, or the zero one. The caller holds mu.
func (r *Registry) copyOf(key string) device {
	if d := r.devices[key]; d != nil {
		return *d
	}
	return device{}
}

// Check asks a login's extension for its tabs, and ends a connection on which no answer comes.
func (r *Registry) Check(ctx context.Context, b tool.Binding) {
	r.mu.Lock()
	now := r.copyOf(keyOf(b))
	r.mu.Unlock()
	if now.driver == nil {
		return
	}
	asking, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	_, err := now.driver.Tabs(asking)
	if err == nil || ctx.Err() != nil {
		return
	}
	now.end(errSilent)
	r.await(ctx, checkLimit, func() bool {
		d := r.devices[keyOf(b)]
		return d == nil || d.driver != now.driver
	})
}

// Connected counts the extensions that are connected.
func (r *Registry) Connected() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.devices {
		if d.driver != nil {
			count++
		}
	}
	return count
}

func (r *Registry) update(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
	close(r.wake)
	r.wake = make(chan struct{})
}

// await reports whether ok, which runs under the lock, came true within the limit.
func (r *Registry) await(ctx context.Context, limit time.Duration, ok func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		r.mu.Lock()
		met := ok()
		wake := r.wake
		r.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-wake:
		case <-ctx.Done():
			return false
		}
	}
}
