// Package conformance checks a connector of protocol 3.0 to 4.3 from outside.
//
// It needs no login and starts none, stores no file, and calls no tool but one whose effect is
// read. All that it leaves behind is a few channels without a login. A Card that declares 4.3 is
// held to all of docs/protocol.md; an older one, only to what was published.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/usertext"
)

// Option changes a run.
type Option func(*run)

// WithSlowChecks adds the check of the hello timeout, which takes over 10 seconds.
func WithSlowChecks() Option { return func(r *run) { r.slow = true } }

// WithTimeout sets how long one check may take: 15 seconds unless set.
func WithTimeout(d time.Duration) Option { return func(r *run) { r.timeout = d } }

// check is one rule. It is skipped unless the check that it needs has passed.
type check struct {
	name, needs, rule string
	scope             scope
	run               func(*run, context.Context) error
}

type scope int

const (
	always  scope = iota
	current       // only for a Card that declares 4.3
	slow          // the same, and only on request
)

var checks = []check{
	{"card", "", "The Card is public, and valid for its version.", always, (*run).checkCard},
	{"card-tools", "card", "Input schemas compile. In 3.0 they require connector_channel_id; in 4.3 they lack it.", always, (*run).checkTools},
	{"card-plain-arguments", "card", "plain_arguments names arguments of a describable tool.",
		always, (*run).checkPlainArguments},
	{"health", "card", "/health answers ok, with the Card's id, versions and build.", always, (*run).checkHealth},
	{"key", "health", "Keyed routes answer 401 to a wrong or missing key, and the Card says whether one is needed.", always, (*run).checkKey},
	{"skill", "card", "/skill.md is absent, or its front matter has the Skill's name.", always, (*run).checkSkill},
	{"skill-folder", "card", "/skill.json is absent, or lists files inside the folder with their sizes and hashes.", current, (*run).checkSkillFolder},
	{"no-secrets", "card", "The API key is in no public document.", always, (*run).checkNoSecrets},
	{"files", "health", "An unknown file ref is 404, and an upload that names no channel is refused.", always, (*run).checkFiles},

	{"link", "card", "/ws is a WebSocket with the subprotocol " + protocol.Subprotocol + ".", always, (*run).checkLink},
	{"hello", "link", "The hello's ack has the Card's id, a connector_id, and an admitted version no higher than the Card's.", always, (*run).checkHello},
	{"hello-again", "hello", "The connector_id is the same on the next link.", always, (*run).checkHelloAgain},
	{"hello-first", "hello", "A request before the hello gets hello_required.", always, (*run).checkHelloFirst},
	{"hello-card-id", "hello", "A hello for another Card gets connector_card_id_mismatch.", always, (*run).checkHelloCardID},
	{"hello-connector-id", "hello", "A hello for another instance gets connector_id_mismatch.", always, (*run).checkHelloConnectorID},
	{"hello-profiles", "hello", "A hello without supported_profiles is refused.", always, (*run).checkHelloProfiles},
	{"hello-version", "hello", "An offer of 1.0, or of no version, gets protocol_version_unsupported; a higher one gets 4.3.", current, (*run).checkHelloVersion},
	{"hello-timeout", "hello", "A link that says no hello is closed after 10 seconds.", slow, (*run).checkHelloTimeout},
	{"ping", "hello", "A ping gets a pong.", always, (*run).checkPing},
	{"unknown-fields", "ping", "Fields that the connector does not know are ignored.", current, (*run).checkUnknownFields},
	{"malformed", "ping", "A malformed packet gets invalid_packet, and the link stays up.", current, (*run).checkMalformed},
	{"oversized", "hello", "A packet over 4 MiB closes the link with status 1009.", current, (*run).checkOversized},

	{"channel-open", "hello", "channel.open gives a new channel, and a valid Descriptor that shows no login.", always, (*run).checkOpen},
	{"channel-restore", "channel-open", "Opening a known channel keeps its id; in 4.3, on a second link too.", always, (*run).checkRestore},
	{"channel-unknown", "channel-open", "Opening an unknown channel gives a new id.", always, (*run).checkUnknownChannel},
	{"channel-required", "channel-open", "A request that needs a channel and names none is refused.", always, (*run).checkChannelRequired},
	{"channel-not-open", "channel-open", "A request on a channel that is not open gets channel_not_open.", always, (*run).checkNotOpen},
	{"channel-close", "channel-open", "channel.close answers ok, and stops routing.", always, (*run).checkClose},
	{"descriptor", "channel-open", "connection.descriptor.get gives the channel's Descriptor.", always, (*run).checkDescriptor},
	{"descriptor-check", "descriptor", "connection.descriptor.get with check gives the Descriptor too.",
		current, (*run).checkDescriptorCheck},
	{"descriptor-recipient", "channel-open", "A channel without a login has no recipient_id.",
		always, (*run).checkRecipient},
	{"channel-suspend", "channel-open", "channel.close with suspend succeeds, and the channel opens again.",
		current, (*run).checkSuspend},
	{"describe", "channel-open", "A describable tool answers tool.describe, and any hidden arguments are an object.",
		always, (*run).checkDescribe},
	{"listing", "channel-open", "A listing's result has the array that it names, with a resource_key in each item.",
		always, (*run).checkListing},
	{"unknown-packet", "channel-open", "A packet of an unknown type gets unsupported_packet.", always, (*run).checkUnknownPacket},
	{"unknown-flow", "channel-open", "auth.start fails for a flow that the Card lacks.", always, (*run).checkUnknownFlow},
	{"unknown-login", "channel-open", "For an unknown login, auth.status gets auth_session_not_found and auth.cancel gets not_found.", always, (*run).checkUnknownLogin},
	{"unknown-tool", "channel-open", "tool.invoke fails for a tool that the Card lacks.", always, (*run).checkUnknownTool},
	{"login-required", "channel-open", "A tool does not run on a channel without a login.", always, (*run).checkLoginRequired},
}

