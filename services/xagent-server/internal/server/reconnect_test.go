package server_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"go.uber.org/zap"
)

// pager is a chat connector. A login names the person whom it reaches, and all logins show the same name.
type pager struct {
	rt *connector.Runtime

	mu sync.Mutex
	// refusal answers every reply, unless it is nil.
	refusal *protocol.Error
	// reached has the person of each reply that went out.
	reached []string
	refused int
	// lastRef is the last file that a reply had. A reply with goneRef is refused for good.
	lastRef, goneRef string
}

const pagerID = "im.pager"

func (p *pager) Offer() connector.Offer {
	flow := protocol.AuthFlow{ID: "form", Type: protocol.FlowForm,
		Fields: []protocol.Field{{Name: "person", Label: "Person", InputType: protocol.InputText}}}
	run := func(_ context.Context, l *connector.Login) (connector.Grant, error) {
		return connector.Grant{Credentials: l.Input["person"]}, nil
	}
	return connector.Offer{Flows: []connector.Flow{{AuthFlow: flow, Run: run}}}
}

func (p *pager) Recipient(b tool.Binding) (person string) {
	_ = b.Credentials(&person) // the flow above stored it
	return person
}

func (p *pager) Deliver(_ context.Context, b tool.Binding, _ string, m protocol.ChatMessage) protocol.ChatAck {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range m.Files {
		p.lastRef = f.Ref
		if f.Ref == p.goneRef {
			return protocol.Reject(m.ID, protocol.Errorf(protocol.CodeInvalidArguments, "the file is gone"))
		}
	}
	if p.refusal != nil {
		p.refused++
		return protocol.Reject(m.ID, p.refusal)
	}
	p.reached = append(p.reached, p.Recipient(b))
	return protocol.ChatAck{Status: protocol.ChatAccepted}
}

func (*pager) Delta(tool.Binding, string, protocol.ChatDelta) error { return nil }
func (*pager) Activity(tool.Binding, string, protocol.ChatActivity) {}

func (p *pager) refuse(refusal *protocol.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusal = refusal
}

var (
	windowShut = &protocol.Error{Code: protocol.CodeContextExpired, Message: "write first", Retryable: true}
	throttled  = protocol.Busyf("throttled")
)

type chatRig struct {
	*servertest.Server
	*pager
	t          *testing.T
	backend    *connectortest.Connector
	connection core.ConnectionID
}

// newChatRig returns a server whose admin's login reaches ann.
func newChatRig(t *testing.T, tweaks ...func(*server.Config)) *chatRig {
	r := &chatRig{t: t, pager: &pager{}}
	r.backend = connectortest.Start(t, connector.Definition[struct{}]{
		Info: connector.Info{CardID: pagerID, Name: "Pager", Version: "1.0.0"}, Command: "pager", ConfigRoot: "pager",
		New: func(rt *connector.Runtime, _ struct{}) (connector.Service, error) {
			r.rt = rt
			return r.pager, nil
		}}, "pager:\n")
	r.Server = servertest.Start(t, tweaks...)
	r.AddConnector(r.backend.URL, connectortest.APIKey)
	r.logIn("ann")
	return r
}

func (r *chatRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *chatRig) logIn(person string) {
	r.t.Helper()
	login, err := r.Connections.Connect(r.t.Context(), r.Admin, pagerID, "", map[string]string{"person": person})
	r.must(err)
	r.connection = login.ConnectionID
}

func (r *chatRig) disconnect() {
	r.t.Helper()
	r.must(r.Connections.Disconnect(r.t.Context(), r.Admin, r.connection, ""))
}

// write sends a message from the chat, and returns the status of its ack.
func (r *chatRig) write(id, text string) string {
	r.t.Helper()
	bindings, err := r.rt.Bindings("")
	r.must(err)
	ack, err := r.rt.SendChat(r.t.Context(), bindings[0].ChannelID, "", protocol.ChatMessage{ID: id, Text: text})
	r.must(err)
	return ack.Status
}

