package core

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
)

func decodeInTwo(raw string, at int) string {
	var d Decoder
	first := string(d.Decode([]byte(raw[:at]), true))
	return first + string(d.Decode([]byte(raw[at:]), false))
}

func TestUTF8PassesWhereverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"a", "\n", "é", "中", "🍵", "\x00", "\x1b["}
	for range 2000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		at := random.IntN(text.Len() + 1)
		if got := decodeInTwo(text.String(), at); got != text.String() {
			t.Fatalf("%q split at %d gave %q", text.String(), at, got)
		}
	}
}

func TestOtherEncodingsAreRead(t *testing.T) {
	const log = "错误：数据库连接失败，正在重试\n信息：订单已经处理完成\n"
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(log)
	if err != nil {
		t.Fatal(err)
	}
	for at := strings.Index(gbk, "\n"); at <= len(gbk); at++ {
		if got := decodeInTwo(gbk, at); got != log {
			t.Errorf("split at %d gave %q", at, got)
		}
	}
	for raw, want := range map[string]string{
		"J\xfcrgen M\xfcller;K\xf6ln\n":            "Jürgen Müller;Köln\n",
		gbk + "\xd2\xaa\xc7\xf3\xb6\xa9\xb5\xa5\n": log + "要求订单\n", // most of this line is valid UTF-8
		"\xff\xfeo\x00k\x00\n\x00":                 "ok\n",
	} {
		if got := decodeInTwo(raw, 0); got != want {
			t.Errorf("%q gave %q", raw, got)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add("a\xb4\xed\xce\xf3\n中", uint(2))
	f.Fuzz(func(t *testing.T, raw string, at uint) {
		if got := decodeInTwo(raw, int(at%uint(len(raw)+1))); raw != "" && len(got) > 4*len(raw) {
			t.Fatalf("%q grew to %q", raw, got)
		}
	})
}
