package devtools

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// editorLimit is how long an editor may take over a paste.
const editorLimit = 2 * time.Second

var (
	keyDelete = core.Key{Name: "Delete", Code: "Delete", KeyCode: 46}
	keyShift  = core.Key{Name: "Shift", Code: "ShiftLeft", KeyCode: 16}
	keyRight  = core.Key{Name: "ArrowRight", Code: "ArrowRight", KeyCode: 39}

	errRefusedText = core.Fail("typing.refused")
	errMangledText = core.FailAs(protocol.CodeOutcomeUnknown, "typing.mangled")
)

func (b *Browser) Type(ctx context.Context, el driver.Element, text string, add bool) error {
	return b.act(ctx, el, func(h *handle) error {
		editor, err := h.run(ctx, "isEditor", add)
		switch {
		case err != nil:
			return err
		case editor.OK:
			return h.typeInEditor(ctx, text, add)
		}
		return h.typeInField(ctx, text, add)
	})
}

func (h *handle) typeInField(ctx context.Context, text string, add bool) error {
	ready, err := h.run(ctx, "edit", text, add)
	if err != nil || ready.OK || (add && text == "") {
		return err
	}
	if err := h.frame.session.insert(ctx, text); err != nil {
		return sent(err)
	}
	out, err := h.run(ctx, "edited", text, add)
	if out.Problem != "" {
		return err
	}
	if !out.Mangled {
		return nil // also if the text has made the page go on
	}
	if err := h.shortcut(ctx, "z"); err != nil {
		return errMangledText
	}
	if kept, _ := h.run(ctx, "kept"); kept.OK {
		return errRefusedText
	}
	return errMangledText
}

func (s session) insert(ctx context.Context, text string) error {
	if text == "" {
		return s.press(ctx, keyDelete)
	}
	if err := do(ctx, s, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		return err
	}
	// Some forms look at a field only when a key goes up.
	return s.press(ctx, keyShift)
}

// typeInEditor pastes into a code editor, and reads it back. What did not arrive whole is undone.
func (h *handle) typeInEditor(ctx context.Context, text string, add bool) error {
	if _, err := h.run(ctx, "focus"); err != nil || (add && text == "") {
		return err
	}
	if _, err := h.readEditor(ctx, "noteEditor"); err != nil {
		return err
	}
	if err := h.putInEditor(ctx, text, add); err != nil {
		return sent(err)
	}
	err := h.confirmEditor(ctx, text, add)
	_ = h.frame.session.press(ctx, keyRight) // the next key must not replace the whole selection
	return err
}

func (h *handle) putInEditor(ctx context.Context, text string, add bool) error {
	if text == "" {
		return h.frame.session.press(ctx, keyDelete)
	}
	if add {
		if err := h.frame.session.press(ctx, keyRight); err != nil {
			return err
		}
	}
	_, err := h.run(ctx, "paste", text)
	return err
}

func (h *handle) confirmEditor(ctx context.Context, text string, add bool) error {
	for deadline := time.Now().Add(editorLimit); time.Now().Before(deadline); {
		// An editor drops a paste that it has not finished when the selection moves.
		if _, err := h.run(ctx, "quiet", quietTime.Milliseconds(), quietLimit.Milliseconds()); err != nil {
			return errMangledText
		}
		if has, _ := h.readEditor(ctx, "editorHas", text, add); has.OK {
			return nil
		}
	}
	if kept, _ := h.readEditor(ctx, "editorKept"); kept.OK {
		return errRefusedText
	}
	if err := h.shortcut(ctx, "z"); err != nil {
		return errMangledText
	}
	// CodeMirror 5 offers the selected text anew only when the selection has changed.
	_ = h.frame.session.press(ctx, keyRight)
	if kept, _ := h.readEditor(ctx, "editorKept"); kept.OK {
		return errRefusedText
	}
	return errMangledText
}

// readEditor selects all of an editor's text, and runs a function that reads it.
func (h *handle) readEditor(ctx context.Context, name string, args ...any) (outcome, error) {
	if err := h.shortcut(ctx, "a"); err != nil {
		return outcome{}, err
	}
	if _, err := h.run(ctx, "painted"); err != nil {
		return outcome{}, err
	}
	return h.run(ctx, name, args...)
}

// shortcut presses a letter with the modifier that the browser's system uses for editing.
func (h *handle) shortcut(ctx context.Context, letter string) error {
	mac, err := h.run(ctx, "onMac")
	if err != nil {
		return err
	}
	modifier := "Control+"
	if mac.OK {
		modifier = "Meta+"
	}
	key, err := core.ParseKey(modifier + letter)
	if err != nil {
		return err
	}
	return h.frame.session.press(ctx, key)
}
