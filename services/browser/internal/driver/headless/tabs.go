package headless

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/devtools"
)

type targetInfo struct {
	ID    string `json:"targetId"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

func (p *pipe) event(m message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	owner := p.sessions[m.Session]
	if strings.HasPrefix(m.Method, "Target.") {
		p.targetEvent(m, owner)
	}
	if owner == nil {
		return
	}
	if m.Session == owner.session {
		m.Session = ""
	}
	p.pages.Event(owner.id, m.Session, m.Method, m.Params)
}

// targetEvent follows the tabs and frames that come and go. The owner is nil for an event of the browser itself.
func (p *pipe) targetEvent(m message, owner *tab) {
	var e struct {
		Session string     `json:"sessionId"`
		Target  targetInfo `json:"targetInfo"`
	}
	if err := json.Unmarshal(m.Params, &e); err != nil {
		return
	}
	switch {
	case m.Method == "Target.attachedToTarget" && m.Session == "":
		p.add(e.Target.ID, e.Session)
	case m.Method == "Target.attachedToTarget" && owner != nil:
		p.sessions[e.Session] = owner
	case m.Method == "Target.detachedFromTarget":
		p.remove(e.Session)
	}
}

func (p *pipe) add(targetID, session string) {
	if len(p.tabs) >= maxTabs {
		p.post("", target.CommandCloseTarget, target.CloseTargetParams{TargetID: target.ID(targetID)})
		return
	}
	id := strings.ToLower(targetID[:min(8, len(targetID))])
	t := &tab{id: driver.TabID(id), target: targetID, session: session}
	p.tabs = append(p.tabs, t)
	p.sessions[session] = t
	p.post(session, page.CommandEnable, struct{}{})
	p.post(session, runtime.CommandRunIfWaitingForDebugger, struct{}{})
	p.wake()
}

func (p *pipe) remove(session string) {
	t := p.sessions[session]
	delete(p.sessions, session)
	if t == nil || t.session != session {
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
		met := ok()
		changed := p.attached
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

func (p *pipe) Send(
	ctx context.Context, id driver.TabID, session, method string, params json.RawMessage,
) (json.RawMessage, error) {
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

func (p *pipe) Forbids(url string) string { return p.options.Forbids(url) }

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
		return "", core.Fail("tab.too_many", maxTabs)
	}
	var made targetInfo
	params := target.CreateTargetParams{URL: core.BlankPage}
	if err := p.ask(ctx, target.CommandCreateTarget, params, &made); err != nil {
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
	if err != nil {
		return err
	}
	params := target.CloseTargetParams{TargetID: target.ID(t.target)}
	if err := p.ask(ctx, target.CommandCloseTarget, params, &struct{}{}); err != nil {
		return err
	}
	return p.await(ctx, func() bool { return !slices.Contains(p.tabs, t) })
}
