package planner

import (
	"net/netip"
	"net/url"
	"strings"
)

// endpoint is where a model is asked, and with which key.
type endpoint struct {
	base  *url.URL // ends in a slash, and has no query
	query url.Values
	key   string
	bare  bool // only a host was given
}

var defaultBase = map[string]string{providerOpenAI: "https://api.openai.com/v1", providerAnthropic: "https://api.anthropic.com"}

// parseEndpoint takes a base URL and a key as people paste them.
func parseEndpoint(provider, base, key string) (endpoint, error) {
	key = tidy(key)
	if scheme, rest, ok := strings.Cut(key, " "); ok && strings.EqualFold(scheme, "bearer") {
		key = tidy(rest)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return endpoint{}, permanent("The model's API key has a line break or another character that no key has. Paste it again.")
	}
	if base = tidy(base); base == "" {
		base = defaultBase[provider]
	}
	guess := !strings.Contains(base, "://")
	if guess {
		base = "https://" + base
	}
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return endpoint{}, permanent("The model's base URL is not an http or https URL.")
	}
	if u.User != nil {
		return endpoint{}, permanent("The model's base URL may not hold a user name or password. Put the key in its own field.")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); guess && (ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")) {
		u.Scheme = "http"
	}
	path := strings.TrimRight(u.Path, "/")
	to := endpoint{query: u.Query(), key: key, bare: path == ""}
	if provider == providerAnthropic {
		path = strings.TrimSuffix(strings.TrimSuffix(path, "/messages"), "/v1")
	} else {
		path = strings.TrimSuffix(path, "/chat/completions")
	}
	to.base = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: path + "/"}
	return to, nil
}

// hostIn reports whether the endpoint is in one of the domains.
func (e endpoint) hostIn(domains ...string) bool {
	for _, d := range domains {
		if strings.HasSuffix("."+strings.ToLower(e.base.Hostname()), "."+d) {
			return true
		}
	}
	return false
}
