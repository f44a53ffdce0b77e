package charset_test

import (
	"io"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestTextIsReadHoweverItWasSaved(t *testing.T) {
	longASCII := strings.Repeat("1;plain\r\n", 20_000)
	for _, c := range []struct {
		saved encoding.Encoding
		text  string
		name  string
		sure  bool
	}{
		{unicode.UTF8, "é", "utf-8", true},
		{unicode.UTF8, "a ~{ b \x1b[0m", "utf-8", true},
		{unicode.UTF8, strings.Repeat("龙", 50_000), "utf-8", true},
		{unicode.UTF8BOM, "名称,数量", "utf-8", true},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "名称,数量", "utf-16le", true},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "名称,数量", "utf-16be", true},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "name,city\nJürgen,Köln\n", "utf-16le", true},
		{charmap.Windows1252, "Jürgen Müller;Köln", "windows-1252", false},
		{charmap.Windows1252, "Café €4", "windows-1252", false},
		{charmap.Windows1252, longASCII + "Jürgen Müller;Köln", "windows-1252", false},
		{charmap.Windows1251, "Иван Петров;Москва", "windows-1251", true},
		{simplifiedchinese.GBK, "姓名,城市\n张三,北京\n", "gbk", true},
		{simplifiedchinese.GBK, "名称,数量", "gb18030", false},
		{simplifiedchinese.GBK, "2026 ERROR 连接失败\n2026 INFO 启动\n", "gb18030", false},
		{traditionalchinese.Big5, "姓名,城市\n張三,台北\n", "big5", true},
	} {
		saved, err := c.saved.NewEncoder().String(c.text)
		if err != nil {
			t.Fatal(err)
		}
		found, err := charset.Detect(strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(found.Reader(strings.NewReader(saved)))
		if err != nil || string(got) != c.text || found.Name != c.name || found.Sure != c.sure {
			t.Errorf("%.30q was read as %.30q in %s (sure: %t): %v", c.text, got, found.Name, found.Sure, err)
		}
	}
}

func TestAStrayByteDoesNotGarbleUTF8(t *testing.T) {
	for _, line := range []string{"错误：连接超时\n", "Jürgen Müller;Köln\n"} {
		text := strings.Repeat(line, 5)
		// One was cut inside a character, and the other has a byte of another encoding.
		for _, saved := range []string{"\x94\x99" + text, text + "caf\xe9\n" + text} {
			found, err := charset.Detect(strings.NewReader(saved))
			if err != nil || found.Name != "utf-8" || found.Sure {
				t.Errorf("%.30q was taken for %s (sure: %t): %v", saved, found.Name, found.Sure, err)
			}
		}
	}
}

func TestEncodingsAreFoundByTheirUsualNames(t *testing.T) {
	for typed, want := range map[string]string{
		" UTF8 ": "utf-8", "Latin-1": "windows-1252", "CP1250": "windows-1250", "GB2312": "gbk", "cp936": "gbk",
	} {
		if found, err := charset.Named(typed); err != nil || found.Name != want {
			t.Errorf("%q gave %q: %v", typed, found.Name, err)
		}
	}
	for _, typed := range []string{"", "klingon", "hz-gb-2312"} {
		if _, err := charset.Named(typed); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}
