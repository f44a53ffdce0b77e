package planner

import (
	"bytes"
	"strings"
)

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
	sent            int    // how much of the text has been emitted
}

func (f *textFilter) write(piece string) {
	for i := range len(piece) {
		f.take(piece[i])
	}
	f.flush()
}

func (f *textFilter) take(b byte) {
	if f.open != "" {
		f.takeReasoning(b)
		return
	}
	if len(f.held) > 0 && f.continueTag(b) {
		return
	}
	f.trackCode(b)
	leadingSpace := f.text.Len() == 0 && (b == '\n' || b == '\r' || b == ' ' || b == '\t')
	switch {
	case b == '<' && f.code == 0:
		f.held = append(f.held, b)
	case !leadingSpace:
		f.text.WriteByte(b)
	}
}

// takeReasoning holds a byte of the open reasoning, and ends that at its closing tag.
func (f *textFilter) takeReasoning(b byte) {
	f.held = append(f.held, b)
	if b != '>' {
		return
	}
	closingTag := "</" + f.open[1:]
	reasoning, closed := bytes.CutSuffix(f.held, []byte(closingTag))
	if closed {
		f.reasoning.Write(reasoning)
		f.held = f.held[:0]
		f.open = ""
	}
}

// continueTag reports whether a byte goes on with the tag that is held. If not, what was held is text after all.
func (f *textFilter) continueTag(b byte) bool {
	candidate := string(f.held) + string(b)
	for _, tag := range thinkTags {
		if tag == candidate {
			f.held = f.held[:0]
			f.open = tag
			return true
		}
		if strings.HasPrefix(tag, candidate) {
			f.held = append(f.held, b)
			return true
		}
	}
	f.text.Write(f.held)
	f.held = f.held[:0]
	return false
}

// trackCode follows Markdown's code, which ends at a run of as many backticks as began it.
func (f *textFilter) trackCode(b byte) {
	if b == '`' {
		f.ticks++
		return
	}
	switch f.code {
	case 0:
		f.code = f.ticks
	case f.ticks:
		f.code = 0
	}
	f.ticks = 0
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
	text = f.text.String()
	reasoning = f.reasoning.String()
	if reasoning == "" {
		text, reasoning = cutUnopenedReasoning(text)
	}
	return strings.TrimSpace(text), reasoning
}

// cutUnopenedReasoning is for the chat templates that put the opening tag in the prompt. That an answer began
// with reasoning then shows only when the closing tag comes.
func cutUnopenedReasoning(whole string) (text, reasoning string) {
	before, after, closed := strings.Cut(whole, "</think>\n")
	inCode := strings.Count(before, "```")%2 == 1
	if !closed || inCode || strings.Contains(before, "<think>") {
		return whole, ""
	}
	return after, before
}
