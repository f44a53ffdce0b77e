package tests

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// approvalDesk is a console whose user has a tool that asks for approval.
type approvalDesk struct {
	*consoleTab
	server *harness.Server
}

func openApprovalDesk(t *testing.T) approvalDesk {
	t.Helper()
	s := harness.StartServer(t, harness.ServerOptions{})
	addGadget(t, s)
	s.Admin.Connect("device.gadget", "open", nil)
	tab := openConsole(t, s)
	tab.logIn()
	return approvalDesk{tab, s}
}

// ask makes a call that waits, and returns its approval's id.
func (d approvalDesk) ask() string {
	d.t.Helper()
	session := d.server.Admin.NewSession()
	d.server.Admin.Post(session, "/tool gadget_tell {}")
	d.server.Admin.AwaitState(session, "waiting_approval")
	for _, approval := range harness.List[harness.Approval](d.server.Admin, "/approvals") {
		if approval.SessionID == session {
			return approval.ID
		}
	}
	d.t.Fatal("the call has no approval")
	return ""
}

func (d approvalDesk) status(approvalID string) string {
	d.t.Helper()
	var approval struct{ Status string }
	d.server.Admin.Must("GET", "/approvals/"+approvalID, nil, &approval)
	return approval.Status
}

func (d approvalDesk) awaitApproved(approvalID string) {
	d.t.Helper()
	harness.Eventually(d.t, "the approval", func() bool { return d.status(approvalID) == "approved" })
}

// staysPending gives a decision that may be on its way the time to arrive.
func (d approvalDesk) staysPending(approvalID, after string) {
	d.t.Helper()
	time.Sleep(300 * time.Millisecond)
	if status := d.status(approvalID); status != "pending" {
		d.t.Fatalf("the approval is %s after %s", status, after)
	}
}

func approveButton(approvalID string) string { return "#approval-" + approvalID + " [value=approve]" }

// tap touches the screen.
func (c *consoleTab) tap(at point) {
	c.t.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(c.ctx, input.DispatchTouchEvent, touch)
		harness.Must(c.t, err)
	}
}

func (c *consoleTab) clickAt(at point) {
	c.t.Helper()
	c.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (c *consoleTab) allowScripts(allowed bool) {
	c.t.Helper()
	_, err := chromedp.Call(c.ctx, emulation.SetScriptExecutionDisabled,
		emulation.SetScriptExecutionDisabledParams{Value: !allowed})
	harness.Must(c.t, err)
}

// freezeTime stops the page's clock, so that a slow machine cannot make an early click a late one.
// An event's time stamp is that of the stopped clock. The result lets the clock run on.
func (c *consoleTab) freezeTime() (thaw func()) {
	c.eval(`(() => {
		window.frozenAt = performance.now();
		window.realTimeStamp = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp");
		performance.now = () => frozenAt;
		Object.defineProperty(Event.prototype, "timeStamp", {get: () => frozenAt});
	})()`)
	return func() {
		c.eval(`(delete performance.now, Object.defineProperty(Event.prototype, "timeStamp", realTimeStamp))`)
	}
}

// animationRate sets the speed of CSS animations and transitions. At 0 they stand still.
func (c *consoleTab) animationRate(rate float64) {
	c.t.Helper()
	_, err := chromedp.Call(c.ctx, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: rate})
	harness.Must(c.t, err)
}

func TestConsoleBackdropTakesTheTap(t *testing.T) {
	t.Parallel()
	d := openApprovalDesk(t)
	approval := d.ask()
	session := d.server.Admin.AwaitApproval().SessionID
	d.do(chromedp.EmulateViewport(390, 1300, chromedp.EmulateTouch))
	for _, scripts := range []bool{true, false} {
		d.allowScripts(scripts)
		d.visit("/sessions/" + session)
		for _, popover := range []string{"menu", "sessions", "delete"} {
			for device, press := range map[string]func(point){"finger": d.tap, "mouse": d.clickAt} {
				d.ready(approveButton(approval))
				at := d.centerOf(approveButton(approval))
				at[0] = 340 // the button's right end, which no drawer covers
				d.click("[popovertarget=" + popover + "]")
				d.until("document.querySelector('#%s:popover-open')", popover)
				d.until("!document.elementFromPoint(%v, %v).closest('[popover]')", at[0], at[1])
				d.animationRate(0)
				press(at)
				d.until("!document.querySelector(':popover-open')")
				press(at)
				d.animationRate(1)
				d.staysPending(approval, fmt.Sprintf("closing %s with the %s (scripts: %t)", popover, device, scripts))
			}
		}
	}
	d.ready(approveButton(approval))
	d.tap(d.centerOf(approveButton(approval)))
	d.awaitApproved(approval)
}

