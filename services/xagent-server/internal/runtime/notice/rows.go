package notice

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// What a chat shows of one row.
const (
	maxKeyCells     = 4
	maxChangedCells = 6
	// maxOtherCells is for a row that is added or deleted, in which no cell stands out.
	maxOtherCells = 3
	maxValueRunes = 48
	// leadingRunes is how much is shown before the first difference of two long values.
	leadingRunes = 12
)

var (
	plainName   = regexp.MustCompile(`^[\pL\pN_]{1,64}$`)
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	escapes     = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)
)

// rowLines puts a row's key on one line, and under it each cell that changes:
//
//	id: 7
//	  email: "ann@example.com" → NULL
func rowLines(language string, sample core.Sample, row protocol.PreviewRow) []string {
	describe := func(column int) string {
		return columnName(sample.Columns[column].Name) + ": " + cellText(language, core.CellOf(row, column))
	}
	keys := sample.Keys[:min(len(sample.Keys), maxKeyCells)]
	var key []string
	for _, column := range keys {
		key = append(key, describe(column))
	}
	lines := []string{strings.Join(key, ", ")}

	columns := slices.Concat(sample.Keys[len(keys):], sample.BesideKey())
	limit := maxOtherCells
	if sample.Change == protocol.ChangeUpdate {
		columns = slices.DeleteFunc(columns, func(column int) bool { return !core.CellOf(row, column).Changes })
		limit = maxChangedCells
	}
	for _, column := range columns[:min(len(columns), limit)] {
		lines = append(lines, "  "+describe(column))
	}
	if more := len(columns) - limit; more > 0 {
		lines = append(lines, "  "+texts.In(language, "preview.more_columns", more))
	}
	return lines
}

func columnName(name string) string {
	if plainName.MatchString(name) && !core.HidesCharacters(name) {
		return name
	}
	return excerpt(protocol.PreviewCell{Text: name}, 0)
}

func cellText(language string, cell core.SampleCell) string {
	if !cell.Changes {
		return valueText(language, cell.Value, 0)
	}
	from := excerptStart([]rune(cell.Old.Text), []rune(cell.Value.Text))
	return valueText(language, cell.Old, from) + " → " + valueText(language, cell.Value, from)
}

// excerptStart is where the excerpts of two values must start to show their first difference.
func excerptStart(before, after []rune) int {
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	if same < maxValueRunes-leadingRunes || max(len(before), len(after)) <= maxValueRunes {
		return 0
	}
	return same - leadingRunes
}

// valueText quotes every text but a number, so that none can pose as NULL, as an arrow or as another cell.
func valueText(language string, value protocol.PreviewCell, from int) string {
	switch {
	case value.SetWhenRun:
		return "(" + texts.In(language, "preview.set_when_run") + ")"
	case value.Null:
		return "NULL"
	case !value.Cut && len(value.Text) <= maxValueRunes && plainNumber.MatchString(value.Text):
		return value.Text
	}
	return excerpt(value, from)
}

// excerpt quotes a value from one of its characters on. An ellipsis outside the quotes marks what is left out.
func excerpt(value protocol.PreviewCell, from int) string {
	runes := []rune(value.Text)
	end := min(len(runes), from+maxValueRunes)
	text := `"` + reveal(escapes.Replace(string(runes[from:end]))) + `"`
	if from > 0 {
		text = "…" + text
	}
	if value.Cut || end < len(runes) {
		text += "…"
	}
	return text
}
