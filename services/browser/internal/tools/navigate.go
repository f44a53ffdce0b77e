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
		return plan{}, core.Invalid("arguments.url_or_history")
	}
	if in.History != "" {
		return s.planTravel(ctx, in)
	}
	url, err := core.ParseURL(in.URL)
	if err != nil {
		return plan{}, err
	}
	tab, err := s.choose(ctx, in.Tab, false)
	if errors.Is(err, errNoTabs) || errors.Is(err, errLostTab) {
		return s.planOpen(url, true).hidingURL(in.URL), nil
	}
	if err != nil {
		return plan{}, err
	}
	p := plan{
		summary: "open " + showURL(url),
		guard:   place(tab),
		on:      driver.Element{Tab: tab.ID},
		deed:    does("open", url),
		check:   func(context.Context) error { return s.Browser.CheckAddress(url) },
		run:     func(ctx context.Context) error { return s.Browser.Navigate(ctx, tab.ID, url) },
	}
	if !blank(tab) {
		p.summary += " in place of the page on " + core.Site(tab.URL)
	}
	return p.hidingURL(in.URL), nil
}

// moves has the values of the argument history.
var moves = map[string]struct {
	words string
	steps int
}{
	"back":    {"go back from", -1},
	"forward": {"go forward from", 1},
	"reload":  {"reload the page on", 0},
}

func (s *Session) planTravel(ctx context.Context, in navigateArgs) (plan, error) {
	tab, err := s.choose(ctx, in.Tab, false)
	if err != nil {
		return plan{}, err
	}
	move := moves[in.History]
	p := plan{
		summary: move.words + " " + core.Site(tab.URL),
		guard:   place(tab),
		on:      driver.Element{Tab: tab.ID},
		check:   func(ctx context.Context) error { return s.Browser.CheckTravel(ctx, tab.ID, move.steps) },
		run:     func(ctx context.Context) error { return s.Browser.Travel(ctx, tab.ID, move.steps) },
	}
	if move.steps == 0 { // where a step back or forward leads cannot be told
		p.deed = doesToTab("open", tab)
	}
	return p, nil
}

// planOpen opens an address, or nothing, in a tab that holds no page: a new one, or with reuse any blank one.
func (s *Session) planOpen(url string, reuse bool) plan {
	p := plan{summary: "open a new tab", guard: place(driver.Tab{}), deed: doesToTab("open", driver.Tab{})}
	if url != "" {
		p.summary = "open " + showURL(url) + " in a new tab"
		p.deed = does("open", url)
		p.check = func(context.Context) error { return s.Browser.CheckAddress(url) }
	}
	p.run = func(ctx context.Context) error {
		id, err := s.blankTab(ctx, reuse)
		if err != nil {
			return err
		}
		*s.Tab = id
		if url == "" {
			return nil
		}
		return s.Browser.Navigate(ctx, id, url)
	}
	return p
}

func (s *Session) blankTab(ctx context.Context, reuse bool) (driver.TabID, error) {
	tabs, err := s.Browser.Tabs(ctx)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(tabs, blank); reuse && i >= 0 {
		return tabs[i].ID, nil
	}
	return s.Browser.OpenTab(ctx)
}

type tabArgs struct {
	Action string `json:"action" enum:"open,switch,close"`
	Tab    string `json:"tab,omitempty" jsonschema:"The tab to switch to or close. Default: the present tab."`
	URL    string `json:"url,omitempty" jsonschema:"The address for a new tab."`
}

func (s *Session) planTab(ctx context.Context, _ *tool.Call, in tabArgs) (plan, error) {
	if in.Action == "open" {
		if in.URL == "" {
			return s.planOpen("", false), nil
		}
		url, err := core.ParseURL(in.URL)
		if err != nil {
			return plan{}, err
		}
		return s.planOpen(url, false).hidingURL(in.URL), nil
	}
	if in.URL != "" {
		return plan{}, core.Invalid("arguments.url_without_open")
	}
	tab, err := s.choose(ctx, in.Tab, false)
	if err != nil {
		return plan{}, err
	}
	name := fmt.Sprintf("the tab %s on %s", quote(core.ShowURL(tab.Title)), core.Site(tab.URL))
	if in.Action == "switch" {
		return plan{
			summary: "switch to " + name,
			deed:    doesToTab("switch", tab),
			guard:   place(tab),
			on:      driver.Element{Tab: tab.ID}, // carryOut moves there, and nothing else is to be done
			run:     func(context.Context) error { return nil },
		}, nil
	}
	return plan{
		summary: "close " + name,
		deed:    doesToTab("close", tab),
		guard:   place(tab),
		run:     func(ctx context.Context) error { return s.Browser.CloseTab(ctx, tab.ID) },
	}, nil
}
