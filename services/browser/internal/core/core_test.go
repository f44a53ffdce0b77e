package core

import (
	"math/rand"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseURL(t *testing.T) {
	for typed, want := range map[string]string{
		"\ufeff HTTPS://Shop.example/a b?q=100% \r\n": "https://Shop.example/a b?q=100%",
		"shop.example/x":   "https://shop.example/x",
		"//shop.example":   "https://shop.example",
		"shop.example:443": "https://shop.example:443",
		"intranet:8080/x":  "http://intranet:8080/x",
		"localhost":        "http://localhost",
		"[::1]:80":         "http://[::1]:80",
		"例子.测试/路径":         "https://例子.测试/路径",
		"":                 "", "http://": "", "http:shop.example": "", "two words": "", "java\nscript:alert(1)": "",
		"javascript:1": "", "file:///x": "", "chrome://extensions": "", "about:blank": "", "ftp://shop.example": "",
	} {
		if got, err := ParseURL(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseURL(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestAddressesAsPeopleSeeThem(t *testing.T) {
	const address = "https://bank.example:x@evil.example:8443/login?user=a&user_Password=s3cret&compass=n#pwd=1"
	if got := Site(address); got != "evil.example:8443" {
		t.Errorf("the site is %q", got)
	}
	got := ShowURL(address)
	want := "https://evil.example:8443/login?user=a&user_Password=[hidden]&compass=n#pwd=[hidden]"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Flatten("Pay\u202e\n now\x00"); got != "Pay now" {
		t.Errorf("got %q", got)
	}
}

func TestParseKey(t *testing.T) {
	for typed, want := range map[string]string{
		"enter": "Enter", " Ctrl + A ": "Control+a", "shift+a": "Shift+A", "page_down": "PageDown",
		" ": "Space", "ctrl++": "Control++", "cmd+shift+LEFT": "Meta+Shift+ArrowLeft", "好": "好",
		"": "", "hello": "", "ctrl+": "", "Ctrl+V": "", "meta+shift+v": "",
	} {
		if key, err := ParseKey(typed); key.String() != want || (err == nil) != (want != "") {
			t.Errorf("ParseKey(%q) = %q, %v; want %q", typed, key, err, want)
		}
	}
}

func checkParsers(t *testing.T, text string) {
	if url, err := ParseURL(text); err == nil {
		if again, _ := ParseURL(url); !strings.HasPrefix(url, "http") || !IsWebPage(url) || again != url {
			t.Errorf("ParseURL(%q) = %q, and then %q", text, url, again)
		}
	}
	if key, err := ParseKey(text); err == nil {
		if again, _ := ParseKey(key.String()); again.String() != key.String() {
			t.Errorf("ParseKey(%q) = %q, and then %q", text, key, again)
		}
	}
	if clipped := Clip(Flatten(text), 7); len(clipped) > 7 || !utf8.ValidString(clipped) {
		t.Errorf("Clip(%q) = %q", text, clipped)
	}
}

func TestParsersReadTheirOwnOutput(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	pieces := strings.Split("http|s|:|/|//|file|.|a|80|@|[|]|?|#|\\| |\t|ctrl+|shift+|+|enter|V|é|好|\xff|%", "|")
	for range 5000 {
		var b strings.Builder
		for range random.Intn(7) {
			b.WriteString(pieces[random.Intn(len(pieces))])
		}
		checkParsers(t, b.String())
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("https://a.example:1/x")
	f.Add("ctrl+shift+a")
	f.Fuzz(checkParsers)
}
