package devtools

import (
	"context"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

// inspect lends a handle on an element to a function that only looks at it.
func (b *Browser) inspect(ctx context.Context, el driver.Element, examine func(*handle) error) error {
	t, _, err := b.open(ctx, el.Tab)
	if err != nil {
		return err
	}
	h, err := t.locate(ctx, el)
	if err != nil {
		return err
	}
	defer h.release(ctx)
	return examine(h)
}

func (b *Browser) CheckClick(ctx context.Context, el driver.Element) error {
	return b.inspect(ctx, el, func(h *handle) error {
		if err := h.refuseFileField(ctx); err != nil {
			return err
		}
		_, err := h.run(ctx, "checkClick")
		return err
	})
}

func (h *handle) refuseFileField(ctx context.Context) error {
	file, err := h.run(ctx, "isFileField")
	if file.OK {
		return core.Fail("element.file_field")
	}
	return err
}

func (b *Browser) CheckType(ctx context.Context, el driver.Element, text string, add bool) error {
	return b.inspect(ctx, el, func(h *handle) error {
		editor, err := h.run(ctx, "isEditor", add)
		if err != nil || editor.OK {
			return err
		}
		_, err = h.run(ctx, "checkEdit", text, add)
		return err
	})
}

func (b *Browser) CheckSelect(ctx context.Context, el driver.Element, options []string) error {
	return b.inspect(ctx, el, func(h *handle) error {
		_, err := h.run(ctx, "checkSelect", options)
		return err
	})
}

func (b *Browser) CheckTravel(ctx context.Context, id driver.TabID, steps int) error {
	if steps == 0 {
		return nil // a reload is also the way out of a page that no longer answers
	}
	t, _, err := b.open(ctx, id)
	if err != nil {
		return err
	}
	if _, err := t.historyEntry(ctx, steps); isAny(err, errNoHistory, errDialog) {
		return err
	}
	return nil // Travel copes with a page that has crashed or hangs
}

func (b *Browser) CheckAddress(url string) error {
	if reason := b.Forbids(url); reason != "" {
		return core.Fail("page.not_loaded", core.Site(url), reason)
	}
	return nil
}
