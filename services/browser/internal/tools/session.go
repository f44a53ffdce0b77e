// Package tools has the browser tools. They act through driver.Actor, and learn of
// a page only what a PerceptionProvider tells them.
package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// PerceptionProvider is the only maker of Scenes, and the only keeper of refs.
type PerceptionProvider interface {
	Perceive(ctx context.Context, tab driver.TabID, view View) (*core.Scene, error)
	// Shows reports whether a tab has some text, in any letter case. It is an error only if the tab cannot be read.
	Shows(ctx context.Context, tab driver.TabID, text string) (Presence, error)
	// Resolve reads the page again, and fails unless the ref still means what a Scene said.
	Resolve(ctx context.Context, ref string) (Target, error)
	// Focus is the control that has a tab's focus, or else the tab with no element.
	Focus(ctx context.Context, tab driver.TabID) (Target, error)
	// Conceal keeps a password out of every later Scene and Redact.
	Conceal(password string)
	Redact(text string) string
}

// Presence is whether a page has some text.
type Presence int

// A page may also be still loading, or held up by a dialog.
const (
	Loading Presence = iota
	Present
	Absent
	Blocked
)

// View chooses the part of a long page that a Scene shows. The zero View starts at the top.
type View struct {
	// Offset counts lines, after any Search.
	Offset int
	Search string
	// Near and Position (0 to 1) ask for the part around an element, or that far down.
	Near     driver.Element
	Position float64
}

// Target is an element as it is now.
type Target struct {
	Element driver.Element
	// Label names it in words, and Site the host of its frame and of the page around that.
	Label, Site string
	// Addresses has the page's address, after that of the element's frame if it has its own.
	Addresses []string
	Secret    bool
	Dialog    *core.Dialog
	// Identity is a digest of the element and its document, Text one of the page's words, and Values one of its fields.
	Identity, Text, Values string
}

// Session is one user's browser, for the length of one call.
type Session struct {
	Browser    driver.Actor
	Perception PerceptionProvider
	// Tab is the tab that the agent works in. It outlives the call.
	Tab *driver.TabID

	// guarded is the plan that this call's guard was checked against.
	guarded *plan
}

type sessionKey struct{}

// With returns the context in which the tools run on a Session.
func With(ctx context.Context, s *Session) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// method is a method of Session that does the work of a tool, or plans it.
type method[In, Out any] func(*Session, context.Context, *tool.Call, In) (Out, error)

// onSession adapts a method of Session to package tool.
func onSession[In, Out any](run method[In, Out]) func(context.Context, *tool.Call, In) (Out, error) {
	return func(ctx context.Context, call *tool.Call, in In) (Out, error) {
		s := ctx.Value(sessionKey{}).(*Session)
		out, err := run(s, ctx, call, in)
		return out, s.redactError(err)
	}
}

var (
	errNoTabs  = core.Fail("tab.none")
	errLostTab = core.FailAs(protocol.CodeTargetChanged, "tab.present_closed")
)

// choose finds the named tab, or else the present one. Only a call that changes
// nothing may fall back on another tab when that one has gone.
func (s *Session) choose(ctx context.Context, named string, reads bool) (driver.Tab, error) {
	tabs, err := s.Browser.Tabs(ctx)
	if err != nil {
		return driver.Tab{}, err
	}
	id := *s.Tab
	named = strings.ToLower(strings.TrimSpace(named))
	if named != "" {
		id = driver.TabID(named)
	}
	if i := slices.IndexFunc(tabs, func(t driver.Tab) bool { return t.ID == id }); i >= 0 {
		return tabs[i], nil
	}
	switch {
	case named != "":
		return driver.Tab{}, core.Invalid("tab.unknown", named)
	case len(tabs) == 0:
		return driver.Tab{}, errNoTabs
	case id != "" && !reads:
		return driver.Tab{}, errLostTab
	}
	if i := slices.IndexFunc(tabs, func(t driver.Tab) bool { return t.Active }); i >= 0 {
		return tabs[i], nil
	}
	return tabs[len(tabs)-1], nil
}
