package devtools

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	// loadLimit bounds the wait for a new document, and busyLimit that for its frames, images and requests.
	loadLimit = 30 * time.Second
	busyLimit = 3 * time.Second
	// A document has settled when it has not changed for quietTime, or has kept changing for quietLimit.
	quietTime  = 150 * time.Millisecond
	quietLimit = time.Second

	screenshotLimit = 5 * time.Second
)

// settle waits, within bounds, for what an action has set off. Running out of time is no error.
func (t *tab) settle(ctx context.Context) {
	loaded := func(s *tabState) bool { return s.blocked() != nil || (!s.navigating && !s.parsing) }
	idle := func(s *tabState) bool { return s.blocked() != nil || s.navigating || s.parsing || len(s.busy) == 0 }
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	patience := busyLimit
	for t.await(ctx, loadLimit, loaded) && ctx.Err() == nil {
		started := time.Now()
		t.await(ctx, patience, idle)
		if look(t, (*tabState).blocked) != nil {
			return
		}
		err := t.awaitQuiet(ctx)
		patience -= time.Since(started)
		if errors.Is(err, errStale) && patience > 0 {
			continue // another document has taken its place
		}
		if look(t, func(s *tabState) bool { return loaded(s) && (idle(s) || patience <= 0) }) {
			return
		}
	}
}

// awaitQuiet waits for the main document to stop changing.
func (t *tab) awaitQuiet(ctx context.Context) error {
	h, err := t.locate(ctx, driver.Element{})
	if err != nil {
		return err
	}
	_, err = h.run(ctx, "quiet", quietTime.Milliseconds(), quietLimit.Milliseconds())
	return err
}

func (b *Browser) Settle(ctx context.Context, id driver.TabID) error {
	t, _, err := b.open(ctx, id)
	if err != nil {
		return err
	}
	// The tab is blank until its first navigation, whose start was not heard.
	if frames, err := t.frames(ctx); err == nil && cmp.Or(frames[0].URL, core.BlankPage) == core.BlankPage {
		t.await(ctx, busyLimit, func(s *tabState) bool { return s.navigated || s.blocked() != nil })
	}
	t.settle(ctx)
	return nil
}

// leave readies a tab for another page. It works whatever the present one is doing.
func (t *tab) leave(ctx context.Context) error {
	if look(t, func(s *tabState) bool { return s.dialog != nil }) {
		return errDialog
	}
	if look(t, func(s *tabState) bool { return s.navigating }) {
		_, _ = direct(ctx, t.root(), page.StopLoading, cdp.Empty{})
	}
	brief, cancel := context.WithTimeout(ctx, busyLimit)
	defer cancel()
	_, _ = t.frames(brief)
	t.update(func(s *tabState) {
		clear(s.busy)
		s.crashed = false
	})
	return ctx.Err()
}

func (b *Browser) Navigate(ctx context.Context, id driver.TabID, url string) error {
	t, _, err := b.open(ctx, id)
	if err != nil {
		return err
	}
	if err := t.leave(ctx); err != nil {
		return err
	}
	result, err := call(ctx, t.root(), page.Navigate, page.NavigateParams{URL: url})
	switch {
	case errors.Is(err, errUnresponsive):
		_, _ = direct(ctx, t.root(), page.StopLoading, cdp.Empty{})
		return core.FailAs(protocol.CodeTimeout, "page.no_answer", core.Site(url), commandTimeout)
	case refused(err):
		return core.Fail("address.not_taken")
	case err != nil:
		return sent(err)
	case result.ErrorText == "net::ERR_ABORTED" || result.IsDownload: // a download, or an answer without content
		t.update(func(s *tabState) { s.navigating = false })
	case result.ErrorText != "" && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		// After redirects, only the error page knows which address failed.
		t.await(ctx, busyLimit, func(s *tabState) bool { return !s.navigating })
		if frames, err := t.frames(ctx); err == nil {
			url = cmp.Or(frames[0].Unreachable, url)
		}
		return core.Fail("page.not_loaded", core.Site(url), cmp.Or(b.Explain(url), result.ErrorText))
	}
	t.settle(ctx)
	return nil
}

func (b *Browser) Travel(ctx context.Context, id driver.TabID, steps int) error {
	t, _, err := b.open(ctx, id)
	if err != nil {
		return err
	}
	if err := t.leave(ctx); err != nil {
		return err
	}
	entryID, err := t.historyEntry(ctx, steps)
	if err != nil {
		return err
	}
	if steps == 0 {
		err = do(ctx, t.root(), page.Reload, page.ReloadParams{})
	} else {
		entry := page.NavigateToHistoryEntryParams{EntryID: entryID}
		err = do(ctx, t.root(), page.NavigateToHistoryEntry, entry)
	}
	if err := sent(err); err != nil {
		return err
	}
	t.settle(ctx)
	return nil
}

// historyEntry finds the id of the page that is some steps away in the tab's history.
func (t *tab) historyEntry(ctx context.Context, steps int) (int64, error) {
	history, err := call(ctx, t.root(), page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return 0, err
	}
	i := int(history.CurrentIndex) + steps
	if i < 0 || i >= len(history.Entries) || history.Entries[i] == nil || !core.IsWebPage(history.Entries[i].URL) {
		return 0, errNoHistory
	}
	return history.Entries[i].ID, nil
}

func (b *Browser) AnswerDialog(ctx context.Context, id driver.TabID, accept bool, text string) error {
	t, _, err := b.open(ctx, id)
	if err != nil {
		return err
	}
	asked := look(t, func(s *tabState) *core.Dialog { return s.dialog })
	if asked == nil {
		return core.Fail("dialog.none")
	}
	params := page.HandleJavaScriptDialogParams{Accept: accept, PromptText: cmp.Or(text, asked.Default)}
	_, err = direct(ctx, t.root(), page.HandleJavaScriptDialog, params)
	if err != nil && !refused(err) {
		return sent(err)
	}
	t.update(func(s *tabState) {
		if s.dialog == asked { // and not yet the next one
			s.dialog = nil
		}
	})
	if err != nil { // the user or the page has closed it meanwhile
		return core.Fail("dialog.none")
	}
	t.settle(ctx)
	return nil
}

func (b *Browser) Screenshot(ctx context.Context, id driver.TabID) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, screenshotLimit)
	defer cancel()
	t, _, err := b.open(ctx, id)
	if err != nil {
		return nil, err
	}
	if _, err := t.frames(ctx); err != nil {
		return nil, err
	}
	params := page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(70))}
	shot, err := call(ctx, t.root(), page.CaptureScreenshot, params)
	return shot.Data, err
}
