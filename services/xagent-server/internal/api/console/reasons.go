package console

import (
	"errors"
	"regexp"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/phrase"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// maxReasonPieces bounds how finely a reason is split for translation.
const maxReasonPieces = 12

// knownReasons are what the server, its client and the kit say about connectors and logins. They reach the
// console as finished English text, so each %s here stands for any text.
var knownReasons = compileReasons(
	msg("an admin has disabled the connector"),
	msg("the connector refuses the server's API key; an admin must enter the right key under Connectors"),
	msg("the connector refused the API key"),
	msg("the connector is offline"),
	msg("the connector is offline, so the call did not run"),
	msg("the call did not run"),
	msg("the connector is not answering"),
	msg("the connector refused it"),
	msg("the connector no longer has this login; log in again in My connections"),
	msg("the chat was disconnected"),
	msg("the connection was removed"),
	msg("given up after 24 hours"),
	msg("no link"),
	msg("the link ended"),
	msg("the link is down"),
	msg("the link was lost before the answer came"),
	msg("a channel could not be opened"),
	msg("a disabled user's work could not be ended"),
	msg("the last good Card and Skill stay, because"),
	msg("no Card was found at that address"),
	msg("the address now serves the connector %s"),
	msg("the Card is not the JSON object expected"),
	msg("the Card is malformed"),
	msg("the connector speaks protocol %s; this host speaks %s and admits %s"),
	msg("the connector cannot be reached"),
	msg("the connector answered HTTP %s"),
	msg("the connector redirected away from its own origin"),
	msg("the connector refused the hello"),
	msg("the connector is stopping"),
	msg("the connector's status is %s"),
	msg("the answer of /health is malformed"),
	msg("the API key has changed"),
	msg("the API key holds a line break or another control character"),
	msg("the URL must start with http:// or https:// and name a host"),
	msg("the URL must not hold a user name or a password"),
	msg("the URL must not have a query or a fragment"),

	msg("connection refused"),
	msg("connection reset by peer"),
	msg("no route to host"),
	msg("network is unreachable"),
	msg("timed out"),
	msg("the connection was closed"),
	msg("the other side stopped answering"),
	msg("the other side stopped reading"),
	msg("the other side does not speak TLS"),
	msg("the address is not valid"),
	msg("the host name was not found"),
	msg("the host name could not be resolved"),
	msg("the TLS certificate is for another host name"),
	msg("the TLS certificate is signed by an unknown authority"),
	msg("the TLS certificate is not valid"),

	msg("a login is needed, in My connections"),
	msg("the login was canceled"),
	msg("the login has expired; start it again"),
	msg("this login is unknown or over; start it again"),
	msg("the login failed inside the connector; its log has the reason"),
	msg("the login was erased after a long time without a host"),
	msg("too many failed logins; wait a minute and try again"),
	msg("too many logins are running; try again in a moment"),
	msg("this resource is no longer configured"),
	msg("the resource %s is no longer configured"),
	msg("choose a resource (resource_key)"),
	msg("there is no resource %s"),
	msg("there is no login to a resource %s; the bound ones are"),
	msg("%s (%s) is required"),
	msg("%s (%s) is longer than %s bytes"),
)

type knownReason struct {
	format  string
	pattern *regexp.Regexp
}

func compileReasons(formats ...string) []knownReason {
	var reasons []knownReason
	for _, format := range formats {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(format), "%s", `([^:;]+)`)
		reasons = append(reasons, knownReason{format, regexp.MustCompile("^" + pattern + "$")})
	}
	return reasons
}

var reasonSeparator = regexp.MustCompile(`[:;] `)

// reason translates what a connector, or the server about it, gave as a reason. One that was put together,
// such as "no link: timed out", is translated piece by piece, and a piece that is not known stays as it is.
func (v *visit) reason(card *protocol.Card, text string) string {
	if v.language == core.English {
		return text
	}
	// Each piece runs from the end of one separator to the start of the next.
	separators := append(reasonSeparator.FindAllStringIndex(text, maxReasonPieces-1), []int{len(text), len(text)})
	var out strings.Builder
	for start, first := 0, 0; first < len(separators); {
		last := len(separators) - 1
		translated, known := "", false
		for ; last >= first; last-- {
			translated, known = v.wholeReason(card, text, text[start:separators[last][0]])
			if known {
				break
			}
		}
		last = max(last, first)
		separator := text[separators[last][0]:separators[last][1]]
		if known {
			separator = wideSeparators.Replace(separator)
		}
		out.WriteString(translated + separator)
		start, first = separators[last][1], last+1
	}
	return out.String()
}

var wideSeparators = strings.NewReplacer(": ", "：", "; ", "；")

// wholeReason translates a part of a text, or returns it as it is.
func (v *visit) wholeReason(card *protocol.Card, text, part string) (translated string, known bool) {
	if part != text && !strings.Contains(part, " ") {
		return part, false // a lone word may be the name of a column, and also the label of a field
	}
	if translated := v.fromCard(card, part); translated != part {
		return translated, true
	}
	for _, r := range knownReasons {
		match := r.pattern.FindStringSubmatch(part)
		if match == nil {
			continue
		}
		var args []any
		for _, arg := range match[1:] {
			args = append(args, v.fromCard(card, arg))
		}
		return v.t(r.format, args...), true
	}
	if card == nil {
		return part, false
	}
	return phrase.Lookup(card.Translations[v.language], part)
}

// fromConnector translates a text that either a connector or the server wrote.
func (v *visit) fromConnector(id, text string) string {
	return v.t(v.reason(v.app.Card(id), text))
}

// connectorProblem translates an error that only passes on a reason.
func (v *visit) connectorProblem(id string, err error) error {
	e, ok := errors.AsType[*core.Error](err)
	if !ok || (e.Format != "%s" && e.Format != "%v") {
		return err
	}
	return core.Errorf(e.Kind, "%s", v.fromConnector(id, e.Error()))
}
