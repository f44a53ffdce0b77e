package executor

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func section(data string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(data), 0, int64(len(data)))
}

func TestTextIsReadInWholePagesHoweverItWasSaved(t *testing.T) {
	want := "x" + strings.Repeat("名称,数量\r\n", 9000)
	for name, charset := range map[string]encoding.Encoding{"UTF-8": unicode.UTF8, "BOM": unicode.UTF8BOM,
		"UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "GBK": simplifiedchinese.GBK} {
		saved, _ := charset.NewEncoder().String(want)
		var got strings.Builder
		for offset := 0; got.Len() == 0 || offset > 0; {
			page, err := readPage(section(saved), offset)
			if err != nil || page.Text == "" || strings.ToValidUTF8(page.Text, "") != page.Text {
				t.Fatalf("%s at %d: %v", name, offset, err)
			}
			got.WriteString(page.Text)
			offset = page.Next
		}
		if got.String() != want {
			t.Errorf("%s was read as %.40q", name, got.String())
		}
	}
	if _, err := readPage(section("\x89PNG\x00\x00"), 0); err == nil {
		t.Error("a picture was read as text")
	}
}
