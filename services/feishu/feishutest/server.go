// Package feishutest is a strict fake of Feishu's open platform: app registration, tokens,
// the long connection, messages, files and cards, with the users' side as methods.
// It shares no code with the connector, so that each checks the other.
//
//	fs := feishutest.Start(t)         // give the connector fs.Config()
//	app := fs.Scan(qrText, "alice")
//	chat := app.Direct("alice")
//	chat.Say("alice", "hello")
//	chat.WaitSent(1)[0].Text
package feishutest

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is generous, because only a failing test uses it up.
const patience = 60 * time.Second

// Rules are the platform's limits, and switches for what is unconfirmed.
type Rules struct {
	// SendsPerSecond limits each chat, and CardCallsPerSecond each card. Feishu has 5 and 10.
	// They start at zero, which is no limit, because Config turns the connector's pacing off.
	SendsPerSecond, CardCallsPerSecond int
	MaxTables                          int    // in a card; 3 at first
	Audit                              string // a message that contains this is refused
	// reading a group's message needs im:message.group_msg, as its history does
	GroupReadsNeedScope bool
	QuotaSpent          bool // the tenant's monthly calls are used up
	PollSeconds         int  // between polls of a registration; 1 at first

	PingSeconds int  // 120 at first
	NoPong      bool // pings go unanswered, as on a dead link
	FrameBytes  int  // if set, longer events are split, and their parts sent last first
	// AckTimeout is how long an event may go without an ack; 3 seconds at first.
	AckTimeout time.Duration
	// Redeliver is the pause before a failed event returns; 15 seconds at first.
	// A new connection gets it at once.
	Redeliver time.Duration
	// DropOffline loses the events that are raised while no client is connected.
	DropOffline bool
	// MaxConnections for each app; 50 at first.
	MaxConnections int
}

// Fault replaces the answer to a call.
type Fault struct {
	Status int // 400 with a Code, else 200, if zero
	Code   int
	Msg    string
	// Reset is the header x-ogw-ratelimit-reset, in seconds.
	Reset int
	// Drop closes the connection instead of answering.
	Drop bool
	// After lets the call take effect first, so that only its answer is replaced.
	After bool
}

// Endpoint names a call, for Fail and Calls.
type Endpoint string

// The endpoints. Send covers new messages and replies.
const (
	Registration Endpoint = "registration"
	Token        Endpoint = "token"
	Connect      Endpoint = "connect"
	BotInfo      Endpoint = "bot info"
	ListScopes   Endpoint = "list scopes"
	ChatInfo     Endpoint = "chat info"
	Send         Endpoint = "send"
	GetMessage   Endpoint = "get message"
	Recall       Endpoint = "recall"
	Upload       Endpoint = "upload"
	Download     Endpoint = "download"
	CreateCard   Endpoint = "create card"
	CardContent  Endpoint = "card content"
	CardSettings Endpoint = "card settings"
)

// Server is the platform. Its methods are safe for concurrent use.
type Server struct {
	// URL is the base URL of both the open platform and the accounts service.
	URL string

	t       testing.TB
	closing chan struct{}

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced by each change
	rules         Rules
	down          bool
	skew          time.Duration
	faults        map[Endpoint][]Fault
	hooks         map[Endpoint]func()
	calls         map[Endpoint]int
	registrations map[string]*registration // by device code
	apps          map[string]*App
	tokens        map[string]*token
	tickets       map[string]*App
}

// Start serves the fake on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		t:       t,
		closing: make(chan struct{}),
		changed: make(chan struct{}),
		rules: Rules{
			MaxTables:      3,
			PollSeconds:    1,
			PingSeconds:    120,
			AckTimeout:     3 * time.Second,
			Redeliver:      15 * time.Second,
			MaxConnections: 50,
		},
		faults:        map[Endpoint][]Fault{},
		hooks:         map[Endpoint]func(){},
		calls:         map[Endpoint]int{},
		registrations: map[string]*registration{},
		apps:          map[string]*App{},
		tokens:        map[string]*token{},
		tickets:       map[string]*App{},
	}
	mux := http.NewServeMux()
	mux.Handle("POST /oauth/v1/app/registration", s.serve(Registration, s.register))
	mux.Handle("POST /open-apis/auth/v3/tenant_access_token/internal", s.serve(Token, s.issueToken))
	mux.Handle("POST /callback/ws/endpoint", s.serve(Connect, s.endpoint))
	mux.HandleFunc("GET /ws/v2", s.socket)
	route := func(pattern string, e Endpoint, handle func(*App, *call) answer, scopes ...string) {
		mux.Handle(strings.Replace(pattern, " ", " /open-apis", 1), s.serve(e, s.authorized(handle, scopes)))
	}
	route("GET /bot/v3/info", BotInfo, (*App).botInfo)
	route("GET /application/v6/scopes", ListScopes, (*App).listScopes)
	route("GET /im/v1/chats/{id}", ChatInfo, (*App).chatInfo, "im:chat:read")
	route("POST /im/v1/messages", Send, (*App).create, "im:message:send_as_bot")
	route("POST /im/v1/messages/{id}/reply", Send, (*App).reply, "im:message:send_as_bot")
	route("DELETE /im/v1/messages/{id}", Recall, (*App).recall, "im:message:send_as_bot")
	route("GET /im/v1/messages/{id}", GetMessage, (*App).getMessage, "im:message:readonly")
	route("GET /im/v1/messages/{id}/resources/{key}", Download, (*App).download, "im:message:readonly", "im:resource")
	route("GET /im/v1/files/{key}", Download, func(*App, *call) answer {
		return refuse(234008, "The app is not the resource sender.")
	})
	route("POST /im/v1/images", Upload, (*App).uploadImage, "im:resource")
	route("POST /im/v1/files", Upload, (*App).uploadFile, "im:resource")
	route("POST /cardkit/v1/cards", CreateCard, (*App).createCard, "cardkit:card:write")
	route("PUT /cardkit/v1/cards/{id}/elements/{element}/content",
		CardContent, (*App).cardContent, "cardkit:card:write")
	route("PATCH /cardkit/v1/cards/{id}/settings", CardSettings, (*App).cardSettings, "cardkit:card:write")
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Config is a config file that points a connector at the fake, with no pacing.
// It ends inside the connector's section, so indented keys may be added.
func (s *Server) Config() string {
	return fmt.Sprintf("feishu_connector:\n  api_base_url: %s\n  accounts_base_url: %[1]s\n  pace_percent: 0\n", s.URL)
}