func (r *chatRig) sessions() []core.Session {
	r.t.Helper()
	page, err := r.Sessions.List(r.t.Context(), r.Admin, core.Paging{})
	r.must(err)
	return page.Items
}

// awaitFirstReply waits until the answer to the session's first message has been tried, and is in a state.
func (r *chatRig) awaitFirstReply(sessionID core.SessionID, state core.Delivery) (reply core.Message) {
	r.t.Helper()
	connectortest.Eventually(r.t, "a reply that is "+string(state), func() bool {
		page, err := r.Sessions.Messages(r.t.Context(), r.Admin, sessionID, core.Paging{})
		if err != nil || len(page.Items) < 2 {
			return false
		}
		reply = page.Items[1]
		return reply.Delivery == state && (state == core.DeliveryDelivered || reply.DeliveryReason != "")
	})
	return reply
}

// strand leaves the reply to a first message held or pending, and returns its session.
func (r *chatRig) strand(refusal *protocol.Error) core.SessionID {
	r.t.Helper()
	r.refuse(refusal)
	r.write("first", "/status")
	session := r.sessions()[0].ID
	if refusal == windowShut {
		r.awaitFirstReply(session, core.DeliveryHeld)
	} else {
		r.awaitFirstReply(session, core.DeliveryPending)
	}
	return session
}

func (r *chatRig) awaitReached(people ...string) {
	r.t.Helper()
	connectortest.Eventually(r.t, "replies to "+strings.Join(people, ", "), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Equal(r.reached, people)
	})
}

func postgresURL(t *testing.T) secret.Value {
	pg, err := postgres.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pg.Stop)
	return secret.Value(pg.URL(pg.NewDatabase(t)))
}

func TestAReconnectedChatGoesOnInItsSession(t *testing.T) {
	removeAndAdd := func(r *chatRig) {
		_, err := r.Connectors.Remove(r.t.Context(), r.Admin, pagerID)
		r.must(err)
		r.AddConnector(r.backend.URL, connectortest.APIKey)
	}
	for name, c := range map[string]struct {
		refusal  *protocol.Error
		end      func(*chatRig)
		postgres bool
	}{
		"held":               {refusal: windowShut, end: (*chatRig).disconnect},
		"pending":            {refusal: throttled, end: (*chatRig).disconnect},
		"connector removed":  {refusal: windowShut, end: removeAndAdd},
		"held on PostgreSQL": {refusal: windowShut, end: (*chatRig).disconnect, postgres: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newChatRig(t, func(config *server.Config) {
				if c.postgres {
					config.DatabaseURL = postgresURL(t)
				}
			})
			session := r.strand(c.refusal)
			c.end(r)
			reply := r.awaitFirstReply(session, core.DeliveryFailed)
			if err := r.Sessions.Resend(t.Context(), r.Admin, session, reply.Seq); core.KindOf(err) != core.Conflict {
				t.Fatalf("sending again without a connection gave %v", err)
			}

			r.refuse(nil)
			r.logIn("ann")
			r.must(r.Sessions.Resend(t.Context(), r.Admin, session, reply.Seq))
			r.awaitFirstReply(session, core.DeliveryDelivered)
			if status := r.write("first", "/status"); status != protocol.ChatDuplicate {
				t.Errorf("a message from before the disconnection was %s again", status)
			}
			r.write("second", "/status")
			r.awaitReached("ann", "ann")
			if all := r.sessions(); len(all) != 1 {
				t.Errorf("the chat has %d sessions", len(all))
			}
		})
	}
}

