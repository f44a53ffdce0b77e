// Package headless is the driver of a Chromium that runs beside the connector, on one user's
// profile. It is reached through pipes, so there is no debugging port for anyone else to use.
package headless

import (
	"bufio"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/devtools"
)

const (
	maxTabs      = 30
	startLimit   = time.Minute
	commandLimit = 30 * time.Second
)

// Options describes one user's browser.
type Options struct {
	Program string
	// Dir is an absolute folder for the profile and the downloads.
	Dir string
	// Proxy is the SOCKS5 proxy, on 127.0.0.1, that all connections go through.
	Proxy string
	// Explain says why the proxy did not connect to an address.
	Explain          func(url string) string
	NoSandbox        bool
	MaxDownloadBytes int64
}

// Browser is a running Chromium.
type Browser struct {
	*devtools.Browser
	pipe *pipe
}

// pipe is the devtools.Transport.
type pipe struct {
	options Options
	process *process
	pages   *devtools.Browser
	pending devtools.Pending
	writing sync.Mutex
	ended   chan struct{}

	mu        sync.Mutex
	tabs      []*tab
	sessions  map[string]*tab // by the session of the tab, or of a frame in it
	downloads []*download
	overflow  *download     // the first that found no room
	attached  chan struct{} // closed and replaced when a tab is added or removed
}

type tab struct {
	id              driver.TabID
	target, session string
}

// Start starts a browser with one blank tab. If Chromium itself fails, the error is a *StartError.
func Start(ctx context.Context, o Options) (*Browser, error) {
	process, err := launch(o)
	if err != nil {
		return nil, &StartError{Output: err.Error()}
	}
	p := &pipe{options: o, process: process, ended: make(chan struct{}), sessions: map[string]*tab{}, attached: make(chan struct{})}
	p.pages = devtools.New(p)
	b := &Browser{p.pages, p}
	go p.read()
	starting, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	_, err = p.send(starting, "", browser.CommandSetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allowAndName", DownloadPath: o.downloads(), EventsEnabled: new(true)})
	if err == nil {
		// A new tab waits until its dialogs are listened for.
		_, err = p.send(starting, "", target.CommandSetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}}})
	}
	if err == nil {
		err = p.await(starting, func() bool { return len(p.tabs) > 0 })
	}
	if err != nil {
		if b.Close(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, process.output.failure(err)
	}
	return b, nil
}

// Ended is closed when the browser has gone.
func (b *Browser) Ended() <-chan struct{} { return b.pipe.ended }

// Close ends the browser, and waits for that. The profile stays.
func (b *Browser) Close() {
	b.pipe.post("", browser.CommandClose, struct{}{})
	b.pipe.process.stop()
	<-b.pipe.ended
}

type request struct {
	ID      int64  `json:"id"`
	Session string `json:"sessionId,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type message struct {
	ID      int64           `json:"id"`
	Session string          `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (p *pipe) write(r request) error {
	data, err := jsonv2.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = p.process.commands.SetWriteDeadline(time.Now().Add(commandLimit))
	_, err = p.process.commands.Write(append(data, 0))
	return err
}

func (p *pipe) send(ctx context.Context, session, method string, params any) (json.RawMessage, error) {
	return p.pending.Do(ctx, func(id int64) error { return p.write(request{id, session, method, params}) })
}

// post sends a command whose answer nobody waits for.
func (p *pipe) post(session, method string, params any) {
	sent, done := context.WithCancel(context.Background())
	defer done()
	_, _ = p.pending.Do(sent, func(id int64) error { defer done(); return p.write(request{id, session, method, params}) })
}

// ask runs a command of the browser itself, and reads its answer into result.
func (p *pipe) ask(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	answer, err := p.send(ctx, "", method, params)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, result)
}

