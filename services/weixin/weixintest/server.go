// Package weixintest is a strict fake of WeChat's iLink bot API and its CDN, with the
// phone's side as methods. It shares no code with the connector, so that each checks the other.
//
//	wx := weixintest.Start(t)         // give the connector wx.Config()
//	bot := wx.Scan(qrText, "alice").Confirm()
//	bot.Say("hello")
//	bot.WaitSent(1)[0].Text
package weixintest

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"sync"
	"testing"
	"time"
)

// patience is generous, because only a failing test uses it up.
const patience = 60 * time.Second

// Expiry is what a send gets once its window or quota is spent.
type Expiry int

// Each of these has been reported.
const (
	ExpiryRefused        Expiry = iota // ret -2
	ExpirySessionTimeout               // errcode -14, though the bot token is good
	ExpirySilent                       // success without an id, and no delivery
)

// Rules are the platform's limits, and a switch for each point on which reports disagree.
type Rules struct {
	Window   time.Duration // from the user's last message; 24 hours at first
	Quota    int           // sends for each message of the user; 10 at first
	MaxChars int           // in UTF-16 units; 2000 at first
	// MinGap, if set, blocks a bot whose sends come closer than this, until the user writes.
	MinGap time.Duration
	// PollHold is how long an empty poll is held; 35 seconds at first.
	PollHold time.Duration
	Expiry   Expiry
	// RouteTag is the SKRouteTag that every call must have.
	RouteTag string

	// ReplayCursor makes an old cursor bring its messages back. Without it, a message is
	// gone once a poll has returned it, and a kill just then loses it: drills set this.
	ReplayCursor   bool
	DedupeClientID bool // a repeated client_id is not delivered twice
	AllowNoToken   bool // a send without a context_token is delivered
	TypingSpends   bool // typing counts against the quota
	InlineQuotes   bool // a quote carries its text, and not only an id
	StringIDs      bool // message ids are JSON strings
	RetOnSuccess   bool // a success says "ret":0
	NoFullURLs     bool // media come with parameters only, so the client builds the CDN's URLs
}

// Fault replaces the answer to a call.
type Fault struct {
	Status int    // 200 if zero
	Body   string // such as {"ret":-2}
	// Drop closes the connection instead of answering.
	Drop bool
	// After lets the call take effect first, so that only its answer is replaced.
	After bool
}

var outage = &Fault{Status: http.StatusServiceUnavailable}

// Server is the platform. Its methods are safe for concurrent use.
type Server struct {
	// URL is the API's base URL, and CDNURL the CDN's.
	URL, CDNURL string

	t testing.TB
	// region is a second host, where redirected logins and their bots live.
	region  *httptest.Server
	closing chan struct{}

	mu      sync.Mutex
	changed chan struct{} // closed and replaced by each change
	rules   Rules
	down    bool
	skew    time.Duration
	nextID  uint64
	faults  map[string][]Fault
	hooks   map[string]func()
	calls   map[string]int
	codes   map[string]*QR
	bots    map[string]*Bot // by token
	uploads map[string]*upload
	blobs   map[string]*blob
}

// Start serves the fake on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{
		t:       t,
		closing: make(chan struct{}),
		changed: make(chan struct{}),
		nextID:  7490000000000000122,
		rules:   Rules{Window: 24 * time.Hour, Quota: 10, MaxChars: 2000, PollHold: 35 * time.Second},
		faults:  map[string][]Fault{},
		hooks:   map[string]func(){},
		calls:   map[string]int{},
		codes:   map[string]*QR{},
		bots:    map[string]*Bot{},
		uploads: map[string]*upload{},
		blobs:   map[string]*blob{},
	}
	mux := http.NewServeMux()
	mux.Handle("POST /ilink/bot/get_bot_qrcode", s.api(s.newQR))
	mux.Handle("GET /ilink/bot/get_qrcode_status", s.api(s.qrStatus))
	for name, handle := range map[string]func(*Bot, *call) object{
		"getupdates": (*Bot).getUpdates, "sendmessage": (*Bot).sendMessage, "getconfig": (*Bot).getConfig,
		"sendtyping": (*Bot).sendTyping, "getuploadurl": (*Bot).getUploadURL,
		"msg/notifystart": func(*Bot, *call) object { return object{} },
		"msg/notifystop":  func(*Bot, *call) object { return object{} },
	} {
		mux.Handle("POST /ilink/bot/"+name, s.api(s.authenticated(handle)))
	}
	mux.HandleFunc("POST /c2c/upload", s.cdnUpload)
	mux.HandleFunc("GET /c2c/download", s.cdnDownload)
	front := httptest.NewServer(s.faulty(mux))
	s.region = httptest.NewServer(s.faulty(mux))
	s.URL = front.URL
	s.CDNURL = front.URL + "/c2c"
	t.Cleanup(func() {
		close(s.closing)
		front.Close()
		s.region.Close()
	})
	return s
}

// Config is a config file that points a connector at the fake, with no pacing.
// It ends inside the connector's section, so indented keys may be added.
func (s *Server) Config() string {
	return fmt.Sprintf("wechat_connector:\n  api_base_url: %s\n  cdn_base_url: %s\n  pace_percent: 0\n",
		s.URL, s.CDNURL)
}

// Env is Config as environment variables.
func (s *Server) Env() []string {
	return []string{"XAGENT_API_BASE_URL=" + s.URL, "XAGENT_CDN_BASE_URL=" + s.CDNURL, "XAGENT_PACE_PERCENT=0"}
}

