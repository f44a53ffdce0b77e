package devtools

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	// aimTries lets an element come to rest, and a passing cover fade, before a click gives up.
	aimTries     = 8
	aimPause     = 100 * time.Millisecond
	chooserLimit = 5 * time.Second
	uploadChunk  = 3 << 19
)

// act runs an action on an element, and lets the page settle.
func (b *Browser) act(ctx context.Context, el driver.Element, action func(*handle) error) error {
	t, _, err := b.open(ctx, el.Tab)
	if err != nil {
		return err
	}
	h, err := t.locate(ctx, el)
	if err != nil {
		return err
	}
	t.update(func(s *tabState) {
		clear(s.busy)
		s.chooser = nil
	})
	defer h.release(ctx)
	defer h.frame.session.freeFileChoosers(ctx)
	// Otherwise a click could leave the system's file window open on the user's screen.
	intercept := page.SetInterceptFileChooserDialogParams{Enabled: true}
	if err := do(ctx, h.frame.session, page.SetInterceptFileChooserDialog, intercept); err != nil {
		return err
	}
	if err := action(h); err != nil {
		return err
	}
	t.settle(ctx)
	return nil
}

// freeFileChoosers works even while a dialog is open or after a cancel, or the user's own choosers would stay shut.
func (s session) freeFileChoosers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), quietTime)
	defer cancel()
	_, _ = direct(ctx, s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{})
}

// sent judges the error of a command that may already have had its effect.
func sent(err error) error {
	switch {
	case isAny(err, errDialog, ErrNoTab): // the page reacted with a dialog, or closed itself
		return nil
	case isAny(err, ErrLost, errUnresponsive, errCrashed, errStale), refused(err):
		return core.FailAs(protocol.CodeOutcomeUnknown, "browser.lost_in_action")
	}
	return err
}

func (b *Browser) Click(ctx context.Context, el driver.Element, count int) error {
	return b.act(ctx, el, func(h *handle) error {
		if err := h.refuseFileField(ctx); err != nil {
			return err
		}
		return h.click(ctx, count)
	})
}

func (h *handle) click(ctx context.Context, count int) error {
	at, err := h.aimPatiently(ctx)
	if err != nil {
		return err
	}
	root := h.frame.session.tab.root()
	for n := range count {
		if err := root.clickAt(ctx, at, n+1); err != nil {
			return sent(err)
		}
	}
	// The click may have taken the element or its document away, which is no failure.
	h.loose = true
	brief, cancel := context.WithTimeout(ctx, quietLimit)
	defer cancel()
	if out, err := h.run(brief, "disarm"); out.Problem != "" {
		return err
	}
	return nil
}

// clickAt presses and releases the left button, as the nth click in a row.
func (s session) clickAt(ctx context.Context, at outcome, nth int) error {
	event := input.DispatchMouseEventParams{
		Type:       "mousePressed",
		X:          at.X,
		Y:          at.Y,
		Button:     "left",
		Buttons:    1,
		ClickCount: int64(nth),
	}
	if err := do(ctx, s, input.DispatchMouseEvent, event); err != nil {
		return err
	}
	event.Type = "mouseReleased"
	event.Buttons = 0
	return do(ctx, s, input.DispatchMouseEvent, event)
}

// aimPatiently aims again while the element is out of reach, from then on with the element scrolled to the center.
func (h *handle) aimPatiently(ctx context.Context) (outcome, error) {
	for try := 1; ; try++ {
		at, err := h.aim(ctx, try > 1)
		mayPass := protocol.CodeOf(err) == protocol.CodeToolFailed && !isAny(err, errDialog, ErrLost)
		if !mayPass || try == aimTries {
			return at, err
		}
		select {
		case <-time.After(aimPause):
		case <-ctx.Done():
		}
	}
}

// aim moves the pointer onto the element, through every frame around it, and returns its place in the tab.
func (h *handle) aim(ctx context.Context, center bool) (outcome, error) {
	inner, err := h.run(ctx, "point", center)
	if err != nil {
		return outcome{}, err
	}
	at := inner
	for f := h.frame; f.parent != nil; f = f.parent {
		owner, err := f.owner(ctx)
		if err != nil {
			return outcome{}, err
		}
		at, err = owner.run(ctx, "outward", at.X, at.Y)
		if err != nil {
			return outcome{}, err
		}
	}
	move := input.DispatchMouseEventParams{Type: "mouseMoved", X: at.X, Y: at.Y}
	if err := do(ctx, h.frame.session.tab.root(), input.DispatchMouseEvent, move); err != nil {
		return outcome{}, err
	}
	armed, err := h.run(ctx, "arm", inner.X, inner.Y)
	if err != nil {
		return outcome{}, err
	}
	if !armed.OK {
		return outcome{}, core.Fail("element.out_of_reach")
	}
	return at, nil
}