func TestRepliesDoNotReachAnotherPerson(t *testing.T) {
	for _, disconnects := range []bool{true, false} {
		t.Run(fmt.Sprint("disconnects ", disconnects), func(t *testing.T) {
			t.Parallel()
			r := newChatRig(t)
			anns := r.strand(windowShut)
			if disconnects {
				r.disconnect()
			}
			r.logIn("bo")
			r.refuse(nil)
			if status := r.write("first", "/help"); status != protocol.ChatAccepted {
				t.Fatalf("bo's message, which has the id of ann's, was %s", status)
			}
			r.awaitReached("bo")
			reply := r.awaitFirstReply(anns, core.DeliveryFailed)
			if err := r.Sessions.Resend(t.Context(), r.Admin, anns, reply.Seq); core.KindOf(err) != core.Conflict {
				t.Fatalf("sending ann's reply to bo gave %v", err)
			}

			r.logIn("ann")
			r.must(r.Sessions.Resend(t.Context(), r.Admin, anns, reply.Seq))
			r.awaitReached("bo", "ann")
			if all := r.sessions(); len(all) != 2 {
				t.Errorf("two people have %d sessions", len(all))
			}
		})
	}
}

// A first message that overtakes its login's Descriptor leaves a person with a parked session and a live one.
func TestASecondSessionOfOnePersonDoesNotPassToAnother(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	r.write("early", "/status")
	r.awaitFirstReply(r.sessions()[0].ID, core.DeliveryDelivered)
	r.disconnect()
	r.editStore("UPDATE sessions SET connection_id = 'hidden' || connection_id")
	r.logIn("ann")
	anns := r.strand(windowShut)
	r.editStore("UPDATE sessions SET connection_id = replace(connection_id, 'hidden', '')")

	r.logIn("bo")
	r.refuse(nil)
	r.write("later", "/help")
	if all := r.sessions(); len(all) != 3 {
		t.Fatalf("bo's message went into a session of ann's: there are %d", len(all))
	}
	r.awaitFirstReply(anns, core.DeliveryFailed)
	r.awaitReached("ann", "bo")
}

func TestALoginWithoutADescriptorDoesNotForgetWhomTheLastOneReached(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	anns := r.strand(windowShut)
	r.Stop()
	store, err := server.OpenStore(t.Context(), r.Config, zap.NewNop())
	r.must(err)
	r.must(store.Write(t.Context(), storage.OnUser(r.Admin.ID), func(ctx context.Context, tx *storage.Tx) error {
		c, err := tx.Connection(ctx, r.Admin.ID, r.connection)
		if err != nil {
			return err
		}
		return fleet.SaveLogin(ctx, tx, c, nil)
	}))
	store.Close()
	bindings, err := r.rt.Bindings("")
	r.must(err)
	r.must(r.rt.Revoke(bindings[0], "gone")) // so that the next link does not name ann again
	r.Restart()
	r.logIn("bo")
	r.awaitFirstReply(anns, core.DeliveryFailed)
}

// editStore runs a statement on the store of a stopped server, and returns the first receipt's fingerprint before it.
func (r *chatRig) editStore(statement string, args ...any) (fingerprint string) {
	r.t.Helper()
	r.Stop()
	defer r.Restart()
	db, err := sql.Open("sqlite", filepath.Join(string(r.Config.DataDir), "xagent.db"))
	r.must(err)
	defer db.Close()
	r.must(db.QueryRowContext(r.t.Context(), "SELECT fingerprint FROM receipts").Scan(&fingerprint))
	_, err = db.ExecContext(r.t.Context(), statement, args...)
	r.must(err)
	return fingerprint
}

func TestAReceiptIsKeyedAndAnUnkeyedOneStillCounts(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	r.write("first", "/status")
	unkeyed := fmt.Sprintf("%x", sha256.Sum256([]byte("/status")))
	if stored := r.editStore("UPDATE receipts SET fingerprint = ?", unkeyed+"/0/"); strings.Contains(stored, unkeyed) {
		t.Error("the receipt holds an unkeyed hash of the message")
	}
	if status := r.write("first", "/status"); status != protocol.ChatDuplicate {
		t.Errorf("the same message was %s", status)
	}
	if status := r.write("first", "/help"); status == protocol.ChatDuplicate {
		t.Error("another text under the same id counted as a duplicate")
	}
}

func TestAStoredReplyWithoutAConnectionFails(t *testing.T) {
	t.Parallel()
	r := newChatRig(t)
	session := r.strand(windowShut)
	r.editStore("DELETE FROM connections")
	r.awaitFirstReply(session, core.DeliveryFailed)
}
