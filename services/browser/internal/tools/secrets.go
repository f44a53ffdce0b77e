package tools

import (
	"errors"
	"net/url"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
)

// hideText hides the argument text: all of it if it goes where a password does, or else the passwords typed before.
func (s *Session) hideText(p *plan, text string, secret bool) {
	redacted := s.Perception.Redact(text)
	switch {
	case text == "":
	case secret:
		p.hidden = map[string]any{"text": protocol.Hidden}
		p.passwords = []string{text}
	case redacted != text:
		p.hidden = map[string]any{"text": strings.ReplaceAll(redacted, core.Hidden, protocol.Hidden)}
	}
}

// hidingURL hides the passwords in the argument url.
func (p plan) hidingURL(address string) plan {
	hidden, written := core.HideInURL(address, protocol.Hidden)
	for _, password := range written {
		if typed, err := url.PathUnescape(password); err == nil {
			password = typed
		}
		p.hidden = map[string]any{"url": hidden}
		p.passwords = append(p.passwords, password)
	}
	return p
}

// redactError takes passwords out of an error, which may quote the page.
func (s *Session) redactError(err error) error {
	worded, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		return err
	}
	redacted := *worded
	redacted.Message = s.Perception.Redact(worded.Message)
	return &redacted
}
