package core

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func transcribe(pieces ...string) string {
	t := NewTranscript(1 << 20)
	for _, p := range pieces {
		_, _ = t.Write([]byte(p))
	}
	return t.Read(0, 1<<20, 1<<30).Text
}

func TestTerminalOutputBecomesText(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[?2004h$ ls\r\n\x1b[?2004l\r\x1b[01;34mdir\x1b[0m\r\n": "$ ls\ndir\n",
		"\x1b]0;title\aa\x1b]8;;link\x1b\\b\x1b(Bc\x1b=d":           "abcd",
		"10%\r20%\r\r\n":                 "10%\n20%\n",
		"\x1b[H\x1b[2Jtop\x1b[2;1Hnext":  "top\nnext",
		"a\x1b[3Cb":                      "a   b",
		"ab€\b \bc\n\b\bd":               "abc\nd",
		"\xff\x00\a\u009bx":              "\ufffdx",
		"\x1b]never ended\nvisible":      "\nvisible",
		"\x1b[12中文":                      "中文",
		"\x1bP1$r\x1b\\after\x1b[>4;2m!": "after!",
	} {
		if got := transcribe(raw); got != want {
			t.Errorf("%q gave %q, want %q", raw, got, want)
		}
	}
}

func checkText(t *testing.T, raw string, at int) {
	t.Helper()
	at = min(max(at, 0), len(raw))
	whole := transcribe(raw)
	if split := transcribe(raw[:at], raw[at:]); split != whole {
		t.Fatalf("%q split at %d gave %q, not %q", raw, at, split, whole)
	}
	if !utf8.ValidString(whole) ||
		strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Fatalf("%q gave %q", raw, whole)
	}
	text, used, cost := Fit([]byte(raw), at, 2*at)
	encoded, _ := json.Marshal(text)
	if !utf8.ValidString(text) || len(text) > at || cost > 2*at ||
		len(encoded)-2 > cost || text != string([]rune(raw[:used])) {
		t.Fatalf("Fit(%q, %d) = %q, %d, %d", raw, at, text, used, cost)
	}
	if hash, ok := ParseHash(raw); ok && len(hash) != len(Hash("")) {
		t.Fatalf("ParseHash(%q) = %q", raw, hash)
	}
}

func TestTextProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{
		"\x1b", "[", "]", "1", ";", "m", "H", "C", "\a", "\\", "\r",
		"\n", "\b", "a", "€", "\xe2", "\x82", "\x00", "<", "\"",
	}
	for range 5000 {
		var raw strings.Builder
		for range random.IntN(30) {
			raw.WriteString(parts[random.IntN(len(parts))])
		}
		checkText(t, raw.String(), random.IntN(raw.Len()+1))
	}
}

func FuzzText(f *testing.F) {
	f.Add("\x1b[1m€\r\n\x1b]0;t\a", 5)
	f.Fuzz(checkText)
}

func TestCursorsStayValid(t *testing.T) {
	tr := NewTranscript(7)
	_, _ = tr.Write([]byte("ab"))
	first := tr.Read(0, 100, 100)
	_, _ = tr.Write([]byte("\b\bc"))
	if got := tr.Read(first.Next, 100, 100); got != (Piece{Text: "c", Next: 3}) {
		t.Errorf("after erasing what was read: %+v", got)
	}
	_, _ = tr.Write([]byte("€€€"))
	if got := tr.Read(0, 4, 100); got != (Piece{Text: "€", Next: 9, Dropped: 6, More: true}) {
		t.Errorf("after an overflow: %+v", got)
	}
}
