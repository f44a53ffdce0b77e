package server_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

func TestTwoReplicasLoseNoMessageAndMakeOneSession(t *testing.T) {
	t.Parallel()
	database := postgresURL(t)
	first := servertest.Start(t, func(c *server.Config) { c.DatabaseURL = database })
	second := servertest.Start(t, func(c *server.Config) {
		c.DatabaseURL = database
		c.DataDir = first.Config.DataDir
	})
	const asks = 40
	var asking sync.WaitGroup
	for i := range asks {
		replica := []*servertest.Server{first, second}[i%2]
		asking.Go(func() {
			if _, err := replica.Sessions.Ask(t.Context(), first.Admin, "one", fmt.Sprint(i), nil); err != nil {
				t.Error(err)
			}
		})
		asking.Go(func() {
			posting := session.Posting{Text: "once", IdempotencyKey: "key"}
			if _, err := replica.Sessions.Post(t.Context(), first.Admin, posting); err != nil {
				t.Error(err)
			}
		})
	}
	asking.Wait()
	all, err := first.Sessions.List(t.Context(), first.Admin, core.Paging{})
	if err != nil || len(all.Items) != 2 {
		t.Fatalf("got %+v, %v; want the agent's session and the key's", all.Items, err)
	}
	for _, s := range all.Items {
		if s.Kind == core.KindAgent && s.LastSeq != 2*asks {
			t.Errorf("%d questions and their answers made %d messages", asks, s.LastSeq)
		}
	}
}