// Env is Config as environment variables.
func (s *Server) Env() []string {
	return []string{"XAGENT_API_BASE_URL=" + s.URL, "XAGENT_ACCOUNTS_BASE_URL=" + s.URL, "XAGENT_PACE_PERCENT=0"}
}

// Set changes the rules.
func (s *Server) Set(edit func(*Rules)) { s.change(func() { edit(&s.rules) }) }

// Advance moves the platform's clock, which ages codes, tokens, uuids and streaming cards.
func (s *Server) Advance(d time.Duration) { s.change(func() { s.skew += d }) }

// Fail queues faults for the next calls of an endpoint.
func (s *Server) Fail(e Endpoint, faults ...Fault) {
	s.change(func() { s.faults[e] = append(s.faults[e], faults...) })
}

// SetDown starts or ends an outage, which answers every call with HTTP 503. Long connections that are open stay so.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// OnAnswer sets a function that runs after each call of an endpoint has taken effect, and before it is answered.
// It may block, or kill the caller.
func (s *Server) OnAnswer(e Endpoint, hook func()) { s.change(func() { s.hooks[e] = hook }) }

// Calls counts the calls of an endpoint, refused ones too.
func (s *Server) Calls(e Endpoint) int { return read(s, func() int { return s.calls[e] }) }

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait fails the test unless ready, which runs under the lock, comes to hold.
func (s *Server) wait(what string, ready func() bool) {
	s.t.Helper()
	for limit := time.After(patience); ; {
		s.mu.Lock()
		ok := ready()
		changed := s.changed
		s.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-limit:
			s.t.Fatalf("feishutest: gave up waiting for %s", what)
		}
	}
}

type object = map[string]any

type call struct {
	*http.Request
	body []byte
}

func (c *call) decode(v any) bool {
	return strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") && json.Unmarshal(c.body, v) == nil
}

// answer has a body of JSON, or else a file.
type answer struct {
	status int
	body   object
	file   *file
}

func ok(data object) answer {
	return answer{status: http.StatusOK, body: object{"code": 0, "msg": "success", "data": data}}
}

func refuse(code int, msg string) answer {
	return answer{status: http.StatusBadRequest, body: object{"code": code, "msg": msg}}
}

func invalid(what string) answer {
	return refuse(230001, "Your request contains an invalid request parameter: "+what)
}

// serve applies queued faults, and runs handle under the lock.
func (s *Server) serve(e Endpoint, handle func(*call) answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
		if err != nil {
			http.Error(w, "bad body", http.StatusBadRequest)
			return
		}
		var a answer
		var fault *Fault
		var hook func()
		s.change(func() {
			s.calls[e]++
			hook = s.hooks[e]
			if queue := s.faults[e]; len(queue) > 0 {
				fault = &queue[0]
				s.faults[e] = queue[1:]
			}
			if s.down {
				fault = &Fault{Status: http.StatusServiceUnavailable}
			}
			if fault == nil || fault.After {
				a = handle(&call{r, body})
			}
		})
		if hook != nil {
			hook()
		}
		if fault != nil {
			a = fault.apply(w)
		}
		switch {
		case a.file != nil:
			w.Header().Set("Content-Type", http.DetectContentType(a.file.data))
			_, _ = w.Write(a.file.data)
		case a.body == nil:
			http.Error(w, "<html>upstream error</html>", a.status)
		default:
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.WriteHeader(a.status)
			_ = json.NewEncoder(w).Encode(a.body)
		}
	})
}

func (f *Fault) apply(w http.ResponseWriter) answer {
	if f.Drop {
		panic(http.ErrAbortHandler)
	}
	if f.Reset > 0 {
		w.Header().Set("x-ogw-ratelimit-reset", fmt.Sprint(f.Reset))
	}
	a := answer{status: http.StatusOK}
	if f.Code != 0 {
		a = refuse(f.Code, f.Msg)
	}
	if f.Status != 0 {
		a.status = f.Status
	}
	return a
}

// limiter counts calls in a sliding second.
type limiter []time.Time

func (l *limiter) allow(perSecond int) bool {
	*l = slices.DeleteFunc(*l, func(t time.Time) bool { return time.Since(t) >= time.Second })
	if perSecond > 0 && len(*l) >= perSecond {
		return false
	}
	*l = append(*l, time.Now())
	return true
}

func newID(prefix string) string {
	b := make([]byte, 16)
	_, _ = rand.Read(b)
	return prefix + hex.EncodeToString(b)
}

func jsonText(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
