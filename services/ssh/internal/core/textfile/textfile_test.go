package textfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func in(t *testing.T, encoding, text string) string {
	t.Helper()
	data, err := codec(encoding).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEditChangesOnlyThePassage(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("# 这是应用程序的配置文件，修改之后需要重新启动服务。\r\n", 5)
	for _, c := range []struct{ encoding, before, old, replacement, after string }{
		{"utf-8", "a\nb\nc", "c", "d\ne", "a\nb\nd\ne"},
		{"utf-8", "a\nb\n", "a\n", "", "b\n"},
		{"utf-8", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		{"utf-8", "a\r\nb", "\nb", "\nb\nc", "a\r\nb\r\nc"},
		{"utf-8", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"utf-8", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"utf-8", "a\r\nb\nc\r\n", "b", "b\nx", "a\r\nb\nx\nc\r\n"},
		{"utf-8", "#!/bin/sh\r\nb\n", "sh\r\n", "sh\n", "#!/bin/sh\nb\n"},
		{"utf-8", "\ufeffa=1\n", "a=1", "a=一", "\ufeffa=一\n"},
		{"utf-8", "\ufeffa=1\n", "\ufeffa=1", "a=2", "\ufeffa=2\n"},
		{"utf-8", "日志日志日志\xff\na=1\n", "a=1", "a=二", "日志日志日志\xff\na=二\n"},
		{"utf-16le", "\ufeffa=1\r\nb=2\r\n", "a=1\n", "名=1\n", "\ufeff名=1\r\nb=2\r\n"},
		{"utf-16be", "\ufeffa=1\n", "1", "2", "\ufeffa=2\n"},
		{"gbk", "# 端口\nport=80\n", "端口", "监听端口", "# 监听端口\nport=80\n"},
		{"gbk", "# 端口\nport=80\n", "80", "81 # 新", "# 端口\nport=81 # 新\n"},
		{"gbk", long + "名称=測試\r\n", "測試", "正式", long + "名称=正式\r\n"},
		{"gbk", "# 配置文件 乗\npath=\\\n", `\`, "/", "# 配置文件 乗\npath=/\n"}, // 乗 ends with the byte of a backslash
		{"windows-1252", "name=Müller\n", "Müller", "Jürgen", "name=Jürgen\n"},
		{"windows-1252", "# Größe für Müller\nx=1\n", "x=1", "x=é", "# Größe für Müller\nx=é\n"},
		{"windows-1252", "# café\nx=1", "1", "2", "# café\nx=2"},
	} {
		got, err := Edit([]byte(in(t, c.encoding, c.before)), c.old, c.replacement)
		if err != nil || string(got.Content) != in(t, c.encoding, c.after) {
			t.Errorf("%q in %s became %q in %s: %v", c.before, c.encoding, got.Content, got.Encoding, err)
		}
	}
}

func TestEditSaysWhyNot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ content, old, replacement, words string }{
		{"a\n", "b", "c", "does not occur"},
		{"\tport 80\n", "  port 80", "c", "other spaces"},
		{"a a a", "a", "b", "occurs 3 times"},
		{"aaa", "aa", "b", "occurs 2 times"},
		{"a\nb a\r\nb", "a\nb", "c", "occurs 2 times"},
		{"a\x00b", "a", "c", "binary"},
		{"name=M\xfcller\n", "name", "名称", "cannot hold"},
	} {
		_, err := Edit([]byte(c.content), c.old, c.replacement)
		if protocol.CodeOf(err) != protocol.CodeInvalidArguments || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%q in %q gave %v", c.old, c.content, err)
		}
	}
}

func compare(before, after string) protocol.Preview {
	return Compare(Versions{NameBefore: "f", NameAfter: "f", Before: []byte(before), After: []byte(after)})
}

func TestCompare(t *testing.T) {
	t.Parallel()
	const head = "--- f\n+++ f\n"
	for _, c := range []struct{ before, after, diff, said string }{
		{"a\nb\n", "a\nc", head + "@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n", ""},
		{"a\r\nb\r\n", "a\nc\n", head + "@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "the line endings change from CRLF to LF"},
		{"\ufeffa\n", "a\n", "", "the encoding changes from utf-8 (BOM) to utf-8"},
		{in(t, "gbk", "端口\n"), "端口\n", "", "the encoding changes from gbk to utf-8"},
		{
			"DB_PASSWORD=old-1\r\n", "DB_PASSWORD=$(rm x)\r\n",
			head + "@@ -1,1 +1,1 @@\n-DB_PASSWORD=[hidden secret]\n+DB_PASSWORD=$(rm x)\n", "",
		},
		{"a", "\x00b", "", "the content is binary, so there is no diff (1 bytes before, and 2 after)"},
		{"", strings.Repeat("\n", maxLines+1), "", "the file has more than 500000 lines, so there is no diff"},
	} {
		got := compare(c.before, c.after)
		if got.Diff != c.diff || got.Unavailable+strings.Join(got.Warnings, "") != c.said {
			t.Errorf("%.40q to %.40q gave %+v", c.before, c.after, got)
		}
	}
}

func TestLongDiffIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"a line\n", "<<<<<<<<\n", "pass=1a\n"} {
		got := compare("", strings.Repeat(line, 20_000))
		encoded, _ := json.Marshal(got)
		said := fmt.Sprintf("only the first %d of its 20003 lines", strings.Count(got.Diff, "\n"))
		fits := len(encoded) <= protocol.MaxPreviewBytes
		if !fits || len(got.Diff) < 10<<10 || !strings.Contains(got.Unavailable, said) {
			t.Errorf("%q gave %d bytes, and %q", line, len(encoded), got.Unavailable)
		}
	}
}

func TestPatchTurnsTheDiffIntoTheEdit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	text := func(lines int) string {
		var text strings.Builder
		for range lines {
			text.WriteString([]string{"a\n", "b\n", "\n", "-- 中\n", "c", fmt.Sprintln(random.Int())}[random.IntN(6)])
		}
		return text.String()
	}
	path := filepath.Join(t.TempDir(), "f")
	for range 40 {
		start, old, replacement, end := text(12), text(2)+"X"+text(2), text(4), text(random.IntN(12))
		edited, err := Edit([]byte(start+old+end), old, replacement)
		if err != nil || string(edited.Content) != start+replacement+end {
			t.Fatalf("%q became %q: %v", start+old+end, edited.Content, err)
		}
		if err := os.WriteFile(path, []byte(start+old+end), 0o600); err != nil {
			t.Fatal(err)
		}
		patch := exec.Command("git", "apply", "-p0")
		patch.Dir = filepath.Dir(path)
		patch.Stdin = strings.NewReader(compare(start+old+end, string(edited.Content)).Diff)
		out, err := patch.CombinedOutput()
		if patched, _ := os.ReadFile(path); err != nil || string(patched) != string(edited.Content) {
			t.Fatalf("%q was patched to %q, not %q: %v %s", start+old+end, patched, edited.Content, err, out)
		}
	}
}
