package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/internal/wire"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// scripted is a connector of any version. It echoes the arguments of a call, and never ends the tool "hang".
// The tools "ack" and "fail" make their arguments the whole payload of the ack.
type scripted struct {
	takes   string // the only offer that it takes, if set
	acks    string
	hangsUp bool // in place of a refusal

	mu       sync.Mutex
	offers   []string
	canceled int
	called   chan struct{}
}

const oldDescriptor = `{"connection_descriptor":{"schema":"xagent.connection/v1",
"tools":[{"tool_id":"echo"},{"tool_id":"undeclared"}],
"connection":{"connector_card_id":"old","connector_id":"con","connector_channel_id":"ch",
"profile":"p","target_type":"im"}}}`

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, err := wire.Accept(w, r)
	if err != nil {
		return
	}
	var hanging protocol.Packet
	c.Run(func(p protocol.Packet) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var hello protocol.Hello
		var call protocol.Invoke
		_ = p.Decode(&hello)
		_ = p.Decode(&call)
		switch {
		case p.Type == protocol.TypeHello:
			s.offers = append(s.offers, hello.ProtocolVersion)
			if s.takes == "" || s.takes == hello.ProtocolVersion {
				c.Reply(p, protocol.Hello{CardID: "old", ConnectorID: "con", ProtocolVersion: s.acks}, nil)
			} else if s.hangsUp {
				c.Drop(nil)
			} else {
				c.Refuse(p, protocol.Errorf(protocol.CodeInvalidPacket, "no"))
			}
		case p.Type == protocol.TypeCancel:
			s.canceled++
			c.Reply(hanging, nil, protocol.Errorf(protocol.CodeOutcomeUnknown, "stopped"))
		case call.ToolID == "hang":
			hanging = p
			s.called <- struct{}{}
		case call.ToolID == "ack":
			c.Reply(p, call.Arguments, nil)
		case call.ToolID == "fail":
			c.Reply(p, call.Arguments, protocol.Errorf(protocol.CodeToolFailed, "no"))
		case p.Type == protocol.TypeInvoke:
			c.Reply(p, protocol.InvokeAck{Result: call.Arguments}, nil)
		default:
			_ = c.Push(protocol.TypeDescriptorPush, p.ChannelID, "", json.RawMessage(oldDescriptor))
			c.Reply(p, json.RawMessage(oldDescriptor), nil)
		}
	})
}

func (s *scripted) dial(t *testing.T, cardVersion string, host Host) (*Link, error) {
	l, err := serve(t, s).Dial(t.Context(), &protocol.Card{
		ID:              "old",
		ProtocolVersion: cardVersion,
		Tools:           []protocol.Tool{{ID: "echo"}},
	}, host)
	if err == nil {
		t.Cleanup(l.Close)
	}
	return l, err
}

func TestVersionNegotiation(t *testing.T) {
	for _, c := range []struct {
		card   string
		peer   *scripted
		offers string
		want   string
	}{
		{"4.3", &scripted{acks: "4.3"}, "4.3", "speaks 4.3"},
		{"4.3", &scripted{acks: "4.1"}, "4.3", "speaks 4.1"},
		{"4.2", &scripted{acks: "4.2"}, "4.3", "speaks 4.2"},
		{"4.0", &scripted{takes: "4.0", acks: "4.0"}, "4.3 4.0", "speaks 4.0"},
		{"3.0", &scripted{takes: "3.0", acks: "3.0"}, "4.3 3.0", "speaks 3.0"},
		{"3.0", &scripted{takes: "3.0", acks: "3.0", hangsUp: true}, "4.3 3.0", "speaks 3.0"},
		{"3.0", &scripted{takes: "2.0"}, "4.3 3.0", "refused the hello"},
		{"4.3", &scripted{takes: "5.0"}, "4.3", "refused the hello"},
		{"4.2", &scripted{acks: "4.3"}, "4.3", "above its Card's 4.2"},
		{"4.3", &scripted{acks: "2.0"}, "4.3", "speaks protocol 2.0"},
		{"4.3", &scripted{}, "4.3", "speaks protocol 1.0"},
	} {
		l, err := c.peer.dial(t, c.card, Host{})
		got := fmt.Sprint(err)
		if err == nil {
			got = "the link speaks " + l.Version()
		}
		c.peer.mu.Lock()
		offers := strings.Join(c.peer.offers, " ")
		if !strings.Contains(got, c.want) || offers != c.offers || (err == nil) != (len(c.want) == len("speaks 4.3")) {
			t.Errorf("Card %s: offered %s and got %q; want %s and %q", c.card, offers, got, c.offers, c.want)
		}
		c.peer.mu.Unlock()
	}
}