func TestConsoleApprovalThatAppearedOrMovedTakesNoClick(t *testing.T) {
	t.Parallel()
	d := openApprovalDesk(t)
	first := d.ask()
	d.visit("/approvals")
	d.live()

	// tooEarly causes a change, and presses an approval's button 0.6 s later in every way.
	tooEarly := func(change string, cause func() (approvalID string)) string {
		t.Helper()
		thaw := d.freezeTime()
		approval := cause()
		button := approveButton(approval)
		at := d.centerOf(button)
		d.eval("frozenAt += 600")
		d.clickAt(at)
		d.tap(at)
		d.eval("document.querySelector(%q).focus()", button)
		d.do(chromedp.KeyEvent("\r"), chromedp.KeyEvent(" "))
		d.staysPending(approval, change)
		d.until("getComputedStyle(document.querySelector(%q)).opacity < 0.5", button)
		d.shoot("approval-waits", false)
		thaw()
		d.ready(button)
		return approval
	}
	second := tooEarly("it appeared", d.ask)
	tooEarly("the card above it grew", func() string {
		d.click("#approval-" + first + " summary")
		d.until("document.querySelector(%q).ariaDisabled != 'false'", approveButton(second))
		return second
	})
	d.ready(approveButton(first))
	tooEarly("the card above it was approved", func() string {
		d.clickAt(d.centerOf(approveButton(first)))
		d.until("!document.querySelector(%q)", approveButton(first))
		return second
	})
	tooEarly("the tab came back", func() string {
		d.eval("document.dispatchEvent(new Event('visibilitychange'))")
		return second
	})
	d.click(approveButton(second))
	d.awaitApproved(second)

	// Without the script each decision loads the page again, with the next approval in the same place.
	third := d.ask()
	d.allowScripts(false)
	d.animationRate(0)
	d.visit("/approvals")
	d.clickAt(d.centerOf(approveButton(third)))
	d.staysPending(third, "the page loaded")
	d.animationRate(1)
	d.click(approveButton(third))
	d.awaitApproved(third)
}

func TestConsoleKeepsTheFocusAfterADecisionByKeyboard(t *testing.T) {
	t.Parallel()
	d := openApprovalDesk(t)
	approvals := []string{d.ask(), d.ask(), d.ask()}
	session := d.server.Admin.AwaitApproval().SessionID
	for i, path := range []string{"/sessions/" + session, "/approvals"} {
		d.visit(path)
		d.live()
		button := approveButton(approvals[i])
		harness.Eventually(t, "the decision", func() bool {
			d.eval("document.querySelector(%q)?.focus()", button+":not([aria-disabled=true])")
			d.do(chromedp.KeyEvent("\r"))
			time.Sleep(time.Second)
			return d.status(approvals[i]) == "approved"
		})
		d.until("!document.querySelector(%q)", button)
		if d.eval("document.activeElement.matches('main :not(button, a)')") != "true" {
			t.Errorf("on %s the focus is on %s", path, d.eval("document.activeElement.cloneNode().outerHTML"))
		}
	}
	d.ready(approveButton(approvals[2]))
	d.do(chromedp.KeyEvent("\r"))
	d.staysPending(approvals[2], "a second Enter")
}

func TestConsoleIgnoresTheSecondHalfOfADoubleClick(t *testing.T) {
	t.Parallel()
	d := openApprovalDesk(t)
	session := d.server.Admin.NewSession()
	d.visit("/sessions/" + session)
	d.click("[popovertarget=delete]")
	at := d.centerOf("#delete .danger")
	d.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	time.Sleep(300 * time.Millisecond)
	d.server.Admin.Must("GET", "/sessions/"+session, nil, nil)
	d.click("#delete .danger")
	d.sees("#session-list", "Your sessions appear here")
}
