package tools

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

// capture keeps the start and the end of a stream, and takes the rest so that the command never blocks.
type capture struct {
	mu    sync.Mutex
	limit int
	head  []byte
	// tail is the newest of what follows head, and has at most twice the limit.
	tail  []byte
	total int64
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	room := min(len(p), c.limit-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if len(c.tail) > 2*c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.limit:]...)
	}
	return len(p), nil
}

func (c *capture) received() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// stream is a capture as text. If nothing is missing between them, head and tail are both the whole of it.
type stream struct {
	head, tail []byte
	whole      bool
	note       string
}

func (c *capture) decode() stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	var d core.Decoder
	if c.total == int64(len(c.head)+len(c.tail)) {
		text := d.Decode(slices.Concat(c.head, c.tail), false)
		return stream{head: text, tail: text, whole: true, note: d.Note()}
	}
	head := slices.Clone(d.Decode(c.head, true))
	d.Skip()
	tail := slices.Clone(d.Decode(fromCharacter(c.tail), false))
	return stream{head: head, tail: tail, note: d.Note()}
}

// fromCharacter drops bytes until a character surely begins: after a line break in any encoding, or else as in UTF-8.
func fromCharacter(data []byte) []byte {
	if i := bytes.IndexByte(data[:len(data)/2], '\n'); i >= 0 {
		return data[i+1:]
	}
	for range utf8.UTFMax - 1 {
		if len(data) > 0 && !utf8.RuneStart(data[0]) {
			data = data[1:]
		}
	}
	return data
}

func (s stream) fit(maxBytes, maxJSON int) (text string, cost int, cut bool) {
	text, used, cost := core.Fit(s.head, maxBytes, maxJSON)
	if s.whole && used == len(s.head) {
		return text, cost, false
	}
	text, _, cost = core.FitBoth(s.head, s.tail, maxBytes, maxJSON)
	return text, cost, true
}

// setOutput gives each stream half of the limits, and what the other leaves.
func (r *execResult) setOutput(stdout, stderr *capture, limit int) {
	outs, errs := stdout.decode(), stderr.decode()
	errText, errCost, _ := errs.fit(limit/2, maxOutputJSON/2)
	outText, outCost, outCut := outs.fit(limit-len(errText), maxOutputJSON-errCost)
	errText, _, errCut := errs.fit(limit-len(outText), maxOutputJSON-outCost)
	r.Stdout = outText
	r.Stderr = errText
	r.Truncated = outCut || errCut

	notes := slices.Compact([]string{r.Note, outs.note, errs.note})
	if r.Truncated {
		total := stdout.received() + stderr.received()
		notes = append(notes, fmt.Sprintf("The output had %d bytes, so its middle was left out.", total))
	}
	r.Note = joinNotes(notes...)
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " ")
}
