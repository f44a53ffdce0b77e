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
	deed           deed
	// check, if there is one, says why run would be refused. It changes nothing.
	check func(context.Context) error
	// on is where it happens. Its Tab is empty if run chooses the tab itself.
	on  driver.Element
	run func(context.Context) error
	// hidden has the arguments that hold a password, as they may be shown, and passwords those passwords.
	hidden    map[string]any
	passwords []string
}

// carryOut runs a plan. A failure after that is only a note, because an error would make the model repeat the action.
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
	if err := s.report(ctx, call, &r, before, p.on); err != nil {
		r.notef("The action was done, but there is no scene: %s", secret.Reason(err))
	}
	return r, nil
}

// report adds what an action has led to: a new tab, downloads and the Scene.
func (s *Session) report(ctx context.Context, call *tool.Call, r *Result, old []driver.Tab, on driver.Element) error {
	tabs, err := s.Browser.Tabs(ctx)
	if err != nil {
		return err
	}
	for _, t := range slices.Backward(tabs) {
		existed := slices.ContainsFunc(old, func(o driver.Tab) bool { return o.ID == t.ID })
		if !existed && t.ID != *s.Tab {
			s.follow(ctx, r, t.ID)
			break
		}
	}
	s.collect(ctx, call, r, downloadLimit)
	return s.show(ctx, r, View{Near: on})
}

// follow moves to a tab that the action has opened, as a person would.
// It stays if that tab has closed again, as one that was opened for a download does.
func (s *Session) follow(ctx context.Context, r *Result, opened driver.TabID) {
	if err := s.Browser.Settle(ctx, opened); err != nil {
		return
	}
	if _, err := s.choose(ctx, string(opened), true); err != nil {
		return
	}
	r.notef("A new tab opened, and you are now in it. The one before is %s.", *s.Tab)
	*s.Tab = opened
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
	deadline := time.Now().Add(limit)
	for {
		ended, running, err := s.Browser.Downloads(ctx)
		count += len(ended)
		for _, d := range ended {
			r.addDownload(ctx, call, d)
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

// addDownload adds a download as a file, or else a note of why there is none.
func (r *Result) addDownload(ctx context.Context, call *tool.Call, d driver.Download) {
	const failed = "The download %.200q failed: %s."
	if d.Problem != "" {
		r.notef(failed, d.Name, d.Problem)
		return
	}
	file, err := call.Files.Save(d.Name, "", func(w io.Writer) error { return d.Save(ctx, w) })
	if err != nil {
		r.notef(failed, d.Name, secret.Reason(err))
		return
	}
	r.Files = append(r.Files, file)
}

// pause reports whether the whole time has passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