func TestOnlyA30CallGetsTheChannelArgument(t *testing.T) {
	const sent = `{"connector_channel_id":"another","n":9007199254740993}`
	for version, want := range map[string]string{"3.0": strings.Replace(sent, "another", "ch", 1), "4.0": sent} {
		l, err := (&scripted{acks: version}).dial(t, version, Host{})
		must(t, err)
		ack, err := l.Invoke(t.Context(), "ch", "", protocol.Invoke{ToolID: "echo", Arguments: []byte(sent)})
		if string(ack.Result) != want {
			t.Errorf("%s: got %s, %v", version, ack.Result, err)
		}
	}
}

// Half a description would say that the call holds no secret.
func TestADescriptionComesWholeOrNotAtAll(t *testing.T) {
	l, err := (&scripted{acks: "4.3"}).dial(t, "4.3", Host{})
	must(t, err)
	for payload, whole := range map[string]bool{
		`{"description":{"summary":"s","arguments":{"pin":"[hidden secret]"}}}`: true,
		`{"description":{"summary":404,"arguments":{"pin":"[hidden secret]"}}}`: false,
		`{"description":"text"}`: false,
	} {
		for _, toolID := range []string{"ack", "fail"} {
			ack, err := l.Invoke(t.Context(), "ch", "", protocol.Invoke{ToolID: toolID, Arguments: []byte(payload)})
			if (ack.Description != nil) != whole || (err == nil) != (whole && toolID == "ack") {
				t.Errorf("%s with %s: got %+v, %v", toolID, payload, ack.Description, err)
			}
		}
	}
}

func TestDescriptorsAreCheckedAndBroughtUpToDate(t *testing.T) {
	pushed := make(chan string, 9)
	l, err := (&scripted{acks: "3.0"}).dial(t, "3.0",
		Host{OnDescriptor: func(channelID string, _ *protocol.Descriptor) { pushed <- channelID }})
	must(t, err)
	if d, err := l.Descriptor(t.Context(), "another"); d != nil || err != nil {
		t.Errorf("another channel's Descriptor was taken: %+v, %v", d, err)
	}
	d, err := l.Descriptor(t.Context(), "ch")
	if err != nil || len(d.Tools) != 1 || d.Connection.Profiles[0] != "p" || <-pushed != "ch" {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestCancelingTellsTheConnectorAndAbandoningDoesNot(t *testing.T) {
	s := &scripted{acks: "4.3", called: make(chan struct{})}
	l, err := s.dial(t, "4.3", Host{})
	must(t, err)
	interrupt := func(cause error) error {
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() { <-s.called; cancel(cause) }()
		_, err := l.Invoke(ctx, "ch", "", protocol.Invoke{ToolID: "hang", Context: protocol.CallContext{CallID: "c1"}})
		return err
	}
	err = interrupt(ErrAbandon)
	must(t, l.Ping(t.Context()))
	s.mu.Lock()
	if !errors.Is(err, context.Canceled) || s.canceled != 0 {
		t.Errorf("abandoned: %v, with %d cancels", err, s.canceled)
	}
	s.mu.Unlock()
	if err := interrupt(nil); protocol.CodeOf(err) != protocol.CodeOutcomeUnknown {
		t.Errorf("canceled: %v", err)
	}
}
