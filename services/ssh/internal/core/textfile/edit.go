package textfile

import (
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

// Edited is a file after an edit.
type Edited struct {
	Content []byte
	// Encoding is the one that the edit has read and written.
	Encoding string
	// Guessed says that the new text may look wrong, because the file could be in another encoding.
	Guessed bool
}

// Edit replaces the one place where old occurs. All other bytes stay as they are, and the new text gets the file's
// encoding and line ending. Its errors are for the user.
func Edit(content []byte, old, replacement string) (Edited, error) {
	files := readings(content)
	if len(files) == 0 {
		return Edited{}, core.Failure(protocol.CodeInvalidArguments, "edit.binary")
	}
	old = strings.TrimPrefix(old, byteOrderMark)
	replacement = strings.TrimPrefix(replacement, byteOrderMark)
	for _, f := range files {
		if old != "" && strings.Contains(withLF(f.text), withLF(old)) {
			return f.edit(old, replacement)
		}
	}
	if strings.Contains(withoutSpace(files[0].text), withoutSpace(old)) {
		return Edited{}, core.Failure(protocol.CodeInvalidArguments, "edit.other_spacing")
	}
	return Edited{}, core.Failure(protocol.CodeInvalidArguments, "edit.not_found")
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func (f file) edit(old, replacement string) (Edited, error) {
	// Whoever writes out a CR that the file has means the line endings as they are given.
	exact := strings.Contains(old, "\r") && strings.Contains(f.text, old)
	searched := f.text
	if !exact {
		searched = withLF(f.text)
		old = withLF(old)
	}
	from := strings.Index(searched, old)
	if from != strings.LastIndex(searched, old) {
		const overlapping = 2 // Count finds "aa" only once in "aaa"
		times := max(strings.Count(searched, old), overlapping)
		return Edited{}, core.Failure(protocol.CodeInvalidArguments, "edit.ambiguous", times)
	}
	to := from + len(old)
	if !exact {
		from = offsetWithCR(f.text, from)
		to = offsetWithCR(f.text, to)
		replacement = strings.ReplaceAll(withLF(replacement), "\n", lineEndingAt(f.text, from))
	}
	f.text = f.text[:from] + replacement + f.text[to:]
	content, err := f.encode()
	if err != nil {
		return Edited{}, core.Failure(protocol.CodeInvalidArguments, "edit.not_in_encoding", f.encoding)
	}
	return Edited{Content: content, Encoding: f.encoding, Guessed: f.guessed && !isASCII(replacement)}, nil
}

// offsetWithCR turns an offset in withLF(text) into one in text.
func offsetWithCR(text string, offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// lineEndingAt returns the ending of the line at an offset, or of the line before if that has none.
func lineEndingAt(text string, offset int) string {
	end := strings.LastIndexByte(text[:offset], '\n')
	if next := strings.IndexByte(text[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
