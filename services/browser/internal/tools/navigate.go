package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

func blank(t driver.Tab) bool { return cmp.Or(t.URL, core.BlankPage) == core.BlankPage }

// place is the guard of an action on a whole tab. All blank tabs are alike, since nothing in them can be lost.
func place(t driver.Tab) string {
	if blank(t) {
		return "blank"
	}
	return core.Digest(string(t.ID), t.URL)
}

func showURL(url string) string { return core.Clip(core.Flatten(core.ShowURL(url)), 500) }

type navigateArgs struct {
	URL     string `json:"url,omitempty" jsonschema:"The address to open."`
	History string `json:"history,omitempty" enum:"back,forward,reload" jsonschema:"Instead of url."`
	Tab     string `json:"tab,omitempty" jsonschema:"A tab's id. Default: the present tab."`
}

func (s *Session) planNavigate(ctx context.Context, _ *tool.Call, in navigateArgs) (plan, error) {
	if (in.URL == "") == (in.History == "") {
		return plan{}, invalid(errors.New("give either url or history"))
	}
	tab, err := s.choose(ctx, in.Tab, false)
	p := plan{guard: place(tab), on: driver.Element{Tab: tab.ID}}
	if in.History != "" {
		p.summary = map[string]string{"back": "go back from ", "forward": "go forward from ", "reload": "reload the page on "}[in.History] + core.Site(tab.URL)
		p.run = func(ctx context.Context) error {
			return s.Browser.Travel(ctx, tab.ID, map[string]int{"back": -1, "forward": 1}[in.History])
		}
		return p, err
	}
	url, badURL := core.ParseURL(in.URL)
	switch {
	case badURL != nil:
		return p, invalid(badURL)
	case errors.Is(err, errNoTabs), errors.Is(err, errLostTab):
		return s.planOpen(url, true).hidingURL(in.URL), nil
	}
	if p.summary = "open " + showURL(url); !blank(tab) {
		p.summary += " in place of the page on " + core.Site(tab.URL)
	}
	p.run = func(ctx context.Context) error { return s.Browser.Navigate(ctx, tab.ID, url) }
	return p.hidingURL(in.URL), err
}

// planOpen opens an address, or nothing, in a tab that holds no page: a new one, or with reuse any blank one.
func (s *Session) planOpen(url string, reuse bool) plan {
	p := plan{summary: "open a new tab", guard: place(driver.Tab{})}
	if url != "" {
		p.summary = "open " + showURL(url) + " in a new tab"
	}
	p.run = func(ctx context.Context) error {
		tabs, err := s.Browser.Tabs(ctx)
		var id driver.TabID
		if i := slices.IndexFunc(tabs, blank); reuse && i >= 0 {
			id = tabs[i].ID
		} else if err == nil {
			id, err = s.Browser.OpenTab(ctx)
		}
		if err != nil {
			return err
		}
		if *s.Tab = id; url == "" {
			return nil
		}
		return s.Browser.Navigate(ctx, id, url)
	}
	return p
}

type tabArgs struct {
	Action string `json:"action" enum:"open,switch,close"`
	Tab    string `json:"tab,omitempty" jsonschema:"The id of the tab to switch to or close. Default: the present tab."`
	URL    string `json:"url,omitempty" jsonschema:"The address for a new tab."`
}

func (s *Session) planTab(ctx context.Context, _ *tool.Call, in tabArgs) (plan, error) {
	if in.Action == "open" {
		if in.URL == "" {
			return s.planOpen("", false), nil
		}
		url, err := core.ParseURL(in.URL)
		if err != nil {
			return plan{}, invalid(err)
		}
		return s.planOpen(url, false).hidingURL(in.URL), nil
	}
	if in.URL != "" {
		return plan{}, invalid(errors.New("url goes only with the action open"))
	}
	tab, err := s.choose(ctx, in.Tab, false)
	name := fmt.Sprintf("the tab %s on %s", quote(core.ShowURL(tab.Title)), core.Site(tab.URL))
	if in.Action == "switch" {
		return plan{summary: "switch to " + name, guard: place(tab), on: driver.Element{Tab: tab.ID}, run: func(context.Context) error { return nil }}, err
	}
	return plan{summary: "close " + name, guard: place(tab), run: func(ctx context.Context) error { return s.Browser.CloseTab(ctx, tab.ID) }}, err
}
