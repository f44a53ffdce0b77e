package core

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/charset"
)

// maxSample is how much text that is not UTF-8 decides its encoding.
const maxSample = 4096

// Decoder turns a host's output into UTF-8. It goes line by line, because one stream
// often mixes a program's own messages with a file in another encoding.
type Decoder struct {
	sample  []byte
	charset charset.Charset
	// held is the start of a character whose end has not come.
	held []byte
	// midForeign says that the present line began in another encoding.
	midForeign bool
	// decoded and damaged say that some line was in another encoding, and that some bytes were in none.
	decoded, damaged bool
	// guessed says that the encoding of some line was not sure.
	guessed bool
}

// Decode returns the text of the next bytes of a stream. More says that others may follow them.
func (d *Decoder) Decode(data []byte, more bool) []byte {
	if len(d.held) > 0 {
		data = append(d.held, data...)
		d.held = nil
	}
	whole := data
	if more {
		whole = charset.WholeRunes(data)
	}
	if !d.midForeign && utf8.Valid(whole) {
		d.held = bytes.Clone(data[len(whole):])
		return whole
	}
	if !more && (bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))) {
		return convert(charset.UTF8, data) // its reader follows the mark of UTF-16
	}
	chunk := countRunes(whole)
	isForeign := func(line []byte) bool {
		count := countRunes(line)
		// A short line of GBK can be UTF-8 by chance: in part, or else with no character of three bytes.
		byChance := chunk.foreign() && (count.invalid > 0 || (count.multibyte > 0 && count.wide == 0))
		return !bytes.Contains(line, []byte{0}) && (count.foreign() || byChance)
	}
	d.learn(whole, isForeign)
	var text []byte
	for line := range bytes.Lines(data) {
		open := more && !bytes.HasSuffix(line, []byte("\n"))
		judged := line
		if open {
			judged = charset.WholeRunes(line)
		}
		foreign := d.midForeign || isForeign(judged)
		d.midForeign = foreign && open
		if foreign {
			text = append(text, d.foreignLine(line, open)...)
			continue
		}
		d.held = bytes.Clone(line[len(judged):])
		d.damaged = d.damaged || !utf8.Valid(judged)
		text = append(text, judged...)
	}
	return text
}

// Skip says that the next bytes do not follow the last.
func (d *Decoder) Skip() { d.held, d.midForeign = nil, false }

func (d *Decoder) learn(data []byte, isForeign func(line []byte) bool) {
	known := len(d.sample)
	for line := range bytes.Lines(data) {
		if len(d.sample) < maxSample && isForeign(line) {
			d.sample = append(d.sample, line[:min(len(line), maxSample)]...)
		}
	}
	if len(d.sample) > known {
		d.charset, _ = charset.Detect(bytes.NewReader(d.sample)) // memory cannot fail to be read
	}
}

func (d *Decoder) foreignLine(line []byte, open bool) []byte {
	d.decoded = true
	d.guessed = d.guessed || !d.charset.Sure
	text := convert(d.charset, line)
	if open && bytes.HasSuffix(text, []byte("\ufffd")) {
		d.held = bytes.Clone(line[len(line)-1:])
		return convert(d.charset, line[:len(line)-1])
	}
	return text
}

func convert(from charset.Charset, data []byte) []byte {
	text, _ := io.ReadAll(from.Reader(bytes.NewReader(data))) // what is not text becomes U+FFFD
	return text
}

// Note says how the output was read, unless it was all UTF-8.
func (d *Decoder) Note() string {
	switch {
	case d.decoded && !d.guessed:
		return fmt.Sprintf("Some output is not UTF-8, and was read as %s.", d.charset.Name)
	case d.decoded:
		return fmt.Sprintf("Some output is not UTF-8, and was read as %s, which is a guess. "+
			"If it looks wrong, pipe it through iconv -f ENCODING -t utf-8.", d.charset.Name)
	case d.damaged:
		return "Some bytes of the output are not text, and show as U+FFFD."
	}
	return ""
}

type runeCount struct{ invalid, multibyte, wide int }

// foreign is false of UTF-8 with a few broken characters.
func (c runeCount) foreign() bool { return c.invalid > c.multibyte }

func countRunes(data []byte) runeCount {
	var count runeCount
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		switch {
		case r == utf8.RuneError && size == 1:
			count.invalid++
		case size == 2:
			count.multibyte++
		case size > 2:
			count.multibyte++
			count.wide++
		}
		data = data[size:]
	}
	return count
}
