package server_test

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/account"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

func TestAMessageThatWasUnderWayWhenItsUserWasDisabledStartsNoTurn(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	// Ann is as a request has authenticated her, before she is disabled.
	ann, _ := s.AddUser("ann", core.RoleUser)
	_, err := s.Accounts.UpdateUser(t.Context(), s.Admin, ann.ID, account.UserChange{Disabled: new(true)})
	if err != nil {
		t.Fatal(err)
	}

	_, err = s.Sessions.Post(t.Context(), ann, session.Posting{Text: "hello"})
	if !core.HasCode(err, "token.invalid") {
		t.Errorf("a posting gave %v", err)
	}
	_, err = s.Sessions.Ask(t.Context(), ann, "topic", "hello", nil)
	if !core.HasCode(err, "token.invalid") {
		t.Errorf("an agent's question gave %v", err)
	}
	sessions, err := s.Sessions.List(t.Context(), ann, core.Paging{})
	if err != nil || len(sessions.Items) != 0 {
		t.Errorf("she has %d sessions, and listing them gave %v", len(sessions.Items), err)
	}
}
