package im

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// CheckBaseURL validates the setting key, and leaves it with no slash at its end. An empty one gets the default.
func CheckBaseURL(key string, value *string, byDefault string) error {
	*value = cmp.Or(strings.TrimRight(strings.TrimSpace(*value), "/"), byDefault)
	u, err := url.Parse(*value)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || strings.ContainsAny(*value, "?#") {
		return fmt.Errorf("%s must be an http or https URL without a query, such as %s", key, byDefault)
	}
	*value = u.Scheme + (*value)[len(u.Scheme):]
	return nil
}

// Tidy undoes what pasting does to a token, an id or a code:
// spaces, invisible marks, quotes, and full-width or typographic signs.
func Tidy(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || r == '`':
			return -1
		case unicode.Is(unicode.Dash, r):
			return '-'
		}
		return r
	}, width.Fold.String(text))
}
