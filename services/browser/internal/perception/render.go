package perception

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/tools"
)

const (
	// MinSceneBytes leaves room for the longest address, title and line.
	MinSceneBytes = 4096

	maxName    = 200
	maxValue   = 500
	maxLink    = 120
	maxText    = 600
	maxOptions = 25
	maxIndent  = 6
	// markerBytes is kept free for the names of the fields, and for the lines that say what was cut.
	markerBytes = 360
	// refBytes is kept free for each ref.
	refBytes = len(" [ref=e1234567]")
	// nearBefore is how many lines are shown above the element that a View asks for.
	nearBefore = 10

	cutBefore = "[Cut: %d lines come before this. browser_scene with offset=0 starts at the top.]"
	cutAfter  = "[Cut: %d more lines. Go on with browser_scene and offset=%d, or narrow it with search.]"
)

// row is a line as it is shown, in the two halves around its ref.
type row struct {
	*line
	head, tail string
}

// size counts the bytes that a text takes in JSON.
func size(text string) int {
	return len(text) + strings.Count(text, `"`) + strings.Count(text, `\`)
}

func (r row) size() int {
	n := size(r.head) + size(r.tail) + len(`\n`)
	if r.control {
		n += refBytes
	}
	return n
}

// plain keeps a page from writing what reads as a ref.
var plain = strings.NewReplacer("[ref=", "[ref =")

func (m *Memory) quote(text string, limit int) string {
	return `"` + strings.ReplaceAll(core.Clip(plain.Replace(m.Redact(text)), limit), `"`, `\"`) + `"`
}

func (m *Memory) rows(o *outline, pageURL, search string) []row {
	rows := make([]row, 0, len(o.lines))
	for _, l := range o.lines {
		indent := strings.Repeat("  ", min(l.depth, maxIndent))
		if l.node == nil {
			rows = appendText(rows, l, indent, plain.Replace(m.Redact(l.text)))
			continue
		}
		r := row{line: l, head: indent + l.role, tail: m.details(l, pageURL, search)}
		if l.text != "" {
			r.head += " " + m.quote(l.text, maxName)
		}
		rows = append(rows, r)
		// What is too long for the control's line follows it, so that all of it can be read.
		if len(l.text) > maxName {
			rows = m.appendInFull(rows, l, indent, l.text)
		}
		if len(l.node.Value) > maxValue {
			rows = m.appendInFull(rows, l, indent, l.node.Value)
		}
	}
	return rows
}

// appendInFull adds a text under the line that it belongs to.
func (m *Memory) appendInFull(rows []row, under *line, indent, text string) []row {
	text = plain.Replace(core.Flatten(m.Redact(text)))
	return appendText(rows, &line{scope: under.scope}, indent+"  ", text)
}

// appendText adds a text in pieces, so that a page can end anywhere.
func appendText(rows []row, l *line, indent, text string) []row {
	for text != "" {
		end := pieceEnd(text)
		rows = append(rows, row{line: l, head: indent + text[:end]})
		text = strings.TrimLeft(text[end:], " ")
	}
	return rows
}

// pieceEnd is where the first piece of a text ends: at a space if one is near the limit, or else between characters.
func pieceEnd(text string) int {
	if len(text) <= maxText {
		return len(text)
	}
	if space := strings.LastIndexByte(text[:maxText], ' '); space >= maxText/2 {
		return space
	}
	end := maxText
	for end > maxText-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

func (m *Memory) details(l *line, pageURL, search string) string {
	var b strings.Builder
	n := l.node
	if n.Secret {
		b.WriteString(" [password]")
	}
	for _, state := range n.States {
		b.WriteString(" [" + state + "]")
	}
	if n.Focused {
		b.WriteString(" [focused]")
	}
	if n.Value != "" && l.role != "link" {
		b.WriteString(" value=" + m.quote(core.Flatten(m.Redact(n.Value)), maxValue))
	}
	switch {
	case l.role == driver.RoleFrame && strings.Contains(n.URL, "://"):
		b.WriteString(" site=" + m.quote(core.Site(n.URL), maxLink))
	case strings.HasPrefix(n.URL, "http") || strings.HasPrefix(n.URL, "mailto:") || strings.HasPrefix(n.URL, "tel:"):
		b.WriteString(" url=" + m.quote(shorten(core.ShowURL(n.URL), pageURL), maxLink))
	}
	return b.String() + m.listOptions(l.options, search)
}

// listOptions shows the first of a list's options, or of those that match the search if any do.
func (m *Memory) listOptions(all []string, search string) string {
	options := slices.DeleteFunc(slices.Clone(all), func(o string) bool { return !contains(o, search) })
	if len(options) == 0 {
		options = all
	}
	var b strings.Builder
	separator := " options="
	shown := 0
	for shown < min(len(options), maxOptions) && b.Len() < maxValue {
		b.WriteString(separator + m.quote(options[shown], 80))
		separator = ", "
		shown++
	}
	if more := len(all) - shown; more > 0 {
		fmt.Fprintf(&b, " and %d more", more)
	}
	return b.String()
}

// shorten leaves out the origin of a link that stays on the page's own.
func shorten(link, pageURL string) string {
	if scheme, _, ok := strings.Cut(pageURL, "://"); ok {
		if path, same := strings.CutPrefix(link, scheme+"://"+core.Site(pageURL)+"/"); same {
			return "/" + path
		}
	}
	return link
}

// contains takes a needle in lower case.
func contains(text, needle string) bool { return strings.Contains(strings.ToLower(text), needle) }

// matching keeps the rows that hold the needle, with the rest of their record, or else with their neighbours.
func matching(rows []row, needle string) []row {
	const reach = 8
	keep := make([]bool, len(rows))
	for i, r := range rows {
		if !contains(r.head+r.tail, needle) {
			continue
		}
		for j := max(0, i-reach); j <= min(len(rows)-1, i+reach); j++ {
			isNeighbour := j >= i-1 && j <= i+1
			if rows[j].record == r.record && (r.record != nil || isNeighbour) {
				keep[j] = true
			}
		}
	}
	var found []row
	for i, r := range rows {
		if keep[i] {
			found = append(found, r)
		}
	}
	return found
}

// fit is the end of the rows from start that fit a budget.
func fit(rows []row, start, budget int) int {
	end := start
	for ; end < len(rows); end++ {
		budget -= rows[end].size()
		if budget < 0 {
			break
		}
	}
	return end
}

// startOf chooses the first row to show.
func startOf(rows []row, o *outline, view tools.View, budget int) int {
	if view.Offset > 0 || view.Search != "" || o.dialogs > 0 {
		return view.Offset
	}
	at := int(view.Position * float64(len(rows)))
	if i := slices.IndexFunc(rows, func(r row) bool { return r.control && r.node.Element == view.Near }); i >= 0 {
		at = i
	}
	if first := fit(rows, 0, budget); first == len(rows) || at < first-nearBefore {
		return 0
	}
	start := max(0, min(at, len(rows)-1))
	for start > max(0, at-nearBefore) && fit(rows, start-1, budget/2) > at {
		start--
	}
	return start
}

// render fills in a Scene's text, so that the whole Scene takes at most limit bytes as JSON.
func (m *Memory) render(scene *core.Scene, refs *tabRefs, o *outline, view tools.View, limit int) error {
	budget := limit - size(scene.URL) - size(scene.Title) - size(scene.Tab) - markerBytes
	needle := strings.ToLower(core.Flatten(view.Search))
	rows := m.rows(o, scene.URL, needle)
	if needle != "" {
		rows = matching(rows, needle)
	}
	start := startOf(rows, o, view, budget)
	switch {
	case len(rows) == 0 && needle != "":
		scene.Text = "[No line holds that text.]"
		return nil
	case len(rows) == 0:
		scene.Text = "[The page is empty.]"
		return nil
	case start >= len(rows):
		scene.Text = fmt.Sprintf("[There are only %d lines.]", len(rows))
		return nil
	}
	end := fit(rows, start, budget)
	if end == start { // one row alone is too long
		end = start + 1
		rows[start].head = core.Clip(rows[start].head, (budget-refBytes)/2-2)
		rows[start].tail = ""
	}
	var lines []string
	if start > 0 {
		lines = append(lines, fmt.Sprintf(cutBefore, start))
	}
	for _, r := range rows[start:end] {
		if r.control {
			ref, err := m.refFor(refs, r.key)
			if err != nil {
				return err
			}
			r.head += " [ref=e" + strconv.Itoa(ref) + "]"
		}
		lines = append(lines, r.head+r.tail)
	}
	if end < len(rows) {
		scene.NextOffset = end
		lines = append(lines, fmt.Sprintf(cutAfter, len(rows)-end, end))
	}
	scene.Text = strings.Join(lines, "\n")
	scene.Truncated = start > 0 || end < len(rows)
	return nil
}
