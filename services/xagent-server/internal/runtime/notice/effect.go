package notice

import (
	"slices"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/phrase"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// Translated returns an approval with its connector's sentences in the reader's language. The card may be nil.
// Arguments, cells and diffs are data, and stay as they are.
func Translated(language string, card *protocol.Card, approval core.Approval) core.Approval {
	if language != core.Chinese {
		return approval
	}
	approval.Summary = Whole(language, card, approval.Summary)
	approval.Scope.Text = Whole(language, card, approval.Scope.Text)
	if approval.Preview == nil {
		return approval
	}
	preview := *approval.Preview
	preview.Unavailable = Reason(language, card, preview.Unavailable)
	preview.NoUndo = Reason(language, card, preview.NoUndo)
	preview.Warnings = nil
	for _, warning := range approval.Preview.Warnings {
		preview.Warnings = append(preview.Warnings, Reason(language, card, warning))
	}
	approval.Preview = &preview
	return approval
}

// Reason translates finished English, such as a warning or the error of a call, piece by piece. The card may be nil.
func Reason(language string, card *protocol.Card, text string) string {
	return texts.Catalog.Translate(language, translations(language, card), text)
}

// Whole translates a summary or a scope whole or not at all, because no piece of a command that it quotes
// must be taken for a sentence. The card may be nil.
func Whole(language string, card *protocol.Card, text string) string {
	translated, _ := phrase.Lookup(translations(language, card), text)
	return translated
}

func translations(language string, card *protocol.Card) map[string]string {
	if card == nil {
		return nil
	}
	return card.Translations[language]
}

// Count says in plain text how many rows a call changes itself. It is empty if that is not known.
func Count(language string, preview protocol.Preview) string {
	if preview.RowsAffected == nil {
		return ""
	}
	var changes []protocol.Change
	for _, table := range preview.Tables {
		if !table.Cascade && !slices.Contains(changes, table.Change) {
			changes = append(changes, table.Change)
		}
	}
	if len(changes) != 1 {
		return RowsChanging(language, "", *preview.RowsAffected)
	}
	return RowsChanging(language, changes[0], *preview.RowsAffected)
}

// Cascades says in plain text what cascades add to Count, or nothing if they add none.
func Cascades(language string, preview protocol.Preview) string {
	switch {
	case preview.RowsAffected == nil:
		return ""
	case preview.RowsInAll == nil:
		return texts.In(language, "preview.total_unknown")
	case *preview.RowsInAll > *preview.RowsAffected:
		more := *preview.RowsInAll - *preview.RowsAffected
		return texts.In(language, "preview.with_cascades", locale.Count(more), locale.Count(*preview.RowsInAll))
	}
	return ""
}

var changeTexts = map[protocol.Change]locale.Code{
	protocol.ChangeInsert: "preview.rows_added",
	protocol.ChangeUpdate: "preview.rows_updated",
	protocol.ChangeDelete: "preview.rows_deleted",
}

// RowsChanging says in plain text what will happen to a number of rows.
func RowsChanging(language string, change protocol.Change, count int64) string {
	code, known := changeTexts[change]
	if !known {
		code = "preview.rows_changed"
	}
	return texts.In(language, code, locale.Count(count))
}

// MoreRows says in plain text how many rows a sample leaves out.
func MoreRows(language string, count int64) string {
	return texts.In(language, "preview.more_rows", locale.Count(count))
}

// Undoable says in plain text whether a call can be undone, and gives the connector's reason if it cannot.
// It says nothing of a tool that has neither a preview nor an undo, or of a call that is decided.
func Undoable(language string, approval core.Approval) (sentence, reason string) {
	preview := approval.Preview
	switch {
	case approval.Status != core.ApprovalPending, preview == nil && approval.Traits.UndoneBy == "":
		return "", ""
	case preview == nil:
		return texts.In(language, "preview.undo_unknown"), ""
	case preview.Undoable:
		return texts.In(language, "preview.undoable"), ""
	}
	return texts.In(language, "preview.not_undoable"), preview.NoUndo
}

// Unavailable is the plain text that leads to the reason why a change, or a part of it, cannot be shown.
func Unavailable(language string, preview protocol.Preview) string {
	if len(preview.Tables) > 0 || preview.Diff != "" || preview.RowsAffected != nil {
		return texts.In(language, "preview.incomplete")
	}
	return texts.In(language, "preview.unavailable")
}
