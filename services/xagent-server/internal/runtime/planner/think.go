package planner

import "strings"

var thinkTags = []string{"<think>", "<thinking>", "<thought>"}

// textFilter keeps inline reasoning out of an answer, however the stream cuts its tags.
// A tag in Markdown code is text, and so is one in mid-answer that is never closed.
type textFilter struct {
	emit func(string)

	text, reasoning strings.Builder
	held            []byte // the start of what may be a tag, or the open reasoning
	open            string // the tag that reasoning is open under
	ticks           int    // the length of the run of backticks being read
	code            int    // the length of the run that opened the code, or 0 outside code
	sent            int
}

func (f *textFilter) write(piece string) {
	for i := range len(piece) {
		f.take(piece[i])
	}
	f.flush()
}

func (f *textFilter) take(b byte) {
	if f.open != "" {
		f.held = append(f.held, b)
		if n := len(f.held) - len(f.open) - 1; b == '>' && n >= 0 && string(f.held[n:]) == "</"+f.open[1:] {
			f.reasoning.Write(f.held[:n])
			f.held, f.open = f.held[:0], ""
		}
		return
	}
	if len(f.held) > 0 {
		maybe := string(f.held) + string(b)
		for _, tag := range thinkTags {
			if tag == maybe {
				f.held, f.open = f.held[:0], tag
				return
			}
			if strings.HasPrefix(tag, maybe) {
				f.held = append(f.held, b)
				return
			}
		}
		f.text.Write(f.held)
		f.held = f.held[:0]
	}
	if b == '`' {
		f.ticks++
	} else if f.ticks > 0 {
		switch f.code {
		case 0:
			f.code = f.ticks
		case f.ticks:
			f.code = 0
		}
		f.ticks = 0
	}
	switch {
	case b == '<' && f.code == 0:
		f.held = append(f.held, b)
	case f.text.Len() > 0 || b != '\n' && b != '\r' && b != ' ' && b != '\t':
		f.text.WriteByte(b)
	}
}

func (f *textFilter) flush() {
	if f.text.Len() > f.sent {
		f.emit(f.text.String()[f.sent:])
		f.sent = f.text.Len()
	}
}

// close returns the whole answer, and the reasoning that was taken out of it.
func (f *textFilter) close(truncated bool) (text, reasoning string) {
	if f.open != "" && (truncated || f.text.Len() == 0) {
		f.reasoning.Write(f.held)
	} else {
		f.text.WriteString(f.open)
		f.text.Write(f.held)
	}
	f.flush()
	text, reasoning = f.text.String(), f.reasoning.String()
	// Some chat templates put the opening tag in the prompt. That shows only when the closing one comes.
	if before, after, ok := strings.Cut(text, "</think>\n"); ok && reasoning == "" && !strings.Contains(before, "<think>") && strings.Count(before, "```")%2 == 0 {
		text, reasoning = after, before
	}
	return strings.TrimSpace(text), reasoning
}
