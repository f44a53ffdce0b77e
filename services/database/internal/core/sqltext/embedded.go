package sqltext

import (
	"regexp"
	"strings"
)

var (
	connectionStart = regexp.MustCompile(`(?i)^\s*((\w+|data source|user id)\s*=|[\w+:]+://)`)
	urlPassword     = regexp.MustCompile(`://[^\s:/]*:([^\s/]+)@`)
	// endedPort is what urlPassword finds between a port and a later e-mail address.
	endedPort    = regexp.MustCompile(`^\d+(\?\w+=|",)`)
	urlParameter = regexp.MustCompile(`[?&](\w+)=([^\s&#'"]+)`)
	// A pair of libpq ends at a space, one of ODBC at a semicolon, and one of MariaDB's CONNECT at a comma.
	spacedPair    = regexp.MustCompile(`(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'?|((?:[^\s\\]|\\.)+))`)
	semicolonPair = regexp.MustCompile(`(\w+)\s*=\s*(?:\{([^}]*)\}|([^;]*))`)
	commaPair     = regexp.MustCompile(`(\w+)\s*=\s*([^,]*)`)
	pairSeparator = regexp.MustCompile(`^[^=]*=[^=]*?([;,]?)\s*\w+\s*=`)
	jsonMember    = regexp.MustCompile(`([\pL\w]+)"\s*:\s*(?:"((?:[^"\\]|\\.)*)"|(\d{4,}))`)
	// An option of MariaDB's Spider.
	spiderOption = regexp.MustCompile(`(\w+)\s*"((?:[^"\\]|\\.)*)"`)
	spiderStart  = regexp.MustCompile(`^\s*(wrapper|host|srv|server|user|table|database) "`)
	shellWord    = regexp.MustCompile(`^[\w.%+-]*$`)
)

// inData finds passwords inside a string: a connection string, a URL or a JSON document.
func (s *scan) inData(text passage) {
	if strings.Contains(text.text, "://") {
		for _, match := range urlPassword.FindAllStringSubmatchIndex(text.text, -1) {
			password := text.slice(match[2], match[3])
			if !endedPort.MatchString(password.text) {
				s.hidePart(password, percentEscape)
			}
		}
		s.hidePairs(text, urlParameter, percentEscape)
	}
	start := strings.TrimSpace(text.text)
	switch {
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "["):
		s.hidePairs(text, jsonMember, postgresEscape)
	case spiderStart.MatchString(start):
		s.hidePairs(text, spiderOption, postgresEscape)
	case strings.HasSuffix(connectionStart.FindString(start), "="):
		s.hideConnectionString(text)
	}
}

func (s *scan) hideConnectionString(text passage) {
	separator := ""
	if match := pairSeparator.FindStringSubmatch(text.text); match != nil {
		separator = match[1]
	}
	switch separator {
	case ";":
		s.hidePairs(text, semicolonPair, nil)
	case ",":
		s.hidePairs(text, commaPair, nil)
	default:
		s.hidePairs(text, spacedPair, plainEscape)
	}
}

// hidePairs hides the values whose names stand for passwords. The pattern's first group is the name,
// and whichever other group matches is the value.
func (s *scan) hidePairs(text passage, pair *regexp.Regexp, escapes escapeReader) {
	for _, match := range pair.FindAllStringSubmatchIndex(text.text, -1) {
		label := upper(text.text[match[2]:match[3]])
		if !isPassword(label) {
			continue
		}
		secret := filterFor(label)
		for group := 4; group < len(match); group += 2 {
			if match[group] >= 0 && secret(text.text[match[group]:match[group+1]]) {
				s.hidePart(text.slice(match[group], match[group+1]), escapes)
			}
		}
	}
}

func (s *scan) hidePart(written passage, escapes escapeReader) {
	if s.clause.shell && !shellWord.MatchString(written.text) {
		s.distrust(errSecretMayRun)
	}
	s.hide(written)
	if escapes != nil {
		s.hide(unescape(written, escapes))
	}
}
