package server_test

import (
	"database/sql"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
)

// A replica learns of a removal a moment late.
// Here the first step is taken behind the server's back to the same effect.
func TestNothingIsStoredForAConnectorOnItsWayOut(t *testing.T) {
	r := newRig(t, nil)
	bob, _ := r.AddUser("bob", core.RoleUser)
	db, err := sql.Open("sqlite", filepath.Join(string(r.Config.DataDir), "xagent.db")+"?_pragma=busy_timeout(30000)")
	r.must(err)
	defer db.Close()
	_, err = db.Exec("UPDATE connectors SET disabled = TRUE")
	r.must(err)

	wantCall(t, r.call("tally_add", "{}", ""), core.CallError, core.CodeConnectorOffline)
	_, err = r.Connections.Connect(t.Context(), bob, tallyID, "", map[string]string{"resource_key": "left"})
	if !core.IsNotFound(err) {
		t.Fatalf("a login gave %v", err)
	}
}

func TestARemovalUnderLoadLeavesNothingBehind(t *testing.T) {
	r := newRig(t, nil, func(c *server.Config) { c.DatabaseURL = postgresURL(t) })
	users := []core.User{r.Admin}
	for _, name := range []string{"ann", "bob", "cy"} {
		u, _ := r.AddUser(name, core.RoleUser)
		users = append(users, u)
	}
	var asked atomic.Int32
	var working sync.WaitGroup
	for _, u := range users {
		working.Go(func() { r.connectAndAskUntilRemoved(u, &asked) })
	}
	connectortest.Eventually(t, "some approvals", func() bool { return asked.Load() >= 20 })
	unerased, err := r.Connectors.Remove(t.Context(), r.Admin, tallyID)
	working.Wait()
	if err != nil || unerased != 0 {
		t.Fatalf("%d logins stay, %v", unerased, err)
	}
	for _, u := range users {
		if pending, err := r.Approvals.Count(t.Context(), u); err != nil || pending != 0 {
			t.Errorf("%s has %d approvals, %v", u.Username, pending, err)
		}
	}
}

// connectAndAskUntilRemoved logs in, makes a call that asks, and logs out, over and over.
func (r *rig) connectAndAskUntilRemoved(u core.User, asked *atomic.Int32) {
	ctx := r.t.Context()
	for len(r.Connections.Catalog()) > 0 && ctx.Err() == nil {
		login, err := r.Connections.Connect(ctx, u, tallyID, "", map[string]string{"resource_key": "left"})
		if err != nil {
			continue
		}
		c, _ := r.Calls.Run(ctx, u, call.Direct{ToolID: "tally_add", Source: core.SourceREST})
		if c.Status == core.CallWaiting {
			asked.Add(1)
		}
		_ = r.Connections.Disconnect(ctx, u, login.ConnectionID, "") // the removal may have come first
	}
}

func TestAGrantDoesNotPassToTheNextConnectorWithItsID(t *testing.T) {
	r := newRig(t, calling("tally_add", "{}"))
	r.post("add")
	forSession := core.Decision{Approve: true, ForSession: true}
	_, err := r.Approvals.Decide(t.Context(), r.Admin, r.await(core.StateWaiting).ApprovalID, forSession)
	r.must(err)
	r.await(core.StateIdle)

	_, err = r.Connectors.Remove(t.Context(), r.Admin, tallyID)
	r.must(err)
	r.AddConnector(r.start(t, connector.Info{CardID: tallyID, Version: "1"}).URL, connectortest.APIKey)
	r.bind("left")
	r.post("add again")
	r.await(core.StateWaiting)
	if runs := r.count.Load(); runs != 1 {
		t.Fatalf("the tool ran %d times", runs)
	}
}
