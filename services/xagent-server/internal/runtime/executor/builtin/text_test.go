package builtin

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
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
			page, err := readText(section(saved), "", offset)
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
	if _, err := readText(section("\x89PNG\x00\x00"), "", 0); err == nil {
		t.Error("a picture was read as text")
	}
}

func TestAFileSaysHowItWasReadAndEncodingSettlesADoubt(t *testing.T) {
	for _, want := range []string{"Jürgen Müller;Köln", "Café €4"} {
		saved, _ := charmap.Windows1252.NewEncoder().String(want)
		page, err := readText(section(saved), "", 0)
		if err != nil || page.Text != want || page.Encoding != "windows-1252" {
			t.Errorf("%q was read as %+v: %v", want, page, err)
		}
	}
	polish, _ := charmap.Windows1250.NewEncoder().String("Łukasz;Kraków")
	if page, err := readText(section(polish), "", 0); err != nil || !strings.Contains(page.Note, "encoding") {
		t.Errorf("a guess came without a note: %+v, %v", page, err)
	}
	settled := textPage{Text: "Łukasz;Kraków", Encoding: "windows-1250"}
	if page, err := readText(section(polish), "CP1250", 0); err != nil || page != settled {
		t.Errorf("with its encoding, the file was read as %+v: %v", page, err)
	}
	if _, err := readText(section(polish), "polish", 0); err == nil || !strings.Contains(err.Error(), "polish") {
		t.Errorf("an unknown encoding gave %v", err)
	}
	if page, err := readText(section(polish), "utf-8", 0); err != nil || page.Note == "" {
		t.Errorf("bytes that do not fit the encoding came without a note: %+v, %v", page, err)
	}
}
