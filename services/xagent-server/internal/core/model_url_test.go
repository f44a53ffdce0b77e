package core

import "testing"

// modelURLs maps what is typed to what is stored. An empty value means that it is refused.
var modelURLs = map[string]string{
	"api.example.com/v1/":                  "https://api.example.com/v1",
	"localhost:11434/v1":                   "http://localhost:11434/v1",
	"[::1]:8080":                           "http://[::1]:8080",
	"ollama:11434":                         "https://ollama:11434",
	"http://ollama":                        "http://ollama",
	` "HTTPS://Example.com/v1?a=1&b=2#c" `: "https://example.com/v1?a=1&b=2",
	"ftp://example.com":                    "",
	"http//example.com":                    "",
	"https:/example.com":                   "",
	"not a url":                            "",
	"sk-pasted-key":                        "",
	"/v1":                                  "",
	"https://ann:secret@example.com":       "",
	"https://example.com/v1?a=%zz":         "",
}

func TestModelURLsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range modelURLs {
		u, err := ParseModelURL(typed)
		if (err != nil) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%q gave %v, %v", typed, u, err)
		}
	}
}
