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
	"github.com/xagent-fleet/xagent/pkg/tool"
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
	t.update(func(s *tabState) { clear(s.busy); s.chooser = nil })
	// Otherwise a click could leave the system's file window open on the user's screen.
	intercept := func(ctx context.Context, on bool) error {
		return do(ctx, h.frame.session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: on})
	}
	if err = intercept(ctx, true); err == nil {
		if err = action(h); err == nil {
			t.settle(ctx)
		}
	}
	// This is sent even past a dialog or a cancel, or the user's own file choosers would stay shut.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), quietTime)
	defer cancel()
	_, _ = direct(last, h.frame.session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{})
	h.release(ctx)
	return err
}

// sent judges the error of a command that may already have had its effect.
func sent(err error) error {
	switch {
	case err == nil, errors.Is(err, errDialog), errors.Is(err, ErrNoTab): // the page reacted with a dialog, or closed itself
		return nil
	case errors.Is(err, ErrLost), errors.Is(err, errUnresponsive), errors.Is(err, errCrashed), errors.Is(err, errStale), refused(err):
		return tool.Errorf(protocol.CodeOutcomeUnknown, "the page or the browser went away during the action, which may or may not have taken effect; look before you repeat it")
	}
	return err
}

func (b *Browser) Click(ctx context.Context, el driver.Element, count int) error {
	return b.act(ctx, el, func(h *handle) error {
		if file, err := h.run(ctx, "isFileField"); err != nil {
			return err
		} else if file.OK {
			return tool.Failf("this is a file field; give it a file with browser_upload")
		}
		return h.click(ctx, count)
	})
}

func (h *handle) click(ctx context.Context, count int) error {
	var at outcome
	var err error
	for try := range aimTries {
		if at, err = h.aim(ctx, try > 0); protocol.CodeOf(err) != protocol.CodeToolFailed || errors.Is(err, errDialog) || errors.Is(err, ErrLost) {
			break
		}
		h.frame.session.tab.await(ctx, aimPause, func(*tabState) bool { return false })
	}
	if err != nil {
		return err
	}
	root := h.frame.session.tab.root()
	for n := int64(1); n <= int64(count) && err == nil; n++ {
		event := input.DispatchMouseEventParams{Type: "mousePressed", X: at.X, Y: at.Y, Button: "left", Buttons: 1, ClickCount: n}
		if err = do(ctx, root, input.DispatchMouseEvent, event); err == nil {
			event.Type, event.Buttons = "mouseReleased", 0
			err = do(ctx, root, input.DispatchMouseEvent, event)
		}
	}
	if err != nil {
		return sent(err)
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

// aim moves the pointer onto the element, through every frame around it, and returns its place in the tab.
func (h *handle) aim(ctx context.Context, center bool) (outcome, error) {
	inner, err := h.run(ctx, "point", center)
	at := inner
	for f := h.frame; err == nil && f.parent != nil; f = f.parent {
		var owner *handle
		if owner, err = f.owner(ctx); err == nil {
			at, err = owner.run(ctx, "outward", at.X, at.Y)
		}
	}
	if err == nil {
		err = do(ctx, h.frame.session.tab.root(), input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: at.X, Y: at.Y})
	}
	if err != nil {
		return at, err
	}
	armed, err := h.run(ctx, "arm", inner.X, inner.Y)
	if err == nil && !armed.OK {
		err = tool.Failf("the pointer does not reach the element, so nothing was clicked; it may be moving or covered")
	}
	return at, err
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
	} else if err != nil {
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
	event := input.DispatchKeyEventParams{Type: "rawKeyDown", Key: key.Name, Code: key.Code, WindowsVirtualKeyCode: key.KeyCode, Modifiers: int64(key.Modifiers)}
	down := event
	if key.Text != "" {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", key.Text, key.Text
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

func (b *Browser) Scroll(ctx context.Context, el driver.Element, direction driver.Direction) (position float64, err error) {
	err = b.act(ctx, el, func(h *handle) error {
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
		for chunk := make([]byte, uploadChunk); ; {
			n, err := io.ReadFull(file.Content, chunk)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
			if _, err := field.run(ctx, "addChunk", base64.StdEncoding.EncodeToString(chunk[:n])); err != nil {
				return err
			}
		}
		out, err := field.run(ctx, "attach", file.Name, file.MIMEType)
		if out.Stale {
			return err
		}
		return sent(err)
	})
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
		return nil, tool.Failf("the element was clicked, but it opened no file chooser, so nothing was uploaded")
	}
	field, err := t.locate(ctx, *chooser)
	if err == nil {
		field.loose = true // scripts often click a field that they never put in the document
	}
	return field, err
}
