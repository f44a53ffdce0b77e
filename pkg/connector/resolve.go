package connector

import (
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// resolve finds the working login for a resource, or the only login if none is named.
func (s *Server) resolve(channelID, resource string) (tool.Binding, error) {
	bindings, err := s.loggedIn(channelID)
	if err != nil {
		return tool.Binding{}, err
	}
	b, err := pickBinding(bindings, resource)
	if err != nil {
		return b, err
	}
	if !s.configured(b) {
		return b, failed(protocol.CodeResourceNotFound, "auth.named_resource_removed", b.Resource)
	}
	if status := s.status(b); status.State.NeedsLogin() {
		return b, loginNeeded(status.Reason)
	}
	return b, nil
}

// loggedIn returns a channel's logins, and fails if it has none.
func (s *Server) loggedIn(channelID string) ([]tool.Binding, error) {
	ch, err := s.channel(channelID)
	if err != nil {
		return nil, err
	}
	if len(ch.Bindings) == 0 {
		return nil, loginNeeded(summarize(nil, ch.Revoked).Reason)
	}
	return ch.Bindings, nil
}

func pickBinding(bindings []tool.Binding, resource string) (tool.Binding, error) {
	if resource == "" && len(bindings) == 1 {
		return bindings[0], nil
	}
	var keys []string
	for _, b := range bindings {
		if b.Resource == resource {
			return b, nil
		}
		keys = append(keys, b.Resource)
	}
	bound := strings.Join(keys, ", ")
	if resource == "" {
		return tool.Binding{}, failed(protocol.CodeInvalidArguments, "invoke.name_resource", bound)
	}
	return tool.Binding{}, failed(protocol.CodeResourceNotFound, "invoke.resource_not_bound", resource, bound)
}

func loginNeeded(reason string) error {
	needed := failed(protocol.CodeNotAuthenticated, "auth.needed")
	if reason != "" {
		needed.Message += ": " + reason
	}
	return needed
}
