package browsertest

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/services/browser/extension"
	"github.com/xagent-fleet/xagent/testbed/chromium"
)

// Chrome is a user's browser, with the extension loaded. Its methods fail the test that started it.
type Chrome struct {
	t   testing.TB
	ctx context.Context
}

// StartChrome unpacks a zip of the extension, or with nil the one built in, and loads it. An empty language is English.
// Others are the folders of more extensions.
func StartChrome(t testing.TB, archive []byte, language string, others ...string) *Chrome {
	t.Helper()
	c := &Chrome{t: t}
	var err error
	if archive == nil {
		archive, err = extension.Zip("0.0.1")
		c.must(err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	c.must(err)
	dir := t.TempDir()
	downloads := t.TempDir()
	c.must(os.CopyFS(dir, files))
	c.ctx = chromium.Start(t, chromium.Options{Extension: strings.Join(append(others, dir), ","), Language: language})
	_, err = chromedp.CallBrowser(c.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	c.must(err)
	connectortest.Eventually(t, "the extension to start", func() bool { return c.Worker() != "" })
	return c
}

func (c *Chrome) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Open opens a page in a new tab in front, as the user would. Nothing is attached to it.
func (c *Chrome) Open(url string) {
	c.t.Helper()
	_, err := chromedp.CallBrowser(c.ctx, target.CreateTarget, target.CreateTargetParams{URL: url})
	c.must(err)
}

// Worker returns the id of the extension's service worker, or "" while it is stopped.
func (c *Chrome) Worker() string {
	c.t.Helper()
	targets, err := chromedp.Targets(c.ctx)
	c.must(err)
	for _, info := range targets {
		if info.URL == extension.Origin+"/worker.js" {
			return string(info.TargetID)
		}
	}
	return ""
}

// StopWorker ends the service worker, as Chrome may at any moment.
func (c *Chrome) StopWorker() {
	c.t.Helper()
	id := c.Worker()
	_, err := chromedp.CallBrowser(c.ctx, target.CloseTarget, target.CloseTargetParams{TargetID: target.ID(id)})
	c.must(err)
}

// Panel is the extension's panel, open in a tab.
type Panel struct {
	chrome *Chrome
	ctx    context.Context
}

// Panel opens the panel for the length of use, as a popup is.
func (c *Chrome) Panel(use func(*Panel)) {
	c.t.Helper()
	ctx, closeTab := chromedp.NewContext(c.ctx)
	defer closeTab()
	c.must(chromedp.Do(ctx))
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	c.must(chromedp.Do(ctx, chromedp.Navigate(extension.Origin+"/panel.html")))
	p := &Panel{c, ctx}
	p.await("the panel", `document.querySelector("#state[data-state]")`)
	use(p)
}

// Pair enters a server's address and a pairing code, and waits until the extension is connected.
func (c *Chrome) Pair(server, code string) {
	c.t.Helper()
	c.Panel(func(p *Panel) {
		if problem := p.TryPair(server, code); problem != "" {
			c.t.Fatalf("pairing: %s", problem)
		}
		p.AwaitState("connected")
	})
}

// Share ticks the tab with that title, once it is listed.
func (c *Chrome) Share(title string) {
	c.t.Helper()
	c.Panel(func(p *Panel) { p.Tick(title, true) })
}

func evaluate[T any](p *Panel, script string) T {
	p.chrome.t.Helper()
	v, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	p.chrome.must(err)
	return v
}

func (p *Panel) await(what, condition string) {
	p.chrome.t.Helper()
	connectortest.Eventually(p.chrome.t, what, func() bool {
		return evaluate[bool](p, "(async () => !!("+condition+"))()")
	})
}

// TryPair submits the pairing form, and returns the problem that the panel then shows, if any.
func (p *Panel) TryPair(server, code string) string {
	p.chrome.t.Helper()
	p.AwaitState("unpaired")
	for field, text := range map[string]string{"#server": server, "#code": code} {
		evaluate[string](p, `document.querySelector("`+field+`").value = ""`)
		p.chrome.must(chromedp.Do(p.ctx, chromedp.SendKeys(chromedp.CSS(field), text)))
	}
	p.Press("pair")
	p.await("the answer to the pairing", `!document.querySelector("#pair").disabled`)
	return evaluate[string](p, `document.querySelector("#problem").textContent`)
}

// Press clicks the control with that id: pair, stop, resume, unpair or mayOpen.
func (p *Panel) Press(id string) {
	p.chrome.t.Helper()
	p.chrome.must(chromedp.Do(p.ctx, chromedp.Click(chromedp.CSS("#"+id))))
}

// AwaitState waits for unpaired, connecting, connected or stopped.
func (p *Panel) AwaitState(state string) {
	p.chrome.t.Helper()
	p.await("the panel to say "+state, `document.querySelector("#state").dataset.state === `+strconv.Quote(state))
}

// Tick shares the tab with that title, or stops sharing it.
func (p *Panel) Tick(title string, on bool) {
	p.chrome.t.Helper()
	box := `[...document.querySelectorAll("#tabs label")].find((l) => l.querySelector("b").textContent === ` +
		strconv.Quote(title) + `)?.control`
	p.await("the panel to list "+title, box)
	id := evaluate[string](p,
		fmt.Sprintf(`((box) => { if (box.checked !== %t) box.click(); return box.value })(%s)`, on, box))
	p.await("the tick",
		fmt.Sprintf(`((await chrome.storage.session.get("shared")).shared ?? []).includes(%s) === %t`, id, on))
}

// Text is what the panel shows.
func (p *Panel) Text() string {
	p.chrome.t.Helper()
	return evaluate[string](p, "document.body.innerText")
}

// Screenshot returns a PNG of the panel.
func (p *Panel) Screenshot() []byte {
	p.chrome.t.Helper()
	picture, err := chromedp.Run(p.ctx, chromedp.Screenshot(chromedp.CSS("body")))
	p.chrome.must(err)
	return picture
}
