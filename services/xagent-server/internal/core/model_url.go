package core

import (
	"net/netip"
	"net/url"
	"strings"
)

// ParseModelURL reads a model's base URL as people type it. With no scheme it is https, or http on loopback.
// A query stays, because some APIs take their version from it.
func ParseModelURL(text string) (*url.URL, error) {
	text = strings.Trim(Trim(text), `"'`)
	guessed := !strings.Contains(text, "://")
	if guessed {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errModelURL
	}
	if u.User != nil {
		return nil, NewError(Invalid, "model.url_has_user")
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errModelURL
	}
	u.Host = strings.ToLower(u.Host)
	address, _ := netip.ParseAddr(u.Hostname())
	switch {
	case !guessed:
	case address.IsLoopback(), u.Hostname() == "localhost":
		u.Scheme = "http"
	case u.Port() == "" && !address.IsValid() && !strings.Contains(u.Host, "."):
		return nil, errModelURL // one word is more likely a mistyped scheme, or a key, than a host
	}
	u.Path = strings.TrimRight(u.Path, "/")
	u.RawPath = strings.TrimRight(u.RawPath, "/")
	u.Fragment = ""
	return u, nil
}

var errModelURL = NewError(Invalid, "model.bad_url")
