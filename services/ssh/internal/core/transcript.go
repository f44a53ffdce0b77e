package core

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// maxPromptBytes is how much of the newest text is searched for a prompt, or for a password that began in it.
const maxPromptBytes = 4096

// Transcript keeps the newest text of a terminal, and the start of what has not been read.
// A cursor counts the bytes of text since the start. It is safe for concurrent use.
type Transcript struct {
	mu    sync.Mutex
	plain Plain
	limit int
	text  []byte
	start int // the cursor of text[0]
	read  int // the furthest cursor given out; text before it never changes
	// head is the first unread text that the limit pushed out, from the cursor headAt.
	head    []byte
	headAt  int
	entered int // the cursor of the end when Enter was last pressed
	changed chan struct{}
	// concealed matches the passwords that were typed.
	concealed []*regexp.Regexp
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
	from := max(len(t.text)-maxPromptBytes, 0)
	for _, b := range added {
		if b != '\b' {
			t.text = append(t.text, b)
		} else if last, size := utf8.DecodeLastRune(t.text); last != '\n' && t.start+len(t.text) > t.read {
			t.text = t.text[:len(t.text)-size]
		}
	}
	t.hidePasswords(min(from, len(t.text)))
	if cut := len(t.text) - t.limit; cut > 0 {
		for cut < len(t.text) && !utf8.RuneStart(t.text[cut]) {
			cut++
		}
		t.keepHead(cut)
		t.text = t.text[cut:]
		t.start += cut
	}
	close(t.changed)
	t.changed = make(chan struct{})
	return len(raw), nil
}

// keepHead saves the start of the unread text among the first bytes of text, which are about to go.
func (t *Transcript) keepHead(going int) {
	if t.read >= t.start {
		t.head = nil
		t.headAt = t.read
	}
	from := t.headAt + len(t.head) - t.start
	if from < 0 || from >= going {
		return
	}
	to := min(going, from+t.limit/4-len(t.head))
	for to > from && to < len(t.text) && !utf8.RuneStart(t.text[to]) {
		to--
	}
	t.head = append(t.head, t.text[from:to]...)
}

// Resize tells the terminal's size, which programs may ask for.
func (t *Transcript) Resize(cols, rows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.plain.place.cols = cols
	t.plain.place.rows = rows
}

// Replies hands over the terminal's answers to the queries that Write has been given.
func (t *Transcript) Replies() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	replies := t.plain.replies
	t.plain.replies = nil
	return replies
}

// Conceal keeps a password out of the text from here on, since a terminal echoes what is typed.
// Before is the text that it is typed behind.
func (t *Transcript) Conceal(before, password string) {
	pattern := echoPattern(before, password)
	if pattern == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	same := func(old *regexp.Regexp) bool { return old.String() == pattern.String() }
	t.concealed = slices.DeleteFunc(t.concealed, same)
	t.concealed = append(t.concealed[max(len(t.concealed)+1-maxConcealed, 0):], pattern)
}

// hidePasswords searches text[from:], and changes only what has not been read.
func (t *Transcript) hidePasswords(from int) {
	for _, pattern := range t.concealed {
		for _, match := range slices.Backward(pattern.FindAllSubmatchIndex(t.text[from:], -1)) {
			start, end := max(from+match[2], t.read-t.start), from+match[3]
			if start < end && !bytes.HasPrefix(t.text[start:], []byte(protocol.Hidden)) {
				t.text = slices.Replace(t.text, start, end, []byte(protocol.Hidden)...)
			}
		}
	}
}

// Enter notes that Enter is about to be pressed, which ends the present prompt.
func (t *Transcript) Enter() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entered = t.start + len(t.text)
}

// Prompt returns what has been shown since Enter.
func (t *Transcript) Prompt() Prompt {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := Prompt{Editor: t.plain.pasteMode && !t.plain.fullScreen, FullScreen: t.plain.fullScreen}
	from := min(max(t.entered-t.start, len(t.text)-maxPromptBytes, 0), len(t.text))
	recent := string(t.text[from:])
	if p.FullScreen {
		recent = statusLine.ReplaceAllString(recent, "")
	}
	start := strings.LastIndexByte(strings.TrimRight(recent, " \t\n"), '\n') + 1
	line, _, ended := strings.Cut(recent[start:], "\n")
	if ended && start == 0 && t.entered > 0 {
		return p // this is the echo of what was typed
	}
	p.Text = strings.ToValidUTF8(line, "")
	p.At = t.start + from + start
	p.Open = !ended && line != ""
	return p
}

// statusLine matches the line that tmux redraws below its panes.
var statusLine = regexp.MustCompile(`(?m)\n?^\[[\w.-]+\] \d+:.*$`)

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
	// Next is the cursor after Text. Dropped counts the bytes before Next that are not in Text.
	Next, Dropped int
	More          bool
}

// Read returns the text from cursor on, within the limits of Fit.
func (t *Transcript) Read(cursor, maxBytes, maxJSON int) Piece {
	t.mu.Lock()
	defer t.mu.Unlock()
	if skip := cursor - t.headAt; skip >= 0 && skip < len(t.head) && cursor < t.start {
		return t.readFromHead(t.head[skip:], cursor, maxBytes, maxJSON)
	}
	from := min(max(cursor-t.start, 0), len(t.text))
	for from > 0 && from < len(t.text) && !utf8.RuneStart(t.text[from]) {
		from--
	}
	text, used, _ := Fit(t.text[from:], max(maxBytes, utf8.UTFMax), maxJSON)
	next := t.start + from + used
	t.read = max(t.read, next)
	return Piece{Text: text, Next: next, Dropped: max(t.start-cursor, 0), More: from+used < len(t.text)}
}

func (t *Transcript) readFromHead(head []byte, cursor, maxBytes, maxJSON int) Piece {
	end := t.start + len(t.text)
	if cursor+len(head) == t.start { // nothing is missing yet
		text, used, _ := Fit(slices.Concat(head, t.text), max(maxBytes, utf8.UTFMax), maxJSON)
		t.read = max(t.read, cursor+used)
		return Piece{Text: text, Next: cursor + used, More: cursor+used < end}
	}
	text, used, _ := FitBoth(head, t.text, maxBytes, maxJSON)
	t.read = end
	return Piece{Text: text, Next: end, Dropped: end - cursor - used}
}
