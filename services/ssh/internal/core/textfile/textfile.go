// Package textfile edits and compares text files as people have them: in any encoding, with either line ending.
package textfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	utf8Name      = "utf-8"
	byteOrderMark = "\ufeff"
)

// file is one way to read the bytes of a file. Encoding its text gives exactly those bytes again.
type file struct {
	// text is without the byte order mark. In UTF-8 it keeps any stray bytes.
	text     string
	marked   bool
	encoding string
	// guessed says that the bytes could as well be in another encoding.
	guessed bool
}

// readings returns the ways to read a file, the most likely first. A binary file has none.
func readings(data []byte) []file {
	names, guessed := likelyEncodings(data)
	var files []file
	for _, name := range names {
		text, ok := decode(data, name)
		if ok && !strings.ContainsRune(text, 0) {
			text, marked := strings.CutPrefix(text, byteOrderMark)
			files = append(files, file{text: text, marked: marked, encoding: name, guessed: guessed})
		}
	}
	return files
}

// likelyEncodings ends, where it is not sure, with UTF-8, which leaves alone the bytes that it cannot read.
func likelyEncodings(data []byte) (names []string, guessed bool) {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return []string{"utf-16le"}, false
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return []string{"utf-16be"}, false
	case utf8.Valid(data), bytes.HasPrefix(data, []byte(byteOrderMark)):
		return []string{utf8Name}, false
	case bytes.ContainsRune(data, 0):
		return nil, false
	}
	detected, _ := charset.Detect(bytes.NewReader(data)) // memory cannot fail to be read
	chinese := detected.Name == "gbk" || detected.Name == "gb18030"
	singleByte := strings.HasPrefix(detected.Name, "windows-") || strings.HasPrefix(detected.Name, "iso-8859-")
	switch {
	case detected.Name == utf8Name:
		return []string{utf8Name}, true
	case detected.Sure && chinese:
		return []string{"gbk", "gb18030", utf8Name}, false
	case detected.Sure:
		return []string{detected.Name, utf8Name}, false
	case !looksLatin(data):
		return []string{"gbk", "gb18030", detected.Name, utf8Name}, true
	case singleByte:
		return []string{detected.Name, "windows-1252", utf8Name}, true
	}
	return []string{"windows-1252", utf8Name}, true
}

// looksLatin reports whether most bytes beyond ASCII stand alone, as accented letters do. The detector needs more
// text than a config file has, and "Müller" in Latin-1 is valid GBK too.
func looksLatin(data []byte) bool {
	wide := func(i int) bool { return i >= 0 && i < len(data) && data[i] >= utf8.RuneSelf }
	alone, joined := 0, 0
	for i := range data {
		switch {
		case !wide(i):
		case wide(i-1) || wide(i+1):
			joined++
		default:
			alone++
		}
	}
	return 2*alone >= joined
}

func codec(name string) encoding.Encoding {
	found, err := htmlindex.Get(name)
	if err != nil || name == utf8Name {
		return encoding.Nop
	}
	return found
}

// decode fails unless the text leads back to the very same bytes.
func decode(data []byte, name string) (string, bool) {
	text, err := codec(name).NewDecoder().Bytes(data)
	if err != nil {
		return "", false
	}
	again, err := codec(name).NewEncoder().Bytes(text)
	return string(text), err == nil && bytes.Equal(again, data)
}

// encode fails if the encoding lacks one of the characters.
func (f file) encode() ([]byte, error) {
	text := f.text
	if f.marked {
		text = byteOrderMark + text
	}
	return codec(f.encoding).NewEncoder().Bytes([]byte(text))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
