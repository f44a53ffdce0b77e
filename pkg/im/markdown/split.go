package markdown

import (
	"regexp"
	"strings"
)

var (
	fenceLine = regexp.MustCompile("^([ \t>]*(?:[-*+] +|[0-9]{1,9}[.)] +)?)(`{3,}|~{3,})(.*)$")
	tableRule = regexp.MustCompile(`^ *\|? *:?-+:? *(\| *:?-+:? *)*\|? *$`)
	// inline matches the markup that a cut should not fall inside.
	inline = regexp.MustCompile(strings.Join([]string{
		"``[^\n]+?``",
		"`[^`\n]+`",
		`!?\[[^\]\n]*\]\([^)\n]*\)`, // a link or an image
		`\*\*[^\n]+?\*\*`,
		`~~[^\n]+?~~`,
		`\*[^*\s][^*\n]*\*`,
		`\b_[^_\n]+_\b`,
		`https?://[!-~]+`,
		`@\{[^}\n]*\} ?\S*`, // a reference such as @{approval:1}, with the word after it
		`\\.`,               // an escaped character
	}, "|"))
)

// region is a code block or a table.
// A part that ends between body and end gets closing, and the next starts with opening.
type region struct {
	start, body, end int
	opening, closing string
}

// Split cuts Markdown into as few parts as it can, each of them Markdown of at most limit.
// A code block across a cut is closed and opened again, and a table repeats its head.
// A cut falls inside other markup only if that fills half a part.
func Split(source string, limit int, measure Measure) []Text {
	source = strings.ToValidUTF8(strings.ReplaceAll(source, "\r\n", "\n"), "\uFFFD")
	regions := findRegions(source, func(r region) bool { return measure(r.opening+r.closing) <= limit/3 })
	regionAt := func(at int) region {
		for _, r := range regions {
			if r.start >= at {
				break
			}
			if at < r.end {
				return r
			}
		}
		return region{}
	}
	var parts []Text
	for start, opening := 0, ""; start < len(source); {
		for len(regions) > 0 && regions[0].end <= start {
			regions = regions[1:]
		}
		rest := source[start:]
		var end int
		var across region
		// The second round leaves room for the closing fence that the first turned out to need.
		for reserve := 0; ; reserve = measure(across.closing) {
			room := fit(rest, limit-measure(opening)-reserve, measure)
			marks := inline.FindAllStringIndex(rest[:min(len(rest), 2*room)], -1)
			inMarkup := func(at int) bool { return regionAt(start+at).end > 0 || covered(marks, at) }
			end = start + cut(rest, room, inMarkup)
			across = regionAt(end)
			if end <= across.body && across.start > start {
				end = across.start
				across = region{}
			}
			if measure(across.closing) <= reserve {
				break
			}
		}
		body := strings.TrimSuffix(source[start:end], "\n")
		if across.end == 0 {
			body = strings.TrimRight(body, "\n")
		}
		if opening == "" {
			body = strings.TrimLeft(body, "\n")
		}
		if strings.TrimSpace(body) != "" {
			parts = append(parts, Text{Body: opening + body + across.closing})
		}
		start = end
		opening = across.opening
	}
	return parts
}

func covered(marks [][]int, at int) bool {
	for _, m := range marks {
		if m[0] < at && at < m[1] {
			return true
		}
	}
	return false
}

// findRegions lists the code blocks and tables whose repeated lines are affordable.
func findRegions(source string, affordable func(region) bool) []region {
	var regions []region
	var open *region
	var fence, previous string
	at := 0
	finish := func(end int) {
		open.end = end
		if affordable(*open) {
			regions = append(regions, *open)
		}
		open = nil
		fence = ""
	}
	for line := range strings.Lines(source) {
		text := strings.TrimSuffix(line, "\n")
		m := fenceLine.FindStringSubmatch(text)
		if open != nil && fence == "" && !strings.Contains(text, "|") {
			finish(at)
		}
		switch {
		case fence != "":
			maxIndent := len(open.closing) - len(fence) + 2
			if m != nil && strings.HasPrefix(m[2], fence) && strings.TrimSpace(m[3]) == "" && len(m[1]) <= maxIndent {
				finish(at + len(text))
			}
		case open != nil:
		case m != nil && (m[2][0] == '~' || !strings.Contains(m[3], "`")):
			indent := strings.Map(func(r rune) rune {
				if r == '>' || r == '\t' {
					return r
				}
				return ' '
			}, m[1])
			fence = m[2]
			open = &region{
				start:   at,
				body:    at + len(line),
				opening: indent + fence + m[3] + "\n",
				closing: "\n" + indent + fence,
			}
		case strings.Contains(previous, "|") && strings.Contains(text, "|") && tableRule.MatchString(text):
			open = &region{start: at - len(previous), body: at + len(line), opening: previous + line}
		}
		at += len(line)
		previous = line
	}
	if open != nil {
		finish(at)
	}
	return regions
}
