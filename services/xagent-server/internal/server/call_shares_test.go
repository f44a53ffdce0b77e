package server_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

// sluggish is a connector with a read and a write. A call with "slow" lasts until release is closed.
type sluggish struct {
	running atomic.Int32
	release chan struct{}
}

type sluggishArgs struct {
	Slow bool `json:"slow,omitempty"`
}

func (s *sluggish) run(ctx context.Context, _ *tool.Call, in sluggishArgs) (struct{}, error) {
	if !in.Slow {
		return struct{}{}, nil
	}
	s.running.Add(1)
	select {
	case <-s.release:
		return struct{}{}, nil
	case <-ctx.Done():
		return struct{}{}, ctx.Err()
	}
}

func (s *sluggish) Offer() connector.Offer {
	flow := connector.Flow{
		AuthFlow: protocol.AuthFlow{ID: "open", Type: protocol.FlowNone},
		Run:      func(context.Context, *connector.Login) (connector.Grant, error) { return connector.Grant{}, nil },
	}
	return connector.Offer{
		Flows: []connector.Flow{flow},
		Tools: []tool.Tool{
			tool.New(tool.Spec{ID: "sluggish_read", Effect: protocol.EffectRead}, s.run),
			tool.New(tool.Spec{ID: "sluggish_write", Effect: protocol.EffectWrite}, s.run),
		},
	}
}

// sharedServer is a server whose two users are logged in to a sluggish connector.
type sharedServer struct {
	*servertest.Server
	*sluggish
	t              *testing.T
	flooder, other core.User
}

func startSharedServer(t *testing.T) *sharedServer {
	t.Parallel()
	const id = "resource.sluggish"
	s := &sharedServer{t: t, sluggish: &sluggish{release: make(chan struct{})}}
	backend := connectortest.Start(t, connector.Definition[struct{}]{
		Info:       connector.Info{CardID: id, Name: "Sluggish", Version: "1.0.0"},
		Command:    "sluggish",
		ConfigRoot: "sluggish",
		New:        func(*connector.Runtime, struct{}) (connector.Service, error) { return s.sluggish, nil },
	}, "sluggish:\n")
	s.Server = servertest.Start(t)
	s.AddConnector(backend.URL, connectortest.APIKey)
	s.flooder = s.Admin
	s.other, _ = s.AddUser("other", core.RoleUser)
	for _, u := range []core.User{s.flooder, s.other} {
		if _, err := s.Connections.Connect(t.Context(), u, id, "", nil); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *sharedServer) call(ctx context.Context, u core.User, toolID, arguments string) (core.Call, error) {
	return s.Calls.Run(ctx, u, call.Direct{ToolID: toolID, Arguments: []byte(arguments), Source: core.SourceREST})
}

func (s *sharedServer) approvedWrite(u core.User, arguments string) core.CallID {
	s.t.Helper()
	c, err := s.call(s.t.Context(), u, "sluggish_write", arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	if _, err := s.Approvals.Decide(s.t.Context(), u, c.ApprovalID, core.Decision{Approve: true}); err != nil {
		s.t.Fatal(err)
	}
	return c.ID
}

// expectOtherIsServed has the other user read and write.
func (s *sharedServer) expectOtherIsServed() {
	s.t.Helper()
	read, err := s.call(s.t.Context(), s.other, "sluggish_read", "{}")
	if err != nil || read.Status != core.CallOK {
		s.t.Errorf("the other user's read is %s %s: %v", read.Status, read.ErrorMessage, err)
	}
	written, err := s.Calls.Await(s.t.Context(), s.other, s.approvedWrite(s.other, "{}"), call.MaxWait, nil)
	if err != nil || written.Status != core.CallOK {
		s.t.Errorf("the other user's write is %s %s: %v", written.Status, written.ErrorMessage, err)
	}
}

func TestOnlyTheUserWhoFloodsWithSlowCallsGetsBusy(t *testing.T) {
	s := startSharedServer(t)
	var flood sync.WaitGroup
	defer flood.Wait()
	ctx, endFlood := context.WithCancel(t.Context())
	defer endFlood()

	const calls = 4400
	answers := make(chan core.Call, calls)
	for range calls {
		flood.Go(func() {
			c, _ := s.call(ctx, s.flooder, "sluggish_read", `{"slow":true}`) // most end with the flood's context
			answers <- c
		})
	}
	if first := <-answers; first.ErrorCode != protocol.CodeBusy {
		t.Fatalf("the flood's first answer is %s %s: %s", first.Status, first.ErrorCode, first.ErrorMessage)
	}
	s.expectOtherIsServed()
}

func TestApprovedSlowCallsHoldNoWorkerThatOthersNeed(t *testing.T) {
	s := startSharedServer(t)
	defer close(s.release)
	const jobWorkers = 64
	for range jobWorkers + 8 {
		s.approvedWrite(s.flooder, `{"slow":true}`)
	}
	connectortest.Eventually(t, "the slow calls", func() bool { return s.running.Load() >= jobWorkers })
	s.expectOtherIsServed()
}
