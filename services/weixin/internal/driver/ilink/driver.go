package ilink

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
	"go.uber.org/zap"
)

// Options configure a Driver. The URLs end in no slash.
type Options struct {
	BaseURL, CDNURL string
	// RouteTag is the SKRouteTag header, if Tencent has assigned one.
	RouteTag string
	// Agent names this program to WeChat, as "Name/1.0".
	Agent string
	// After each message of its user, a bot may make Quota sends within Window.
	Window time.Duration
	Quota  int
	// ProbeGap is how long a token that WeChat has refused rests before it is tried again.
	ProbeGap time.Duration
	Log      *zap.Logger
}

// Driver implements driver.Driver.
type Driver struct {
	Options
	http *http.Client
}

// New makes a Driver.
func New(o Options) *Driver { return &Driver{o, newHTTPClient()} }

// Traits implements platform.Driver. Three sends in a second have drawn a block of hours.
func (d *Driver) Traits() platform.Traits {
	return platform.Traits{
		DirectGap: 1500 * time.Millisecond,
		TypingGap: 5 * time.Second,
		Silence:   maxPollTimeout + time.Minute,
		ProbeGap:  d.ProbeGap,
		HeldPolls: true,
		History:   true,
	}
}

// Seat implements platform.Driver. A bot talks only to the user who scanned.
func (*Driver) Seat(b tool.Binding) (platform.Seat, error) {
	var c driver.Credentials
	err := b.Credentials(&c)
	return platform.Seat{Account: c.BotID, Credential: c.Token, Owner: c.UserID, Direct: c.UserID}, err
}

// Open implements platform.Driver.
func (d *Driver) Open(b tool.Binding, env platform.Env) (platform.Account, error) {
	a := &bot{d: d, env: env, pollTimeout: defaultPollTimeout}
	return a, b.Credentials(&a.Credentials)
}

// bot is the platform.Account of one bot token.
type bot struct {
	driver.Credentials
	d   *Driver
	env platform.Env

	// Only Poll, Probe and Close use these, and they never overlap.
	announced   bool
	pollTimeout time.Duration
	last        lastPoll

	ticket atomic.Pointer[typingTicket]
	// reporting keeps an older state of the window from being reported after a newer one.
	reporting sync.Mutex
}

var _ interface {
	platform.Poller
	platform.Prober
	platform.Checker
	platform.Resolver
	platform.Downloader
	platform.FileSender
	platform.Typist
	platform.Reminder
} = (*bot)(nil)

// request is the start of every authenticated request.
type request struct {
	BaseInfo baseInfo `json:"base_info"`
}

func (a *bot) request() request { return request{baseInfo{channelVersion, a.d.Agent}} }

func (a *bot) post(ctx context.Context, timeout time.Duration, path string, body, out any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return a.d.call(ctx, cmp.Or(a.BaseURL.Reveal(), a.d.BaseURL), path, a.Token, body, out)
}

// announce tells WeChat that polling starts or stops. Nothing depends on its answer.
func (a *bot) announce(ctx context.Context, path string) {
	if err := a.post(ctx, 3*time.Second, path, a.request(), nil); err != nil && ctx.Err() == nil {
		a.d.Log.Info("WeChat did not take a notice",
			zap.String("notice", path), zap.String("reason", secret.Reason(err)))
	}
}

// Check implements platform.Checker. It asks for the typing ticket, which costs no send. A refusal shows that WeChat
// answers, and no more: a closed window draws the same codes as a dead token, which only the running poll can tell.
func (a *bot) Check(ctx context.Context, _ platform.Chat) (*platform.Access, error) {
	return nil, a.reach(ctx)
}

func (a *bot) reach(ctx context.Context) error {
	w, err := a.window(a.UserID)
	if err != nil {
		return err
	}
	in := struct {
		request
		User  string `json:"ilink_user_id"`
		Token string `json:"context_token,omitempty"`
	}{a.request(), a.UserID, w.Token.Reveal()}
	err = a.post(ctx, callTimeout, "getconfig", in, nil)
	if code := codeOf(err); code != 0 && code != codeSystemError {
		return nil
	}
	return err
}

// Close implements io.Closer.
func (a *bot) Close() error {
	if a.announced {
		a.announce(context.Background(), "msg/notifystop")
	}
	return nil
}
