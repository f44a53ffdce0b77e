package connector_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// replicatedHost is a host whose replicas share one store.
type replicatedHost struct {
	t         *testing.T
	gadget    *gadget
	connector *connectortest.Connector
	channels  []string

	mu sync.Mutex
	// stored has the ids of each conversation's messages, each once, in the order of their arrival.
	stored map[string][]string
}

// replica names itself in its acks.
type replica struct {
	link *client.Link
	// busy turns every message down for now.
	busy atomic.Bool
	// gate holds every message while it is locked.
	gate     sync.RWMutex
	received atomic.Int32
}

func startReplicatedHost(t *testing.T, users int) *replicatedHost {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	h := &replicatedHost{t: t, gadget: g, connector: c, stored: map[string][]string{}}
	for range users {
		h.channels = append(h.channels, c.Open().ID)
	}
	return h
}

func (h *replicatedHost) addReplica(name string) *replica {
	r := &replica{}
	onChat := func(_ context.Context, _, conversation string, m protocol.ChatMessage) protocol.ChatAck {
		r.received.Add(1)
		r.gate.RLock()
		defer r.gate.RUnlock()
		if r.busy.Load() {
			return protocol.Reject(m.ID, protocol.Busyf("%s", name))
		}
		return protocol.ChatAck{Status: h.store(conversation, m.ID), Message: name}
	}
	r.link = h.connector.Reopen(h.channels[0], client.Host{OnChat: onChat}).Link
	for _, id := range h.channels[1:] {
		_, _, err := r.link.OpenChannel(h.t.Context(), id)
		must(h.t, err)
	}
	return r
}

func (h *replicatedHost) store(conversation, id string) (status string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.stored[conversation], id) {
		return protocol.ChatDuplicate
	}
	h.stored[conversation] = append(h.stored[conversation], id)
	return protocol.ChatAccepted
}

func (h *replicatedHost) send(conversation int, id string) (protocol.ChatAck, error) {
	channel := h.channels[conversation%len(h.channels)]
	message := protocol.ChatMessage{ID: id, Text: "hi"}
	return h.gadget.rt.SendChat(h.t.Context(), channel, fmt.Sprint(conversation), message)
}

// round sends one message in each of n conversations, and returns the first letter of each one's replica.
func (h *replicatedHost) round(n int) (takers []byte) {
	h.t.Helper()
	for conversation := range n {
		ack, err := h.send(conversation, protocol.NewID("msg"))
		must(h.t, err)
		takers = append(takers, ack.Message[0])
	}
	return takers
}

func shares(takers []byte) string {
	counts := map[string]int{}
	for _, taker := range takers {
		counts[string(taker)]++
	}
	return fmt.Sprint(counts)
}

func TestConversationsSpreadEvenlyAndStay(t *testing.T) {
	for _, users := range []int{1, 12} {
		t.Run(fmt.Sprint(users, " users"), func(t *testing.T) {
			h := startReplicatedHost(t, users)
			h.addReplica("a")
			h.addReplica("b")
			first := h.round(12)
			equal(t, "the shares of two", shares(first), "map[a:6 b:6]")
			equal(t, "the second round", string(h.round(12)), string(first))

			third := h.addReplica("c")
			joined := h.round(12)
			equal(t, "the shares of three", shares(joined), "map[a:4 b:4 c:4]")
			for i, taker := range joined {
				if taker != 'c' && taker != first[i] {
					t.Errorf("conversation %d moved from %c to %c", i, first[i], taker)
				}
			}
			third.link.Close()
			connectortest.Eventually(t, "even shares again", func() bool {
				return shares(h.round(12)) == "map[a:6 b:6]"
			})
		})
	}
}

func TestALinkThatDoesNotAckLosesItsConversationsUntilItDoes(t *testing.T) {
	h := startReplicatedHost(t, 2)
	h.addReplica("a")
	hung := h.addReplica("b")
	h.round(6)
	before := hung.received.Load()
	hung.gate.Lock()
	equal(t, "the shares", shares(h.round(6)), "map[a:6]")
	equal(t, "messages that waited for the hung link", hung.received.Load()-before, 1)
	hung.gate.Unlock()
	connectortest.Eventually(t, "its share to come back", func() bool { return shares(h.round(6)) == "map[a:3 b:3]" })
}

func TestAWaitingMessageGoesToTheLinkOfAHostThatReconnects(t *testing.T) {
	h := startReplicatedHost(t, 1)
	old := h.addReplica("old")
	old.gate.Lock()
	defer old.gate.Unlock()
	taker := make(chan string)
	go func() {
		ack, _ := h.send(0, "m1")
		taker <- ack.Message
	}()
	connectortest.Eventually(t, "the message on the old link", func() bool { return old.received.Load() == 1 })
	h.addReplica("new")
	equal(t, "the taker", <-taker, "new")
	equal(t, "the next taker", string(h.round(1)), "n")
}

func TestAMessageThatOneReplicaTurnsDownGoesToAnother(t *testing.T) {
	h := startReplicatedHost(t, 1)
	a := h.addReplica("a")
	h.addReplica("b").busy.Store(true)
	equal(t, "the shares", shares(h.round(4)), "map[a:4]")
	a.busy.Store(true)
	ack, err := h.send(0, "m1")
	must(t, err)
	equal(t, "the ack when all are busy", ack.Code, protocol.CodeBusy)
}

func TestNothingIsLostOrReorderedWhileLinksComeAndGo(t *testing.T) {
	h := startReplicatedHost(t, 3)
	const conversations = 9
	var sent [conversations][]string
	var progress atomic.Int32
	var stop atomic.Bool
	var senders sync.WaitGroup
	for i := range conversations {
		senders.Go(func() {
			for !stop.Load() && t.Context().Err() == nil {
				id := fmt.Sprint("m", len(sent[i]))
				if _, err := h.send(i, id); err == nil {
					sent[i] = append(sent[i], id)
					progress.Add(1)
				}
			}
		})
	}
	replicas := []*replica{h.addReplica("first")}
	for i := range 10 {
		replicas = append(replicas, h.addReplica("next"))
		goal := progress.Load() + 3*conversations
		connectortest.Eventually(t, "more messages", func() bool { return progress.Load() >= goal })
		replicas[i].link.Close()
	}
	stop.Store(true)
	senders.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, want := range sent {
		if got := h.stored[fmt.Sprint(i)]; !slices.Equal(got, want) {
			t.Errorf("conversation %d has %v, want %v", i, got, want)
		}
	}
}