// ownerNode finds the iframe element that holds a frame.
func (f *frame) ownerNode(ctx context.Context) (int64, error) {
	owner, err := call(ctx, f.parent.session, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: cdp.FrameID(f.ID)})
	return int64(owner.BackendNodeID), err
}

func (f *frame) owner(ctx context.Context) (*handle, error) {
	node, err := f.ownerNode(ctx)
	if refused(err) {
		return nil, errStale
	}
	if err != nil {
		return nil, err
	}
	return f.parent.enter(ctx, node)
}

func (b *Browser) Select(ctx context.Context, el driver.Element, options []string) error {
	return b.act(ctx, el, func(h *handle) error {
		out, err := h.run(ctx, "select", options)
		if out.Stale {
			return err
		}
		return sent(err)
	})
}

func (b *Browser) Press(ctx context.Context, el driver.Element, key core.Key) error {
	return b.act(ctx, el, func(h *handle) error {
		if el.Node != 0 {
			if _, err := h.run(ctx, "focus"); err != nil {
				return err
			}
		}
		return sent(h.frame.session.press(ctx, key))
	})
}

// menuCommands are the shortcuts that macOS leaves to its menu.
var menuCommands = map[string]string{"KeyA": "selectAll", "KeyZ": "undo"}

func (s session) press(ctx context.Context, key core.Key) error {
	event := input.DispatchKeyEventParams{
		Type:                  "rawKeyDown",
		Key:                   key.Name,
		Code:                  key.Code,
		WindowsVirtualKeyCode: key.KeyCode,
		Modifiers:             int64(key.Modifiers),
	}
	down := event
	if key.Text != "" {
		down.Type = "keyDown"
		down.Text = key.Text
		down.UnmodifiedText = key.Text
	}
	command := menuCommands[key.Code]
	if command != "" && (key.Modifiers == core.Control || key.Modifiers == core.Meta) {
		down.Commands = []string{command}
	}
	if err := do(ctx, s, input.DispatchKeyEvent, down); err != nil {
		return err
	}
	// The stroke has had its effect, which may be that the frame is gone.
	event.Type = "keyUp"
	if err := do(ctx, s, input.DispatchKeyEvent, event); !refused(err) {
		return err
	}
	return nil
}

func (b *Browser) Scroll(ctx context.Context, el driver.Element, direction driver.Direction) (float64, error) {
	var position float64
	err := b.act(ctx, el, func(h *handle) error {
		out, err := h.run(ctx, "scroll", direction)
		position = out.Y
		return err
	})
	return position, err
}

// Upload builds the file inside the page, so that the browser's own disk is never read or written.
func (b *Browser) Upload(ctx context.Context, el driver.Element, file driver.File) error {
	return b.act(ctx, el, func(h *handle) error {
		field, err := h.fileField(ctx)
		if err != nil {
			return err
		}
		if err := field.addContent(ctx, file.Content); err != nil {
			return err
		}
		out, err := field.run(ctx, "attach", file.Name, file.MIMEType)
		if out.Stale {
			return err
		}
		return sent(err)
	})
}

// addContent sends a file's bytes into the page, a chunk at a time.
func (h *handle) addContent(ctx context.Context, content io.Reader) error {
	chunk := make([]byte, uploadChunk)
	for {
		n, err := io.ReadFull(content, chunk)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if _, err := h.run(ctx, "addChunk", base64.StdEncoding.EncodeToString(chunk[:n])); err != nil {
			return err
		}
	}
}

// fileField is the element itself, or else the field whose chooser a click on it opens.
func (h *handle) fileField(ctx context.Context) (*handle, error) {
	if is, err := h.run(ctx, "isFileField"); err != nil || is.OK {
		return h, err
	}
	if err := h.click(ctx, 1); err != nil {
		return nil, err
	}
	t := h.frame.session.tab
	t.await(ctx, chooserLimit, func(s *tabState) bool { return s.chooser != nil || s.blocked() != nil })
	chooser := look(t, func(s *tabState) *driver.Element { return s.chooser })
	if chooser == nil || chooser.Node == 0 {
		return nil, core.Fail("element.no_chooser")
	}
	field, err := t.locate(ctx, *chooser)
	if err != nil {
		return nil, err
	}
	field.loose = true // scripts often click a field that they never put in the document
	return field, nil
}
