package notice

import (
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// What a chat shows of one preview. The console has the rest.
const (
	maxChatWarnings  = 10
	maxChatTables    = 8
	maxChatRows      = 3
	maxDiffLines     = 40
	maxDiffBytes     = 2500
	maxLineBytes     = 200
	maxSentenceBytes = 400
	// maxPromptData bounds the rows and diffs of all the previews of one prompt.
	maxPromptData = 6000
)

// previewPlace is the line of a stored prompt that stands for an approval's preview. Markdown does not show it.
// No argument can hold it, because the id is made after the arguments.
func previewPlace(id core.ApprovalID) string { return "[preview]: /approvals/" + string(id) }

// WithPreviews makes a stored prompt into the text for its owner's chat. The approvals are as the owner may see them.
// The result must not be stored, because a preview is erased when its call ends.
func WithPreviews(language, prompt string, approvals []core.Approval) string {
	view := chatPreview{language: language, room: maxPromptData}
	var replacements, ending []string
	for _, approval := range approvals {
		paragraphs := slices.Concat(view.paragraphs(approval), undoParagraph(language, approval))
		if len(approvals) == 1 {
			ending = wayToUnguard(language, approval) // after the usual ways to decide
		} else {
			paragraphs = append(paragraphs, wayToUnguard(language, approval)...)
		}
		replacements = append(replacements, "\n\n"+previewPlace(approval.ID), following(paragraphs))
	}
	return strings.NewReplacer(replacements...).Replace(prompt) + following(ending)
}

// following joins paragraphs that come after another.
func following(paragraphs []string) string {
	if len(paragraphs) == 0 {
		return ""
	}
	return "\n\n" + strings.Join(paragraphs, "\n\n")
}

func undoParagraph(language string, approval core.Approval) []string {
	switch undo, reason := Undoable(language, approval); {
	case reason != "":
		return []string{undo + " " + sentence(reason)}
	case undo != "":
		return []string{undo}
	}
	return nil
}

func wayToUnguard(language string, approval core.Approval) []string {
	if !approval.MayUnguard || !FitsAChat(approval) {
		return nil
	}
	return []string{
		texts.In(language, "prompt.how_to_run_unguarded"),
		reply(language, approval.ID, "prompt.unguarded_word"),
	}
}

// chatPreview writes the previews of one prompt.
type chatPreview struct {
	language string
	// room is the bytes that are left for rows and diffs.
	room int
}

func (c *chatPreview) paragraphs(approval core.Approval) []string {
	if approval.PreviewWithheld {
		return []string{texts.In(c.language, "preview.withheld")}
	}
	if approval.Preview == nil {
		return nil
	}
	preview := *approval.Preview
	var paragraphs []string
	if count := Count(c.language, preview); count != "" {
		paragraphs = append(paragraphs, strings.TrimSpace("**"+count+"**\n"+Cascades(c.language, preview)))
	}
	if preview.Unavailable != "" {
		paragraphs = append(paragraphs, Unavailable(c.language, preview)+" "+sentence(preview.Unavailable))
	}
	return slices.Concat(paragraphs, c.warnings(preview.Warnings), c.tables(preview.Tables), c.diff(preview.Diff))
}

// sentence shows a connector's words, which may quote the target's names.
func sentence(text string) string { return Code(core.Clip(text, maxSentenceBytes)) }

func (c *chatPreview) warnings(warnings []string) []string {
	var paragraphs []string
	for _, warning := range warnings[:min(len(warnings), maxChatWarnings)] {
		paragraphs = append(paragraphs, "⚠️ "+sentence(warning))
	}
	if more := len(warnings) - maxChatWarnings; more > 0 {
		paragraphs = append(paragraphs, "⚠️ "+texts.In(c.language, "preview.more_warnings", more))
	}
	return paragraphs
}

// tables names each table with its count, and shows the first rows of the first ones.
func (c *chatPreview) tables(tables []protocol.PreviewTable) []string {
	var paragraphs []string
	rowsLeft := maxChatRows
	for _, table := range tables[:min(len(tables), maxChatTables)] {
		sample := core.NewSample(table)
		text := sentence(table.Name) + " · " + RowsChanging(c.language, table.Change, table.Count)
		if table.Cascade {
			text += " · " + texts.In(c.language, "preview.by_cascade")
		}
		var lines []string
		shown := 0
		for _, row := range table.Rows[:min(len(table.Rows), rowsLeft)] {
			next := rowLines(c.language, sample, row)
			if !c.take(next...) {
				break
			}
			lines = append(lines, next...)
			shown++
		}
		rowsLeft -= shown
		if shown > 0 {
			text += "\n" + dataBlock(lines)
		}
		if more := sample.MoreRows(shown); shown > 0 && more > 0 {
			text += "\n" + MoreRows(c.language, more)
		}
		paragraphs = append(paragraphs, text)
	}
	if more := len(tables) - maxChatTables; more > 0 {
		paragraphs = append(paragraphs, texts.In(c.language, "preview.more_tables", more))
	}
	return paragraphs
}

func (c *chatPreview) diff(diff string) []string {
	var lines, paragraphs []string
	size := 0
	cut := false
	for whole := range strings.Lines(diff) {
		whole = strings.TrimSuffix(whole, "\n")
		line := reveal(core.Clip(whole, maxLineBytes))
		size += len(line)
		if len(lines) == maxDiffLines || size > maxDiffBytes || !c.take(line) {
			cut = true
			break
		}
		cut = cut || len(whole) > maxLineBytes
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		paragraphs = append(paragraphs, dataBlock(lines))
	}
	if cut {
		paragraphs = append(paragraphs, texts.In(c.language, "preview.diff_cut"))
	}
	return paragraphs
}

// take uses up room for lines, if there is enough.
func (c *chatPreview) take(lines ...string) bool {
	size := 0
	for _, line := range lines {
		size += len(usertext.PrivateMark) + len(line) + 1
	}
	if size > c.room {
		return false
	}
	c.room -= size
	return true
}

// dataBlock shows lines of the target's data. The mark before each keeps it from posing as a line of the prompt,
// also where the chat shows no code blocks, and keeps it from the model when the user replies to the prompt.
func dataBlock(lines []string) string {
	return Fence("", usertext.PrivateMark+strings.Join(lines, "\n"+usertext.PrivateMark))
}
