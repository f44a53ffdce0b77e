package planner

import (
	"regexp"
	"strings"
	"sync"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const (
	// maxDetail bounds how much of a provider's text is shown.
	maxDetail = 300
	// minSecretBytes spares a shorter key, which is a placeholder and also a part of many words.
	minSecretBytes = 4
)

// private matches what may be an address or a key.
var private = sync.OnceValue(func() *regexp.Regexp {
	patterns := []string{
		`[a-z][a-z0-9+]*://[^\s"']+`,       // a URL
		`\b\d{1,3}(\.\d{1,3}){3}(:\d+)?`,   // an IPv4 address
		`\[[0-9a-f]*:[0-9a-f:.]+\](:\d+)?`, // an IPv6 address
		`\b[a-z][\w.-]*:\d{2,5}\b`,         // a host with a port
		`\b(sk|org|ak)-[\w*.-]{4,}`,        // a key or an account
		`\S*\*{3,}\S*`,                     // a key that is partly masked
	}
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
})

// scrub makes a provider's text fit for any user: one short line, without the model's key and address.
func scrub(text string, m *pb.Model) string {
	const mask = "[redacted]"
	to, err := parseEndpoint(providerOf(m), m.GetBaseUrl(), m.GetApiKey())
	if text == "" || err != nil {
		return ""
	}
	secrets := []string{to.key}
	for _, values := range to.query {
		secrets = append(secrets, values...)
	}
	for _, s := range secrets {
		if len(s) >= minSecretBytes {
			text = strings.ReplaceAll(text, s, mask)
		}
	}
	text = private().ReplaceAllLiteralString(text, mask)
	if host, err := regexp.Compile(`(?i)` + regexp.QuoteMeta(to.base.Hostname())); err == nil {
		text = host.ReplaceAllLiteralString(text, mask)
	}
	return clip(strings.Join(strings.Fields(text), " "), maxDetail)
}

// clip cuts text to about limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
