package textfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
)

const (
	// maxLines bounds the memory of a comparison.
	maxLines = 500_000
	// A diff is cut at maxDiffBytes, or sooner if escapes would take it past maxDiffJSON.
	maxDiffBytes = 100 << 10
	maxDiffJSON  = protocol.MaxPreviewBytes - 16<<10
)

// Versions is a file before and after a change.
type Versions struct {
	// The names head the diff.
	NameBefore, NameAfter string
	Before, After         []byte
	// Encoding is that of both, if an edit has settled it.
	Encoding string
}

// Compare shows a change as a unified diff in UTF-8. What a diff would not show plainly is in the warnings.
func Compare(v Versions) protocol.Preview {
	before, wasText := read(v.Before, v.Encoding)
	after, isText := read(v.After, v.Encoding)
	switch {
	case !wasText || !isText:
		return protocol.Preview{Unavailable: core.Texts.English("preview.binary", len(v.Before), len(v.After))}
	case max(strings.Count(before.text, "\n"), strings.Count(after.text, "\n")) > maxLines:
		return protocol.Preview{Unavailable: core.Texts.English("preview.too_many_lines", maxLines)}
	}
	preview := protocol.Preview{Warnings: unseenChanges(before, after)}
	unified := diff.Diff(v.NameBefore, before.compared(), v.NameAfter, after.compared())
	_, unified, _ = bytes.Cut(unified, []byte("\n")) // the first line imitates a command

	shown, used, _ := core.Fit(unified, maxDiffBytes, maxDiffJSON)
	preview.Diff = hidePasswords(shown)
	// The placeholders may be longer than the passwords.
	fitted, kept, _ := core.Fit([]byte(preview.Diff), maxDiffBytes, maxDiffJSON)
	if used < len(unified) || kept < len(preview.Diff) {
		preview.Diff = fitted[:strings.LastIndexByte(fitted, '\n')+1]
		lines := strings.Count(preview.Diff, "\n")
		preview.Unavailable = core.Texts.English("preview.cut", lines, bytes.Count(unified, []byte("\n")))
	}
	return preview
}

// read prefers an encoding, and reports whether the data is text.
func read(data []byte, encoding string) (file, bool) {
	files := readings(data)
	if len(files) == 0 {
		return file{}, false
	}
	preferred := slices.IndexFunc(files, func(f file) bool { return f.encoding == encoding })
	return files[max(preferred, 0)], true
}

// lineEnding is "LF" or "CRLF", both for a mixture, or empty for a text that has no line ending.
func (f file) lineEnding() string {
	all := strings.Count(f.text, "\n")
	switch withCR := strings.Count(f.text, "\r\n"); {
	case all == 0:
		return ""
	case withCR == 0:
		return "LF"
	case withCR == all:
		return "CRLF"
	}
	return "CRLF+LF"
}

// compared is the text for the diff. Were its CRs kept, a change of line endings would bury all other changes.
func (f file) compared() []byte {
	if f.lineEnding() == "CRLF" {
		return []byte(withLF(f.text))
	}
	return []byte(f.text)
}

func (f file) encodingName() string {
	if f.marked {
		return f.encoding + " (BOM)"
	}
	return f.encoding
}

func unseenChanges(before, after file) []string {
	var warnings []string
	was, is := before.lineEnding(), after.lineEnding()
	if was != "" && is != "" && was != is {
		warnings = append(warnings, core.Texts.English("preview.line_endings", was, is))
	}
	// Plain ASCII is in every encoding, and two guesses say nothing.
	hasEncoding := func(f file) bool { return !isASCII(f.text) }
	recoded := before.encoding != after.encoding && hasEncoding(before) && hasEncoding(after)
	recoded = recoded && (!before.guessed || !after.guessed)
	remarked := before.marked != after.marked || (before.marked && before.encoding != after.encoding)
	if (recoded || remarked) && before.text != "" && after.text != "" {
		warnings = append(warnings, core.Texts.English("preview.encoding", before.encodingName(), after.encodingName()))
	}
	return warnings
}

// hidePasswords hides the value in each line of a diff that sets a password.
func hidePasswords(unified string) string {
	var out strings.Builder
	for line := range strings.Lines(unified) {
		sign, text := line[:1], line[1:]
		out.WriteString(sign + shelltext.Hide(text, shelltext.InFile(text).Stdin))
	}
	return out.String()
}
