package tests

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// changesOutOfView lists the keys and known new values that a reader would have to scroll sideways for.
const changesOutOfView = `[...document.querySelectorAll(".sample[open] :is(.key, ins)")]
	.filter(e => !/set when run|执行时确定/.test(e.textContent))
	.filter(e => e.getBoundingClientRect().right > e.closest(".scroll").getBoundingClientRect().right + 1)
	.map(e => "out of view: " + e.textContent).join("; ")`

// TestConsoleDrawsPreviews keeps its pictures as TestConsolePagesFit does.
func TestConsoleDrawsPreviews(t *testing.T) {
	t.Parallel()
	use := func(req model.Request) model.Reply {
		if len(req.Results()) > 0 {
			return model.Say("The addresses are cleared.")
		}
		return model.Use("show_change", harness.Object{"show": "one column"})
	}
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, use)})
	addShowcase(t, s)
	waiting, undone := s.Admin.NewSession(), s.Admin.NewSession()
	tab := openConsole(t, s)
	tab.logIn()

	s.Admin.Post(undone, "Clear the addresses")
	tab.visit("/sessions/" + undone)
	tab.click(".other-ways > summary")
	tab.shoot("other-ways", false)
	tab.click("button[value=wide]")
	tab.sees(".grant", "every call")
	tab.sees(".prose", "are cleared")
	tab.shoot("undo-offered", false)
	tab.click(".undo-bar button")
	tab.click("button[value=approve]")
	tab.sees(".notice", "This change was undone.")
	undo := tab.path()

	s.Admin.Post(waiting, "Clear the e-mail addresses of the 3 test customers")
	pages := [][2]string{
		{"preview", "/approvals/" + s.Admin.AwaitApproval().ID},
		{"preview-session", "/sessions/" + waiting},
		{"undone-session", "/sessions/" + undone},
		{"undo", undo},
		{"audit-rows", "/audit"},
	}
	for _, show := range []string{"cascade", "diff", "none"} {
		call := s.Admin.Call("show_change", harness.Object{"show": show})
		pages = append(pages, [2]string{"preview-" + show, "/approvals/" + call.ApprovalID})
	}
	for language, theme := range map[string]string{"en": "light", "zh-CN": "dark"} {
		tab.visit("/account")
		tab.fill("language", language, "theme", theme)
		tab.click("main .primary")
		tab.until("document.documentElement.dataset.theme == %q", theme)
		for _, page := range pages {
			tab.visit(page[1])
			for size, width := range map[string]int64{"wide": 1280, "narrow": 360} {
				tab.do(chromedp.EmulateViewport(width, 800))
				tab.until("innerWidth == %d", width)
				if flaws := tab.eval("'flaws:' + %s + %s", consoleFlaws, changesOutOfView); flaws != "flaws:" {
					t.Errorf("%s, %s, %s: %s", page[0], language, size, flaws)
				}
				tab.shoot(page[0]+"-"+language+"-"+size, true)
			}
		}
	}
}