// Set changes the rules.
func (s *Server) Set(edit func(*Rules)) { s.change(func() { edit(&s.rules) }) }

// Advance moves the platform's clock, which stamps messages and ends windows.
func (s *Server) Advance(d time.Duration) { s.change(func() { s.skew += d }) }

// Now is the time on the platform's clock.
func (s *Server) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now()
}

// Fail queues faults for the next calls of an endpoint, named by the last part of its
// path: "sendmessage", "getupdates", or the CDN's "upload" and "download".
func (s *Server) Fail(endpoint string, faults ...Fault) {
	s.change(func() { s.faults[endpoint] = append(s.faults[endpoint], faults...) })
}

// SetDown starts or ends an outage, which answers every call with HTTP 503, the held ones too.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// OnAnswer sets a function that runs after each call of an endpoint has taken effect, and before it is answered.
// It may block, or kill the caller.
func (s *Server) OnAnswer(endpoint string, hook func()) {
	s.change(func() { s.hooks[endpoint] = hook })
}

// Calls counts the calls of an endpoint, refused ones too.
func (s *Server) Calls(endpoint string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[endpoint]
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) id() uint64 {
	s.nextID++
	return s.nextID
}

func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.notify()
}

func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// await releases the lock until ready holds, and reports false if done or the limit came first.
func (s *Server) await(done <-chan struct{}, limit time.Duration, ready func() bool) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for !ready() {
		changed := s.changed
		woken := false
		s.mu.Unlock()
		select {
		case <-changed:
			woken = true
		case <-done:
		case <-timer.C:
		case <-s.closing:
		}
		s.mu.Lock()
		if !woken {
			return false
		}
	}
	return true
}

func (s *Server) wait(what string, ready func() bool) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.await(nil, patience, ready) {
		s.t.Fatalf("weixintest: gave up waiting for %s", what)
	}
}

func (s *Server) faulty(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var fault *Fault
		var hook func()
		name := path.Base(r.URL.Path)
		s.change(func() {
			s.calls[name]++
			if queue := s.faults[name]; len(queue) > 0 {
				fault = &queue[0]
				s.faults[name] = queue[1:]
			}
			if s.down {
				fault = outage
			}
		})
		answer := httptest.NewRecorder()
		if fault == nil || fault.After {
			next.ServeHTTP(answer, r)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		s.change(func() {
			hook = s.hooks[name]
			if s.down {
				fault = outage
			}
		})
		if hook != nil {
			hook()
		}
		switch {
		case fault == nil:
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		case fault.Drop:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(max(fault.Status, http.StatusOK))
			_, _ = io.WriteString(w, fault.Body)
		}
	})
}

type object = map[string]any

type call struct {
	*http.Request
	body     []byte
	regional bool
}

// decode fails on a field of the wrong JSON type, as the platform does.
func (c *call) decode(v any) bool { return json.NewDecoder(bytes.NewReader(c.body)).Decode(v) == nil }

func refusal(ret int, message string) object { return object{"ret": ret, "errmsg": message} }

func invalid() object { return refusal(-3, "invalid arguments") }

func sessionTimeout() object { return object{"errcode": -14, "errmsg": "session timeout"} }

// api checks the headers of every call, and runs handle under the lock.
func (s *Server) api(handle func(*call) object) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if problem := badHeader(r); err != nil || problem != "" {
			http.Error(w, "bad request: "+problem, http.StatusBadRequest)
			return
		}
		var answer object
		s.change(func() {
			answer = invalid()
			if r.Header.Get("SKRouteTag") != s.rules.RouteTag {
				return
			}
			answer = handle(&call{r, body, r.Host == s.region.Listener.Addr().String()})
			if s.rules.RetOnSuccess && answer["errmsg"] == nil {
				answer["ret"] = 0
			}
		})
		_ = json.NewEncoder(w).Encode(answer)
	})
}

func badHeader(r *http.Request) string {
	uin, _ := base64.StdEncoding.DecodeString(r.Header.Get("X-WECHAT-UIN"))
	_, uinErr := strconv.ParseUint(string(uin), 10, 32)
	_, versionErr := strconv.ParseUint(r.Header.Get("iLink-App-ClientVersion"), 10, 32)
	switch {
	case r.Header.Get("iLink-App-Id") != "bot":
		return "iLink-App-Id"
	case versionErr != nil:
		return "iLink-App-ClientVersion"
	case r.Method != http.MethodPost:
		return ""
	case r.Header.Get("Content-Type") != "application/json":
		return "Content-Type"
	case r.Header.Get("AuthorizationType") != "ilink_bot_token":
		return "AuthorizationType"
	case uinErr != nil:
		return "X-WECHAT-UIN"
	}
	return ""
}

func (s *Server) authenticated(handle func(*Bot, *call) object) func(*call) object {
	return func(c *call) object {
		var token string
		_, _ = fmt.Sscanf(c.Header.Get("Authorization"), "Bearer %s", &token)
		b := s.bots[token]
		if b == nil || b.dead || b.regional != c.regional {
			return sessionTimeout()
		}
		var r struct {
			BaseInfo struct {
				Version string `json:"channel_version"`
				Agent   string `json:"bot_agent"`
			} `json:"base_info"`
		}
		if !c.decode(&r) || r.BaseInfo.Version == "" || len(r.BaseInfo.Agent) > 256 {
			return invalid()
		}
		return handle(b, c)
	}
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b)
	return b
}

func randomHex(n int) string { return hex.EncodeToString(random(n)) }

// opaque has the characters that a client must escape in a URL.
func opaque() string { return "+/" + base64.StdEncoding.EncodeToString(random(16)) }
