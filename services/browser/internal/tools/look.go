package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

type listedTab struct {
	driver.Tab
	// Current marks the tab that the agent is in.
	Current bool `json:"current,omitempty"`
}

type tabList struct {
	Tabs []listedTab `json:"tabs"`
}

func (s *Session) tabs(ctx context.Context, _ *tool.Call, _ struct{}) (tabList, error) {
	tabs, err := s.Browser.Tabs(ctx)
	if err != nil {
		return tabList{}, err
	}
	var list tabList
	for _, t := range tabs {
		t.URL = core.Clip(s.Perception.Redact(core.ShowURL(t.URL)), 500)
		t.Title = core.Clip(s.Perception.Redact(core.Flatten(core.ShowURL(t.Title))), 200)
		list.Tabs = append(list.Tabs, listedTab{Tab: t, Current: t.ID == *s.Tab})
	}
	return list, nil
}

// enter makes a named tab the present one.
func (s *Session) enter(ctx context.Context, named string) (driver.TabID, error) {
	tab, err := s.choose(ctx, named, true)
	if err != nil {
		return "", err
	}
	if named != "" {
		*s.Tab = tab.ID
	}
	return tab.ID, nil
}

// finish ends a call that only looks. If it has collected files, it returns them even without a Scene.
func (s *Session) finish(ctx context.Context, call *tool.Call, r Result, view View) (Result, error) {
	s.collect(ctx, call, &r, 0)
	err := s.show(ctx, &r, view)
	if err != nil && len(r.Files) > 0 {
		r.notef("There is no scene: %v", err)
		err = nil
	}
	return r, err
}

type sceneArgs struct {
	Tab    string `json:"tab,omitempty" jsonschema:"The id of a tab to move to. Default: the present tab."`
	Offset int    `json:"offset,omitempty" min:"0" jsonschema:"The line to start at: the next_offset of a cut scene."`
	Search string `json:"search,omitempty" jsonschema:"Show only the lines around this text, in any letter case."`
}

func (s *Session) scene(ctx context.Context, call *tool.Call, in sceneArgs) (Result, error) {
	if _, err := s.enter(ctx, in.Tab); err != nil {
		return Result{}, err
	}
	return s.finish(ctx, call, Result{}, View{Offset: in.Offset, Search: in.Search})
}

type waitArgs struct {
	Text     string `json:"text,omitempty" jsonschema:"Text to wait for, in any letter case."`
	Gone     bool   `json:"gone,omitempty" jsonschema:"Wait for the text to go instead."`
	Download bool   `json:"download,omitempty" jsonschema:"Wait for a download to end."`
	Timeout  int    `json:"timeout_seconds,omitempty" min:"1" max:"120" jsonschema:"Default: 20; 2 with no condition."`
	Tab      string `json:"tab,omitempty" jsonschema:"A tab's id. Default: the present tab."`
}

func (s *Session) wait(ctx context.Context, call *tool.Call, in waitArgs) (Result, error) {
	var r Result
	in.Text = strings.TrimSpace(in.Text)
	if (in.Gone && in.Text == "") || (in.Download && in.Text != "") {
		return r, core.Invalid("arguments.text_or_download")
	}
	tab, err := s.enter(ctx, in.Tab)
	if err != nil {
		return r, err
	}
	if in.Text == "" && !in.Download {
		pause(ctx, time.Duration(cmp.Or(in.Timeout, 2))*time.Second)
		return s.finish(ctx, call, r, View{})
	}
	deadline := time.Now().Add(time.Duration(cmp.Or(in.Timeout, 20)) * time.Second)
	for {
		var met bool
		if in.Download {
			met = s.collect(ctx, call, &r, time.Until(deadline)) > 0
		} else {
			presence, err := s.Perception.Shows(ctx, tab, in.Text)
			if err != nil {
				return r, err
			}
			met = presence == Blocked || (presence == Present && !in.Gone) || (presence == Absent && in.Gone)
		}
		r.TimedOut = !met && time.Now().After(deadline)
		if met || r.TimedOut {
			return s.finish(ctx, call, r, View{})
		}
		if !pause(ctx, pollInterval) {
			return r, ctx.Err()
		}
	}
}

type scrollArgs struct {
	Direction string `json:"direction,omitempty" enum:"up,down,left,right,top,bottom" jsonschema:"Default: down."`
	Ref       string `json:"ref,omitempty" jsonschema:"An element in the area to scroll. Default: the page."`
}

func (s *Session) scroll(ctx context.Context, call *tool.Call, in scrollArgs) (Result, error) {
	var on Target
	var err error
	if in.Ref != "" {
		on, err = s.Perception.Resolve(ctx, in.Ref)
	} else {
		in.Direction = cmp.Or(in.Direction, "down")
		on.Element.Tab, err = s.enter(ctx, "")
	}
	if err != nil {
		return Result{}, err
	}
	*s.Tab = on.Element.Tab
	position, err := s.Browser.Scroll(ctx, on.Element, driver.Direction(in.Direction))
	if err != nil {
		return Result{}, err
	}
	return s.finish(ctx, call, Result{}, View{Near: on.Element, Position: position})
}
