// Package charset turns bytes of an unknown encoding into text, and says how sure that reading is.
package charset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	sampleBytes = 64 << 10
	// sureConfidence is above what the detector gives any Latin text, whose code pages it cannot tell apart.
	sureConfidence = 0.8
	// widePerStray is more characters of UTF-8 for each stray byte than another encoding forms by chance.
	widePerStray = 5
)

// Charset is a way to read bytes as text.
type Charset struct {
	// Name is the encoding's name on the web, such as "utf-8", "gbk" or "windows-1252".
	Name string
	// Sure is false if the bytes could as well be in another encoding.
	Sure bool

	encoding encoding.Encoding
}

// UTF8 is the encoding of nearly all text.
var UTF8 = Charset{Name: "utf-8", Sure: true, encoding: unicode.UTF8}

// noVerdict is for bytes that the detector cannot place, which is how it answers a few words of Chinese.
var noVerdict = Charset{Name: "gb18030", encoding: simplifiedchinese.GB18030}

// aliases are names that Windows, Python or the detector use, and the web does not.
var aliases = map[string]string{
	"latin-1": "latin1", "utf-8-sig": "utf-8", "utf16": "utf-16",
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5",
}

// Named finds an encoding by any of its usual names, in any letter case.
func Named(name string) (Charset, error) {
	label := strings.ToLower(strings.TrimSpace(name))
	if alias, ok := aliases[label]; ok {
		label = alias
	}
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement {
		return Charset{}, fmt.Errorf("there is no encoding %.40q; try utf-8, gb18030, big5 or windows-1252", name)
	}
	webName, err := htmlindex.Name(found)
	if found == simplifiedchinese.GBK {
		found = simplifiedchinese.GB18030 // it reads all of GBK, and the rarer characters too
	}
	return Charset{Name: webName, Sure: true, encoding: found}, err
}

// Detect finds the encoding of a text. It reads as far as it must: the ASCII at the start says nothing,
// so the detector gets 64 KiB from the line in which that ends.
func Detect(text io.Reader) (Charset, error) {
	sample, err := sampleOf(text)
	if err != nil {
		return Charset{}, err
	}
	// The detector takes short UTF-8 for Latin text. UTF-16 has NULs, which are valid UTF-8 too.
	// It also rules UTF-8 out at the first stray byte, such as a log has where it was cut.
	wide, stray := countUTF8(sample)
	if wide >= stray*widePerStray && !slices.Contains(sample, 0) {
		found := UTF8
		found.Sure = stray == 0
		return found, nil
	}
	verdict := chardet.Detect(sample)
	found, err := Named(verdict.Charset)
	// Hardly anything is still saved as Mac OS Roman, but any bytes are valid in it, so it wins when nothing else fits.
	if err != nil || found.Name == "macintosh" {
		return noVerdict, nil //nolint:nilerr // an encoding that cannot be decoded is as good as no verdict
	}
	found.Sure = verdict.Confidence >= sureConfidence
	return found, nil
}

// countUTF8 counts the characters of UTF-8 beyond ASCII, and the bytes that belong to none.
func countUTF8(data []byte) (wide, stray int) {
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			wide++
		} else if r == utf8.RuneError {
			stray++
		}
		data = data[size:]
	}
	return wide, stray
}

func sampleOf(text io.Reader) ([]byte, error) {
	lines := bufio.NewReaderSize(text, sampleBytes)
	var sample []byte
	for len(sample) < sampleBytes {
		line, err := lines.ReadSlice('\n')
		if len(sample) > 0 || slices.ContainsFunc(line, func(b byte) bool { return b == 0 || b >= utf8.RuneSelf }) {
			sample = append(sample, line...)
		}
		if errors.Is(err, io.EOF) {
			return sample, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	return WholeRunes(sample), nil
}

// Reader returns the text in UTF-8. A byte order mark overrules the encoding, and is dropped.
func (c Charset) Reader(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(c.encoding.NewDecoder()))
}

// WholeRunes drops a character of UTF-8 that the end of data cuts in two.
func WholeRunes(data []byte) []byte {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
