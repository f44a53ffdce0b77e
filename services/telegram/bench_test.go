package main

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
)

// BenchmarkRoundTrip takes a message from the fake to the host, and its answer back, through the state file.
func BenchmarkRoundTrip(b *testing.B) {
	fake := telegramtest.Start(b)
	chat, got := fake.AddBot().AddChat(), make(chan string, 1)
	ch := start(b, b.TempDir(), fake, "").Reopen("",
		client.Host{OnChat: func(_ context.Context, _, _ string, m protocol.ChatMessage) protocol.ChatAck {
			got <- m.ID
			return protocol.ChatAck{Status: protocol.ChatAccepted}
		}}).Login(flow, chat.Login())
	for b.Loop() {
		chat.Say("question")
		ack, err := ch.Link.SendChat(b.Context(), ch.ID, "", protocol.ChatMessage{ID: <-got, Text: "An **answer**."})
		if ack.Status != protocol.ChatAccepted {
			b.Fatal(ack, err)
		}
	}
}