func (p *pipe) read() {
	defer close(p.ended)
	defer p.pending.Close()
	for in := bufio.NewReaderSize(p.process.messages, 1<<20); ; {
		data, err := in.ReadBytes(0)
		if err != nil {
			return
		}
		var m message
		switch {
		case jsonv2.Unmarshal(data[:len(data)-1], &m, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil:
		case m.Error != nil:
			p.pending.Answer(m.ID, nil, devtools.CommandError(m.Error.Message))
		case m.ID != 0:
			p.pending.Answer(m.ID, m.Result, nil)
		case strings.HasPrefix(m.Method, "Browser.download"):
			p.downloadEvent(m)
		default:
			p.event(m)
		}
	}
}

type targetInfo struct {
	ID    string `json:"targetId"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

func (p *pipe) event(m message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	owner := p.sessions[m.Session]
	var e struct {
		Session string     `json:"sessionId"`
		Target  targetInfo `json:"targetInfo"`
	}
	switch {
	case !strings.HasPrefix(m.Method, "Target.") || json.Unmarshal(m.Params, &e) != nil:
	case m.Method == "Target.attachedToTarget" && m.Session == "":
		p.add(e.Target.ID, e.Session)
	case m.Method == "Target.attachedToTarget" && owner != nil:
		p.sessions[e.Session] = owner
	case m.Method == "Target.detachedFromTarget":
		p.remove(e.Session)
	}
	if owner != nil {
		if m.Session == owner.session {
			m.Session = ""
		}
		p.pages.Event(owner.id, m.Session, m.Method, m.Params)
	}
}

func (p *pipe) add(targetID, session string) {
	if len(p.tabs) >= maxTabs {
		p.post("", target.CommandCloseTarget, target.CloseTargetParams{TargetID: target.ID(targetID)})
		return
	}
	t := &tab{id: driver.TabID(strings.ToLower(targetID[:min(8, len(targetID))])), target: targetID, session: session}
	p.tabs, p.sessions[session] = append(p.tabs, t), t
	p.post(session, page.CommandEnable, struct{}{})
	p.post(session, runtime.CommandRunIfWaitingForDebugger, struct{}{})
	p.wake()
}

func (p *pipe) remove(session string) {
	t := p.sessions[session]
	if delete(p.sessions, session); t == nil || t.session != session {
		return
	}
	for id, owner := range p.sessions {
		if owner == t {
			delete(p.sessions, id)
		}
	}
	p.tabs = slices.DeleteFunc(p.tabs, func(other *tab) bool { return other == t })
	p.pages.Forget(t.id)
	p.wake()
}

func (p *pipe) wake() {
	close(p.attached)
	p.attached = make(chan struct{})
}

// await waits until the list of tabs meets ok.
func (p *pipe) await(ctx context.Context, ok func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	for {
		p.mu.Lock()
		met, changed := ok(), p.attached
		p.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-p.ended:
			return devtools.ErrLost
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *pipe) list() []*tab {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.tabs)
}

func (p *pipe) find(id driver.TabID) (*tab, error) {
	for _, t := range p.list() {
		if t.id == id {
			return t, nil
		}
	}
	return nil, devtools.ErrNoTab
}

func (p *pipe) Send(ctx context.Context, id driver.TabID, session, method string, params json.RawMessage) (json.RawMessage, error) {
	t, err := p.find(id)
	if err != nil {
		return nil, err
	}
	if session == "" {
		session = t.session
	}
	return p.send(ctx, session, method, params)
}

func (p *pipe) Explain(url string) string { return p.options.Explain(url) }

func (p *pipe) Tabs(ctx context.Context) ([]driver.Tab, error) {
	var answer struct {
		Targets []targetInfo `json:"targetInfos"`
	}
	if err := p.ask(ctx, target.CommandGetTargets, struct{}{}, &answer); err != nil {
		return nil, err
	}
	var tabs []driver.Tab
	for _, t := range p.list() {
		if i := slices.IndexFunc(answer.Targets, func(info targetInfo) bool { return info.ID == t.target }); i >= 0 {
			tabs = append(tabs, driver.Tab{ID: t.id, URL: answer.Targets[i].URL, Title: answer.Targets[i].Title})
		}
	}
	return tabs, nil
}

func (p *pipe) OpenTab(ctx context.Context) (id driver.TabID, err error) {
	if len(p.list()) >= maxTabs {
		return "", tool.Failf("the browser already has %d tabs; close one first", maxTabs)
	}
	var made targetInfo
	if err := p.ask(ctx, target.CommandCreateTarget, target.CreateTargetParams{URL: core.BlankPage}, &made); err != nil {
		return "", err
	}
	err = p.await(ctx, func() bool {
		i := slices.IndexFunc(p.tabs, func(t *tab) bool { return t.target == made.ID })
		if i >= 0 {
			id = p.tabs[i].id
		}
		return i >= 0
	})
	return id, err
}

func (p *pipe) CloseTab(ctx context.Context, id driver.TabID) error {
	t, err := p.find(id)
	if err == nil {
		err = p.ask(ctx, target.CommandCloseTarget, target.CloseTargetParams{TargetID: target.ID(t.target)}, &struct{}{})
	}
	if err != nil {
		return err
	}
	return p.await(ctx, func() bool { return !slices.Contains(p.tabs, t) })
}
