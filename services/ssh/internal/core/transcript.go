package core

import (
	"sync"
	"unicode/utf8"
)

// Transcript keeps the newest text of a terminal. A cursor counts the bytes of text
// since the start. It is safe for concurrent use.
type Transcript struct {
	mu      sync.Mutex
	plain   Plain
	limit   int
	text    []byte
	start   int // the cursor of text[0]
	read    int // the furthest cursor given out; text before it never changes
	changed chan struct{}
}

// NewTranscript keeps up to limit bytes.
func NewTranscript(limit int) *Transcript {
	return &Transcript{limit: limit, changed: make(chan struct{})}
}

// Write takes a terminal's raw bytes. It never fails.
func (t *Transcript) Write(raw []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	added := t.plain.Append(nil, raw)
	if len(added) == 0 {
		return len(raw), nil
	}
	for _, b := range added {
		if b != '\b' {
			t.text = append(t.text, b)
		} else if last, size := utf8.DecodeLastRune(t.text); last != '\n' && t.start+len(t.text) > t.read {
			t.text = t.text[:len(t.text)-size]
		}
	}
	if cut := len(t.text) - t.limit; cut > 0 {
		for cut < len(t.text) && !utf8.RuneStart(t.text[cut]) {
			cut++
		}
		t.text, t.start = t.text[cut:], t.start+cut
	}
	close(t.changed)
	t.changed = make(chan struct{})
	return len(raw), nil
}

// Position returns the furthest cursor read so far, the cursor of the end,
// and a channel that the next text closes.
func (t *Transcript) Position() (read, end int, changed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.read, t.start + len(t.text), t.changed
}

// Piece is a part of a Transcript.
type Piece struct {
	Text string
	// Next is the cursor after Text. Dropped counts the bytes before Text that are no longer kept.
	Next, Dropped int
	More          bool
}

// Read returns the text from cursor on, within the limits of Fit.
func (t *Transcript) Read(cursor, maxBytes, maxJSON int) Piece {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := min(max(cursor-t.start, 0), len(t.text))
	for from > 0 && from < len(t.text) && !utf8.RuneStart(t.text[from]) {
		from--
	}
	text, used, _ := Fit(t.text[from:], max(maxBytes, utf8.UTFMax), maxJSON)
	next := t.start + from + used
	t.read = max(t.read, next)
	return Piece{Text: text, Next: next, Dropped: max(t.start-cursor, 0), More: from+used < len(t.text)}
}
