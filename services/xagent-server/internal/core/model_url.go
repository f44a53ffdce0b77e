package core

import (
	"net/netip"
	"net/url"
	"strings"
)

var errModelURL = NewError(Invalid, "model.bad_url")

// ParseModelURL reads a model's base URL as people type it. With no scheme it is https, or http on loopback.
// A query stays, because some APIs take their version from it.
func ParseModelURL(text string) (*url.URL, error) {
	text = strings.Trim(Trim(text), `"'`)
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, errModelURL
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	if !isWeb || u.Hostname() == "" {
		return nil, errModelURL
	}
	if u.User != nil {
		return nil, NewError(Invalid, "model.url_has_user")
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errModelURL
	}
	u.Host = strings.ToLower(u.Host)
	if !hasScheme {
		u.Scheme, err = guessScheme(u)
		if err != nil {
			return nil, err
		}
	}
	u.Path = strings.TrimRight(u.Path, "/")
	u.RawPath = strings.TrimRight(u.RawPath, "/")
	u.Fragment = ""
	return u, nil
}

// guessScheme chooses the scheme of an address that was typed without one.
func guessScheme(u *url.URL) (string, error) {
	address, _ := netip.ParseAddr(u.Hostname()) // a host name gives an address that is not valid
	if address.IsLoopback() || u.Hostname() == "localhost" {
		return "http", nil
	}
	if u.Port() == "" && !address.IsValid() && !strings.Contains(u.Host, ".") {
		return "", errModelURL // one word is more likely a mistyped scheme, or a key, than a host
	}
	return "https", nil
}
