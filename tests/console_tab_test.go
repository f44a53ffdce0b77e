package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/chromium"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// consoleTab is a browser on a server's console. A script error, or anything that the content policy blocks, fails
// the test.
type consoleTab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func openConsole(t *testing.T, s *harness.Server) *consoleTab {
	t.Helper()
	ctx, cancel := context.WithTimeout(chromium.Start(t, chromium.Options{}), 10*time.Minute)
	tab, ended := &consoleTab{t, ctx, s.URL}, make(chan struct{})
	messages := chromedp.Console(ctx)
	go func() {
		defer close(ended)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || strings.Contains(m.Text, "Content Security Policy") {
				t.Errorf("the browser reported: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	return tab
}

func (c *consoleTab) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.ctx, time.Minute)
	defer cancel()
	harness.Must(c.t, chromedp.Do(ctx, steps...))
}

func (c *consoleTab) visit(path string) {
	c.t.Helper()
	c.do(chromedp.Navigate(c.url + path))
}

// eval gives "" while the page is between documents.
func (c *consoleTab) eval(format string, args ...any) string {
	text, _ := chromedp.Run(c.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	return text
}

func (c *consoleTab) until(format string, args ...any) {
	c.t.Helper()
	condition := "document.readyState == 'complete' && !!(" + format + ")"
	deadline := time.Now().Add(time.Minute)
	for ; c.eval(condition, args...) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("never true: %s\nat %s:\n%s",
				fmt.Sprintf(format, args...), c.eval("location.href"), c.eval("document.body.innerText"))
		}
	}
}

// sees waits for a text in an element that matches a selector.
func (c *consoleTab) sees(selector, text string) {
	c.t.Helper()
	c.until("[...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))", selector, text)
}

func (c *consoleTab) live() {
	c.t.Helper()
	c.until("document.body.dataset.live")
}

// point is a place in the window.
type point [2]float64

// centerOf waits for an element to show, scrolls it into view, and returns its center.
func (c *consoleTab) centerOf(selector string) point {
	c.t.Helper()
	c.until("document.querySelector(%q)?.checkVisibility()", selector)
	at, err := chromedp.Run(c.ctx, chromedp.Evaluate[point](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getClientRects()[0];
		return [box.x + box.width/2, box.y + box.height/2];
	})(document.querySelector(%q))`, selector)))
	harness.Must(c.t, err)
	return at
}

// ready waits until an element takes clicks. An approval's buttons do not at first, and nothing does
// just after a popover has closed.
func (c *consoleTab) ready(selector string) {
	c.t.Helper()
	c.until(`(e => e?.checkVisibility() && e.ariaDisabled != "true" && getComputedStyle(e).pointerEvents != "none" &&
		(document.querySelector(":popover-open") || getComputedStyle(document.body, "::after").visibility == "hidden" ||
			getComputedStyle(document.body, "::after").content == "none")
	)(document.querySelector(%q))`, selector)
}

// click uses the mouse, so an element that is covered or out of sight is missed. Like a person, it tries again
// if an approval moved at the last moment.
func (c *consoleTab) click(selector string) {
	c.t.Helper()
	for range 5 {
		c.ready(selector)
		at := c.centerOf(selector)
		c.eval(`(button => {
			window.clickMissed = false;
			if (button.name != "decision") return;
			const note = click => window.clickMissed = click.defaultPrevented || !button.contains(click.target);
			addEventListener("click", note, {once: true});
		})(document.querySelector(%q))`, selector)
		c.do(chromedp.MouseClickXY(at[0], at[1]))
		if c.eval("window.clickMissed") != "true" {
			return
		}
	}
	c.t.Fatalf("%s takes no click", selector)
}

// fill sets fields, by name and value.
func (c *consoleTab) fill(pairs ...string) {
	c.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		c.until("(e => e && (e.focus(), e.value = %q))(document.getElementsByName(%q)[0])", pairs[i+1], pairs[i])
	}
}

// enter fills in fields, and presses Enter in the last.
func (c *consoleTab) enter(pairs ...string) {
	c.t.Helper()
	c.fill(pairs...)
	c.do(chromedp.KeyEvent("\r"))
}

func (c *consoleTab) logIn() {
	c.t.Helper()
	c.visit("/")
	c.enter("username", "admin", "password", harness.Password)
	c.until("document.getElementById('composer')")
}

func (c *consoleTab) path() string { return c.eval("location.pathname + location.search") }

// shoot saves a screenshot, if CONSOLE_SCREENSHOTS names a folder.
func (c *consoleTab) shoot(name string, wholePage bool) {
	c.t.Helper()
	dir := os.Getenv("CONSOLE_SCREENSHOTS")
	if dir == "" {
		return
	}
	capture := chromedp.CaptureScreenshot()
	if wholePage {
		capture = chromedp.FullScreenshot(100)
	}
	picture, err := chromedp.Run(c.ctx, capture)
	harness.Must(c.t, err)
	harness.Must(c.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
}
