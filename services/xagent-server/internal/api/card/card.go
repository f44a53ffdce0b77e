// Package card serves the server itself as the connector agent.xagent, so that one xAgent can be
// registered in another. All its state is in the kit's store, which replicas share.
package card

import (
	"context"
	"embed"
	"errors"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
)

// askTimeout stops a turn whose asker has gone without canceling it.
const askTimeout = 15 * time.Minute

const (
	description     = "Ask the agent of another xAgent server."
	flowTitle       = "Log in with a token"
	flowDescription = "The other server's agent acts as the user who made the token, under that server's policy."
	tokenLabel      = "Token"
	tokenHelp       = "Make one on the other server. The scope tools is enough."
	askTitle        = "Ask another agent"
	wrongToken      = "the token is wrong, expired or revoked"
)

var chinese = map[string]string{
	description:     "向另一台 xAgent 服务器上的智能体提问。",
	flowTitle:       "使用令牌登录",
	flowDescription: "对方服务器的智能体将以令牌所属用户的身份运行，并遵守该服务器的策略。",
	tokenLabel:      "令牌",
	tokenHelp:       "请在对方服务器上创建令牌，tools 范围即可。",
	askTitle:        "询问另一个智能体",
	wrongToken:      "令牌错误、已过期或已被撤销",
}

//go:embed skill
var skill embed.FS

// New returns the connector. The caller mounts it at the protocol's routes, and shuts it down.
func New(a *app.App, version string, opts connector.Options) (*connector.Server, error) {
	info := connector.Info{CardID: "agent.xagent", Name: "xAgent", Description: description, Version: version, Provider: "xagent",
		DataClasses: []string{"messages"}, Skill: skill, Translations: map[string]map[string]string{core.Chinese: chinese}}
	return connector.NewServer(info, opts, func(rt *connector.Runtime) (connector.Service, error) { return &service{a, rt}, nil })
}

type service struct {
	app     *app.App
	runtime *connector.Runtime
}

func (s *service) Offer() connector.Offer {
	flow := protocol.AuthFlow{ID: "xagent_token", Type: protocol.FlowForm, Title: flowTitle, Description: flowDescription,
		Fields: []protocol.Field{{Name: "token", Label: tokenLabel, InputType: protocol.InputPassword, Required: true, Secret: true, HelpText: tokenHelp}}}
	ask := tool.Spec{ID: "agent_ask", Title: askTitle, Effect: protocol.EffectExec,
		Description: "Gives a question or a task to the agent of another xAgent server, which has connections of its own, and returns its answer."}
	return connector.Offer{Flows: []connector.Flow{{AuthFlow: flow, Run: s.login}}, Tools: []tool.Tool{tool.New(ask, s.ask)}}
}

type credentials struct {
	Token secret.Value `json:"token"`
}

func (s *service) login(ctx context.Context, l *connector.Login) (connector.Grant, error) {
	token := core.Trim(l.Input["token"])
	u, _, err := s.app.Authenticate(ctx, token)
	if core.KindOf(err) == core.Unauthorized {
		return connector.Grant{}, tool.Failf(wrongToken)
	}
	if err != nil {
		return connector.Grant{}, s.unavailable(err)
	}
	return connector.Grant{DisplayName: "xAgent", AccountHint: u.Username, Credentials: credentials{secret.Value(token)}}, nil
}

// userOf checks the login's token again, and ends a login whose token has ended.
func (s *service) userOf(ctx context.Context, b tool.Binding) (core.User, error) {
	var held credentials
	if err := b.Credentials(&held); err != nil {
		return core.User{}, err
	}
	u, _, err := s.app.Authenticate(ctx, held.Token.Reveal())
	if core.KindOf(err) == core.Unauthorized {
		s.app.LogFailure("agent_ask", s.runtime.Revoke(b, wrongToken))
		return u, tool.Errorf(protocol.CodeNotAuthenticated, "a login is needed, in My connections: %s", wrongToken)
	}
	if err != nil {
		return u, s.unavailable(err)
	}
	return u, nil
}

func (s *service) unavailable(err error) error {
	s.app.LogFailure("agent.xagent", err)
	return protocol.Busyf("the other server cannot check the token now; try again")
}

type question struct {
	Text string `json:"text" jsonschema:"The question or task, with all the facts that it needs."`
}

type answer struct {
	Text string `json:"text"`
	// Status is ok, or waiting_approval with the approval's id on this server.
	Status     core.CallStatus `json:"status"`
	ApprovalID core.ApprovalID `json:"approval_id,omitempty"`
}

func (s *service) ask(ctx context.Context, call *tool.Call, in question) (answer, error) {
	u, err := s.userOf(ctx, call.Binding)
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	got, err := s.app.Ask(ctx, u, call.Binding.ChannelID+"/"+call.Context.SessionID, in.Text, call.Context.Via)
	switch kind := core.KindOf(err); {
	case errors.Is(err, context.DeadlineExceeded):
		return answer{}, tool.Errorf(protocol.CodeTimeout, "the other agent was stopped after %.0f minutes", askTimeout.Minutes())
	case errors.Is(err, context.Canceled):
		return answer{}, err
	case err != nil && kind == core.Internal:
		s.app.LogFailure("agent_ask", err)
		return answer{}, tool.Failf("the other server failed; its log has the reason")
	case err != nil:
		return answer{}, tool.Failf("%v", err)
	case got.Failed:
		return answer{}, tool.Failf("the other agent could not finish: %s", strings.TrimSpace(got.Text))
	case got.ApprovalID != "":
		return answer{Status: core.CallWaiting, ApprovalID: got.ApprovalID,
			Text: "The other agent waits for a person on its own server to decide an approval, and goes on after that. Ask later for the outcome."}, nil
	}
	return answer{Status: core.CallOK, Text: got.Text}, nil
}
