package core

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// BlankPage is the address of an empty tab.
const BlankPage = "about:blank"

const maxURLBytes = 16 << 10

var (
	hasScheme   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	otherScheme = regexp.MustCompile(`^(?i)(javascript|data|file|tel|sms|mailto):`)
	hostAndPort = regexp.MustCompile(`^[A-Za-z0-9._-]+:\d+([/?#]|$)`)
)

// ParseURL reads an address as people give it, and returns an http or https URL.
// Without a scheme it is https, except for localhost, an IP address or a host with a port.
func ParseURL(text string) (string, error) {
	text = usertext.Trim(text)
	if len(text) > maxURLBytes {
		return "", Invalid("address.too_long", maxURLBytes)
	}
	guessed := !hasScheme.MatchString(text) || (hostAndPort.MatchString(text) && !otherScheme.MatchString(text))
	if guessed {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	if scheme != "http" && scheme != "https" {
		return "", Invalid("address.scheme", scheme)
	}
	// Only the authority is parsed, and the rest is left to the browser, which takes paths that Go refuses.
	rest, slashes := strings.CutPrefix(rest, "//")
	end := strings.IndexAny(rest+"/", `/\?#`)
	u, err := url.Parse("//" + rest[:end])
	if !slashes || err != nil || u.Hostname() == "" {
		return "", Invalid("address.malformed")
	}
	if guessed && usuallyPlainHTTP(u) {
		scheme = "http"
	}
	return scheme + "://" + rest, nil
}

// usuallyPlainHTTP reports whether a host is of a kind that seldom has a certificate.
func usuallyPlainHTTP(u *url.URL) bool {
	if u.Port() != "" {
		return u.Port() != "443"
	}
	_, err := netip.ParseAddr(u.Hostname())
	return err == nil || strings.EqualFold(u.Host, "localhost")
}

// IsWebPage reports whether a tab at this address may be read and operated.
func IsWebPage(address string) bool {
	address = strings.TrimPrefix(address, "blob:")
	return address == "" || strings.HasPrefix(address, BlankPage) ||
		strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// Site names the host of an address, for a person to read.
func Site(address string) string {
	_, rest, ok := strings.Cut(address, "://")
	if !ok {
		return "a blank page"
	}
	host := rest[:strings.IndexAny(rest+"/", `/\?#`)]
	return host[strings.LastIndex(host, "@")+1:]
}

var (
	userInfo      = regexp.MustCompile(`^([a-z]+://)[^/\\?#]*@`)
	passwordParam = regexp.MustCompile(`(?i)([?&#;](?:[^=&#]*(?:passw(?:or)?d|passphrase|passcode|pwd)[^=&#]*` +
		`|pass|pw)=)[^&#]+`)
)

// ShowURL returns an address without its user and password, and without the parameters that are named like one.
func ShowURL(address string) string {
	return passwordParam.ReplaceAllString(userInfo.ReplaceAllString(address, "$1"), "${1}"+Hidden)
}

var (
	userPassword = regexp.MustCompile(`^(\s*(?:[A-Za-z]+:)?//[^/\\?#:]*:)[^/\\?#]+(@)`)
	// These find a parameter such as show_password=true, which holds no password. Its value must not be taken for
	// one, because a password is then hidden in every later page.
	aboutPassword = regexp.MustCompile(`(?i)(less|reset|changed?|updated|expired|error|status|hint|policy|length)$`)
	switchValue   = regexp.MustCompile(`(?i)^(yes|no|true|false|on|off|none|null|\d)$`)
)

// HideInURL puts a mask in the place of each password of an address, and returns those as they were written.
func HideInURL(address, mask string) (hidden string, passwords []string) {
	if match := userPassword.FindStringSubmatchIndex(address); match != nil {
		passwords = append(passwords, address[match[3]:match[4]])
		address = address[:match[3]] + mask + address[match[4]:]
	}
	hidden = passwordParam.ReplaceAllStringFunc(address, func(param string) string {
		name, value, _ := strings.Cut(param, "=")
		if aboutPassword.MatchString(name) || switchValue.MatchString(value) {
			return param
		}
		passwords = append(passwords, value)
		return name + "=" + mask
	})
	return hidden, passwords
}

// Hidden stands where a password was.
const Hidden = "[hidden]"
