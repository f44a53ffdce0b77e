package console

import (
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	words "github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
)

const (
	// openTables is how many of a preview's tables show their rows at first.
	openTables = 3
	// columnsInView is how many changed columns fit beside the key on a wide screen. More are also listed by name.
	columnsInView = 2
)

// translated puts what an approval's connector says in the reader's language.
func (v *visit) translated(a core.Approval) core.Approval {
	return words.Translated(v.language, v.services.Connections.Card(a.ConnectorID), a)
}

// columnClass tells the style sheet whether an update changes a column.
func columnClass(s core.Sample, column int) string {
	return pick(slices.Contains(s.Others, column), "same", "changed")
}

func columnNames(s core.Sample, columns []int) string {
	var names []string
	for _, i := range columns {
		names = append(names, s.Columns[i].Name)
	}
	return strings.Join(names, ", ")
}

// recount repeats a preview's count in a few words, or is empty. On a phone, the tables push the count out of
// the sight of whoever sees the buttons.
func (v *visit) recount(p *protocol.Preview) string {
	if p == nil || p.RowsAffected == nil || len(p.Tables) == 0 {
		return ""
	}
	return v.rowCount(*p.RowsAffected, p.RowsInAll)
}

// rowCount says how many rows a call changes, and how many with its cascades if that is known and more.
func (v *visit) rowCount(affected int64, inAll *int64) string {
	rows := v.t("ui.preview.rows", locale.Count(affected))
	if inAll == nil || *inAll == affected {
		return rows
	}
	return v.t("ui.preview.rows_with_cascades", rows, locale.Count(*inAll))
}

// isPadded reports whether a value has white space at an end, which nobody would see without a box around it.
func isPadded(value protocol.PreviewCell) bool { return value.Text != strings.TrimSpace(value.Text) }

// diffRun is neighbouring lines of a diff that are of one kind.
type diffRun struct{ kind, text string }

// diffRuns splits a unified diff for colouring. Each line keeps the sign that it starts with.
func diffRuns(diff string) []diffRun {
	var runs []diffRun
	inHunk := false
	start, end := 0, 0
	for line := range strings.Lines(diff) {
		inHunk = inHunk || strings.HasPrefix(line, "@@")
		kind := diffLineKind(line, inHunk)
		if len(runs) == 0 || runs[len(runs)-1].kind != kind {
			runs = append(runs, diffRun{kind: kind})
			start = end
		}
		end += len(line)
		runs[len(runs)-1].text = diff[start:end]
	}
	return runs
}

// diffLineKind needs inHunk, because a removed line such as "-- note" starts like the name of the old file.
func diffLineKind(line string, inHunk bool) string {
	namesFile := strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")
	switch {
	case strings.HasPrefix(line, "@@"), namesFile && !inHunk:
		return "place"
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "-"):
		return "removed"
	}
	return "same"
}
