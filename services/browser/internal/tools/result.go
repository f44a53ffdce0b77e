package tools

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	downloadLimit = 15 * time.Second
	pollInterval  = 250 * time.Millisecond
)

// Result is what every tool but browser_tabs returns.
type Result struct {
	// Notes tell of new tabs, downloads, and why there is no Scene.
	Notes    []string        `json:"notes,omitempty"`
	TimedOut bool            `json:"timed_out,omitempty"`
	Files    []protocol.File `json:"files,omitempty"`
	Scene    *core.Scene     `json:"scene,omitempty"`
}

func (r *Result) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// plan is an action that is checked and ready. Making one changes nothing.
type plan struct {
	summary, guard string
	// on is where it happens. Its Tab is empty if run chooses the tab itself.
	on  driver.Element
	run func(context.Context) error
	// hidden has the arguments that hold a password, as they may be shown, and passwords those passwords.
	hidden    map[string]any
	passwords []string
}

// carryOut runs a plan. From then on nothing is an error, lest the action be taken for failed and repeated.
func (s *Session) carryOut(ctx context.Context, call *tool.Call, p plan) (Result, error) {
	var r Result
	before, err := s.Browser.Tabs(ctx)
	if err != nil {
		return r, err
	}
	if p.on.Tab != "" {
		*s.Tab = p.on.Tab
	}
	for _, password := range p.passwords {
		s.Perception.Conceal(password)
	}
	if err := p.run(ctx); err != nil {
		return r, err
	}
	if err = s.follow(ctx, &r, before); err == nil {
		s.collect(ctx, call, &r, downloadLimit)
		err = s.show(ctx, &r, View{Near: p.on})
	}
	if err != nil {
		r.notef("The action was done, but there is no scene: %s", secret.Reason(err))
	}
	return r, nil
}

// follow moves to a tab that the action has opened, as a person would.
func (s *Session) follow(ctx context.Context, r *Result, before []driver.Tab) error {
	after, err := s.Browser.Tabs(ctx)
	if err != nil {
		return err
	}
	for _, t := range slices.Backward(after) {
		if t.ID != *s.Tab && !slices.ContainsFunc(before, func(old driver.Tab) bool { return old.ID == t.ID }) {
			// A tab that was opened for a download closes by itself.
			if s.Browser.Settle(ctx, t.ID) == nil {
				if _, err := s.choose(ctx, string(t.ID), true); err == nil {
					r.notef("A new tab opened, and you are now in it. The one before is %s.", *s.Tab)
					*s.Tab = t.ID
				}
			}
			break
		}
	}
	return nil
}

// show adds the Scene of the present tab.
func (s *Session) show(ctx context.Context, r *Result, view View) error {
	tab, err := s.choose(ctx, "", true)
	if err != nil {
		return err
	}
	if *s.Tab != "" && *s.Tab != tab.ID {
		r.notef("Tab %s is closed or no longer shared; this is tab %s.", *s.Tab, tab.ID)
	}
	*s.Tab = tab.ID
	r.Scene, err = s.Perception.Perceive(ctx, tab.ID, view)
	return err
}

// collect turns ended downloads into files, waits up to limit for those that run, and says how many ended.
func (s *Session) collect(ctx context.Context, call *tool.Call, r *Result, limit time.Duration) (count int) {
	for deadline := time.Now().Add(limit); ; {
		ended, running, err := s.Browser.Downloads(ctx)
		for _, d := range ended {
			if count++; d.Problem == "" {
				file, err := call.Files.Save(d.Name, "", func(w io.Writer) error { return d.Save(ctx, w) })
				if err == nil {
					r.Files = append(r.Files, file)
					continue
				}
				d.Problem = secret.Reason(err)
			}
			r.notef("The download %.200q failed: %s.", d.Name, d.Problem)
		}
		if err != nil || running == 0 {
			return count
		}
		if time.Now().After(deadline) || !pause(ctx, pollInterval) {
			r.notef("A download is still running; browser_wait with download=true gets it.")
			return count
		}
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