// run is what the checks have learned so far.
type run struct {
	client  *client.Client
	http    *http.Client
	key     secret.Value
	slow    bool
	timeout time.Duration
	checks  []check

	card        *protocol.Card
	offer       string // the version that the connector took
	connectorID string
	channelID   string // used again, so as to leave few channels behind
	links       []*link
}

// skip is the error of a check that does not apply.
type skip string

func (s skip) Error() string { return string(s) }

// Run checks the connector at baseURL. The key may be empty. It returns an error only for
// a malformed URL or key, or when ctx ends; a connector that is down fails the first check.
func Run(ctx context.Context, baseURL string, key secret.Value, options ...Option) (Report, error) {
	c, err := client.New(baseURL, key)
	if err != nil {
		return Report{}, err
	}
	r := &run{client: c, key: secret.Value(usertext.Trim(key.Reveal())), timeout: 15 * time.Second, checks: checks}
	r.http = &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer r.http.CloseIdleConnections()
	for _, o := range options {
		o(r)
	}
	var report Report
	passed := map[string]bool{"": true}
	for _, c := range r.checks {
		err := r.one(ctx, c, passed[c.needs])
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		result := Result{Name: c.name, Rule: c.rule, Status: Pass}
		if err != nil {
			result.Status, result.Detail = Fail, r.printable(err.Error())
			if _, ok := errors.AsType[skip](err); ok {
				result.Status = Skip
			}
		}
		passed[c.name] = err == nil
		report.Results = append(report.Results, result)
	}
	if r.card != nil {
		report.Connector = r.printable(fmt.Sprintf("%s %s, protocol %s", r.card.ID, r.card.Connector.Version, r.card.ProtocolVersion))
	}
	return report, nil
}

func (r *run) one(ctx context.Context, c check, ready bool) error {
	timeout := r.timeout
	switch {
	case !ready:
		return skip("it needs the check " + c.needs + " to pass")
	case c.scope != always && !r.current():
		return skip("it applies to 4.3 only")
	case c.scope == slow && !r.slow:
		return skip("it is slow, and was not asked for")
	case c.scope == slow:
		timeout += protocol.HelloTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer r.hangUp()
	return c.run(r, ctx)
}

func (r *run) current() bool { return r.card.ProtocolVersion == protocol.Version }

// printable keeps the key, and a terminal's control codes, out of text that a connector had a part in.
func (r *run) printable(text string) string {
	if len(r.key) >= minKeyLength {
		text = strings.ReplaceAll(text, r.key.Reveal(), r.key.String())
	}
	return fmt.Sprintf("%.600s", strings.Join(strings.FieldsFunc(text, unicode.IsControl), "; "))
}
