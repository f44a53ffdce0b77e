package im_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// sharedBot logs in Ann and Bob with one credential.
func sharedBot(t *testing.T, b *board) (ann, bob *imtest.Host) {
	ann = b.host(t)
	bob = imtest.NewHost(t, ann.Connector)
	bob.Login("form", map[string]string{"user": "bob"})
	return ann, bob
}

func fromBob(m *platform.Message) {
	m.Chat.ID = "bob"
	m.SenderID = "bob"
}

// openGroups has Ann write in n groups, and returns the keys of their conversations.
func openGroups(b *board, ann *imtest.Host, n int) (keys []string) {
	for i := range n {
		b.say("hello", inGroup(fmt.Sprint("group", i), "ann"))
	}
	for range n {
		keys = append(keys, ann.Next().Key)
	}
	return keys
}

func TestOneUsersStalledDownloadsHoldUpNoOther(t *testing.T) {
	b := newBoard()
	_, bob := sharedBot(t, b)
	var stalled atomic.Int32
	b.fail(func(_ string, p platform.Part) error {
		if p.Key == "stalled" {
			stalled.Add(1)
			<-t.Context().Done()
		}
		return nil
	})
	for i := range 20 {
		b.say("", func(m *platform.Message) {
			inGroup(fmt.Sprint("group", i), "ann")(m)
			m.Attachments = []platform.Attachment{attachment("stalled", []byte("x"))}
		})
	}
	bob.AwaitInbox(20)
	connectortest.Eventually(t, "Ann's downloads", func() bool { return stalled.Load() >= 4 })
	b.say("my file", func(m *platform.Message) {
		fromBob(m)
		m.Attachments = []platform.Attachment{attachment("quick", []byte("y"))}
	})
	if m := bob.Expect("my file"); len(m.Files) != 1 || stalled.Load() != 4 {
		t.Errorf("Bob got %d files, beside %d downloads of Ann", len(m.Files), stalled.Load())
	}
}

func TestOneUsersBacklogDoesNotStopASharedBot(t *testing.T) {
	b := newBoard()
	b.config += ", max_inbox_messages: 3, language: en"
	b.overflow = 2
	ann, bob := sharedBot(t, b)
	ann.Link.Close()
	ann.Channel = ann.Connector.Reopen(ann.ID, client.Host{})
	for i := range 8 {
		b.Say(fmt.Sprint(i))
	}
	b.say("for bob", fromBob)
	bob.Expect("for bob")
	bob.AwaitStatus(protocol.StatusConnected)
	contains(t, ann.AwaitStatus(protocol.StatusDegraded), "inbox is full")
	connectortest.Eventually(t, "one notice", func() bool { return len(b.Texts()) == 1 })
	contains(t, b.Texts()[0], "Too many messages are waiting")

	ann.Connect(ann.Connector)
	for i := range 5 {
		ann.Expect(fmt.Sprint(i))
	}
	ann.AwaitStatus(protocol.StatusConnected)
	b.Say("later")
	ann.Expect("later")
}

func TestOneUsersUnansweredMessagesLeaveRoomOnTheLink(t *testing.T) {
	b := newBoard()
	ann, bob := sharedBot(t, b)
	ann.Link.Close()
	bob.Link.Close()
	var held atomic.Int32
	var bobArrived atomic.Bool
	onChat := func(ctx context.Context, channelID, _ string, _ protocol.ChatMessage) protocol.ChatAck {
		if channelID == bob.ID {
			bobArrived.Store(true)
		} else {
			held.Add(1)
			<-ctx.Done()
		}
		return protocol.ChatAck{Status: protocol.ChatAccepted}
	}
	link := ann.Connector.Reopen(ann.ID, client.Host{OnChat: onChat}).Link
	if _, _, err := link.OpenChannel(t.Context(), bob.ID); err != nil {
		t.Fatal(err)
	}
	for i := range 300 {
		b.say("flood", inGroup(fmt.Sprint("group", i), "ann"))
	}
	ann.AwaitInbox(300)
	connectortest.Eventually(t, "Ann's messages", func() bool { return held.Load() >= 32 })
	b.say("for bob", fromBob)
	connectortest.Eventually(t, "Bob's message", bobArrived.Load)
	if held.Load() != 32 {
		t.Errorf("the host holds %d messages of Ann", held.Load())
	}
}

func TestLoginsTakeTurnsAtASharedBotsPace(t *testing.T) {
	b := newBoard()
	b.config = "pace_percent: 100"
	b.traits.AccountGap = 200 * time.Millisecond
	ann, bob := sharedBot(t, b)
	const replies = 100
	var sending sync.WaitGroup
	for _, key := range openGroups(b, ann, replies) {
		sending.Go(func() {
			_, _ = ann.Link.SendChat(t.Context(), ann.ID, key, protocol.ChatMessage{ID: key, Text: "for ann"})
		})
	}
	connectortest.Eventually(t, "Ann's first replies", func() bool { return len(b.Texts()) > 1 })
	bob.MustSend("", protocol.ChatMessage{ID: "r", Text: "for bob"}, protocol.ChatAccepted)
	if ahead := slices.Index(b.Texts(), "for bob"); ahead > replies/2 {
		t.Errorf("Bob's reply waited for %d of Ann's", ahead)
	}
	if _, err := ann.Link.Logout(t.Context(), ann.ID, ""); err != nil {
		t.Fatal(err)
	}
	sending.Wait()
}

func TestAThrottledUserGetsBusyAndOthersDoNot(t *testing.T) {
	b := newBoard()
	ann, bob := sharedBot(t, b)
	b.fail(func(_ string, p platform.Part) error {
		if p.To.ID == "ann" {
			return &platform.Error{Kind: platform.Throttled, Reason: "slow down", RetryAfter: 2 * time.Minute}
		}
		return nil
	})
	e := read(b, &b.engine)
	binding := e.Holders(func(s platform.Seat) bool { return s.Owner == "ann" })[0]
	const replies = 257
	acks := make(chan protocol.ChatAck, replies)
	for i := range replies {
		go func() {
			acks <- e.Deliver(t.Context(), binding, "", protocol.ChatMessage{ID: fmt.Sprint(i), Text: "x"})
		}()
	}
	connectortest.Eventually(t, "a refusal", func() bool {
		return ann.Metric(`xagent_chat_outbound_total{outcome="retry"}`) == 1
	})
	contains(t, (<-acks).Message, "already has 256 replies")
	bob.MustSend("", protocol.ChatMessage{ID: "r", Text: "for bob"}, protocol.ChatAccepted)
}
