package console

import (
	"cmp"
	"errors"
	"regexp"
	"sync"

	"github.com/xagent-fleet/xagent/pkg/phrase"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// The server, its client and the kit say these about connectors and logins. They reach the console as finished
// English text, so they are marked for translation here.
var _ = []string{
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
	msg("the check got no answer in time, so it is not known whether the login works"),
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
	msg("%s (%s) is required"),
	msg("%s (%s) is longer than %s bytes"),
}

// minFormatText keeps a format that is mostly verbs, such as "Connect %s", from matching what a target said.
const minFormatText = 15

var (
	formatVerb = regexp.MustCompile(`%[^a-z]*[a-z]`)
	// lastCause is the end of a format that passes on another reason, which is translated as a piece of its own.
	lastCause = regexp.MustCompile(`(: |：)%[sv]$`)
)

// chineseReasons has those of the console's texts that a reason or an error may be made of.
var chineseReasons = sync.OnceValue(func() map[string]string {
	reasons := map[string]string{}
	for format, translation := range chinese {
		if lastCause.MatchString(format) && lastCause.MatchString(translation) {
			format = lastCause.ReplaceAllString(format, "")
			translation = cmp.Or(chinese[format], lastCause.ReplaceAllString(translation, ""))
		}
		fixed := formatVerb.ReplaceAllString(format, "")
		if fixed == format || len(fixed) >= minFormatText {
			reasons[format] = translation
		}
	}
	return reasons
})

// reason translates the error of a call, or what a connector, or the server about it, gave as a reason.
// The card may be nil. What a target said stays in its own language.
func (v *visit) reason(card *protocol.Card, text string) string {
	if v.language != core.Chinese {
		return v.fromCard(card, text)
	}
	var own map[string]string
	if card != nil {
		own = card.Translations[v.language]
	}
	return phrase.Translate(own, chineseReasons(), text)
}

// fromConnector translates a text that either a connector or the server wrote.
func (v *visit) fromConnector(id core.ConnectorID, text string) string {
	return v.reason(v.app.Card(id), text)
}

// connectorProblem translates an error that only passes on a reason.
func (v *visit) connectorProblem(id core.ConnectorID, err error) error {
	e, ok := errors.AsType[*core.Error](err)
	if !ok || (e.Format != "%s" && e.Format != "%v") {
		return err
	}
	return core.Errorf(e.Kind, "%s", v.fromConnector(id, e.Error()))
}
