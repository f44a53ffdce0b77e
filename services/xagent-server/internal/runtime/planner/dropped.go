package planner

import (
	"math/bits"
	"slices"
	"unicode"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
)

// Ollama cuts a request to its context without a word, oldest messages first, and answers what is left.
// Only the number of input tokens that it reports shows the loss.

// minCredibleTokens is half of the smallest context in use. A lower count comes from a server that does not count.
const minCredibleTokens = 1024

// tokenCount is what a server said of a request's size, beside our own lower bound of it.
type tokenCount struct {
	Read  int64 `json:"read"`
	Least int64 `json:"least"`
}

// checkInputRead fails if the server has read less than the question holds.
// It notes the count in the answer's state, for the next step of the turn.
func checkInputRead(q question, a *answer) error {
	if a.inputTokens < minCredibleTokens {
		return nil
	}
	last := len(q.history) - 1
	before := sizeOf(q, q.history[:last])
	whole := before
	whole.addEntry(q.history[last])
	now := tokenCount{Read: a.inputTokens, Least: whole.least()}

	// Within a turn a request only grows, so the step before gives a much closer bound.
	previous := q.history[last].state.Count
	sameStart := previous.Least == before.least() && previous.Read != 0 && previous.Read != now.Read
	shrank := sameStart && now.Read < previous.Read+(now.Least-previous.Least)/2
	// A context is a power of two, so such a count for a request that looks larger is no accident.
	filled := bits.OnesCount64(uint64(now.Read)) == 1 && whole.bytes/4 > now.Read

	if now.Read < now.Least || shrank || filled {
		return &failure{why: notice.ModelDroppedInput, args: []any{now.Read}, overflow: true, read: now.Read}
	}
	// The tokens of an image are in the count, and the next request may lack it.
	if a.calls != nil && !slices.ContainsFunc(q.history, entry.hasImages) {
		a.state.Count = now
	}
	return nil
}

func (e entry) hasImages() bool {
	return len(e.images) > 0 || slices.ContainsFunc(e.calls, func(c call) bool { return len(c.images) > 0 })
}

// textSize measures the text that any chat template puts in the prompt.
type textSize struct{ bytes, words int64 }

func sizeOf(q question, history []entry) textSize {
	var size textSize
	size.add(q.system)
	for _, f := range q.tools {
		size.add(f.name + " " + f.description)
	}
	for _, e := range history {
		size.addEntry(e)
	}
	return size
}

func (s *textSize) addEntry(e entry) {
	s.add(e.text)
	for _, c := range e.calls {
		s.add(c.name + string(c.arguments))
		s.add(c.result)
	}
}

// add counts what no tokenizer joins into one token: each run of letters, of digits, or of two or more signs.
// Chinese and Japanese have no spaces, and take a token for every two or three characters.
func (s *textSize) add(text string) {
	const letter, digit, ideograph, sign, space = 1, 2, 3, 4, 5
	s.bytes += int64(len(text))
	previous, run := space, 0
	for _, r := range text {
		class := sign
		switch {
		case unicode.IsSpace(r):
			class = space
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			class = ideograph
		case unicode.IsLetter(r), unicode.IsMark(r):
			class = letter
		case unicode.IsDigit(r):
			class = digit
		}
		if class != previous {
			run = 0
		}
		previous = class
		run++
		if run == 1 && (class == letter || class == digit) || run == 2 && class == sign || run%3 == 1 && class == ideograph {
			s.words++
		}
	}
}

// least is a number of tokens that the text has under any tokenizer.
func (s textSize) least() int64 { return min(s.words, s.bytes/5) }
