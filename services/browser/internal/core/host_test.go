package core

import (
	"fmt"
	"testing"
)

func TestAHostHasOneSpellingOrNone(t *testing.T) {
	for address, want := range map[string]string{
		"https://shop.example/cart?x=1":      "shop.example 443",
		"http://SHOP.Example./":              "shop.example 80",
		"https://bo:pw@shop.example:08443":   "shop.example 8443",
		`https://shop.example\@other.test`:   "shop.example 443",
		"https://ｓｈｏｐ。example":               "shop.example 443",
		"https://例え.example":                 "xn--r8jz45g.example 443",
		"https://my_host.example":            "my_host.example 443",
		"blob:https://shop.example/1234":     "shop.example 443",
		"http://[2001:DB8:0::1]:81/":         "2001:db8::1 81",
		"http://192.0.2.1/":                  "192.0.2.1 80",
		"http://0xc0.0.2.1/":                 "",
		"http://3221225985/":                 "",
		"https://%73hop.example/":            "",
		"https://shop.example:70000/":        "",
		"about:blank":                        "",
		"chrome-error://chromewebdata/index": "",
	} {
		got := ""
		if host, port, plain := HostAndPort(address); plain {
			got = fmt.Sprint(host, " ", port)
		}
		if got != want {
			t.Errorf("%s is %q, want %q", address, got, want)
		}
	}
}
