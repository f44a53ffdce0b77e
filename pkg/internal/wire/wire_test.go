package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// peer is the bare other end of a Conn.
type peer struct {
	t  *testing.T
	ws *websocket.Conn
}

func connect(t *testing.T) (*Conn, peer) {
	t.Parallel()
	accepted := make(chan *websocket.Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, _ := websocket.Accept(w, r, nil)
		accepted <- ws
	}))
	t.Cleanup(server.Close)
	c, _, err := Dial(t.Context(), server.URL, server.Client(), nil) //nolint:bodyclose // the library closes it
	if err != nil {
		t.Fatal(err)
	}
	other := peer{t, <-accepted}
	t.Cleanup(func() { c.Drop(nil); _ = other.ws.CloseNow() })
	go c.Run(func(p protocol.Packet) { c.Reply(p, p.Payload, nil) })
	return c, other
}

func (p peer) read() protocol.Packet {
	_, frame, err := p.ws.Read(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	packet, _ := protocol.DecodePacket(frame)
	return packet
}

func (p peer) write(kind websocket.MessageType, format string, args ...any) {
	frame := `{"schema":"` + protocol.PacketSchema + `","packet_id":"p1",` + fmt.Sprintf(format, args...) + "}"
	if err := p.ws.Write(p.t.Context(), kind, []byte(frame)); err != nil {
		p.t.Fatal(err)
	}
}

func ask(ctx context.Context, c *Conn) <-chan error {
	done := make(chan error, 1)
	go func() {
		p, _ := protocol.NewPacket(protocol.TypeInvoke, "", nil)
		_, err := c.Request(ctx, p)
		done <- err
	}()
	return done
}

func TestAnswersFindTheirRequestsInAnyOrder(t *testing.T) {
	c, other := connect(t)
	answers := []struct {
		members string
		code    protocol.Code
	}{
		{`"type":"tool.invoke.ack","reply_to":%q`, ""},
		{`"type":"tool.invoke.ack","request_id":%q`, ""},
		{`"type":"tool.invoke.ack","reply_to":%q,"error":{"code":"busy"}`, protocol.CodeBusy},
		{`"type":"error","reply_to":%q,"error":{"code":"channel_not_open"}`, protocol.CodeChannelNotOpen},
		{`"type":"pong","reply_to":%q`, protocol.CodeInvalidPacket},
		{`"type":"tool.invoke.ack","reply_to":%q,"payload":7`, protocol.CodeInvalidPacket},
	}
	var waiting []<-chan error
	var ids []string
	for range answers {
		waiting, ids = append(waiting, ask(t.Context(), c)), append(ids, other.read().ID)
	}
	for i, a := range slices.Backward(answers) {
		other.write(websocket.MessageText, a.members, ids[i])
		other.write(websocket.MessageText, a.members, ids[i]) // a second answer is dropped
		if err := <-waiting[i]; protocol.CodeOf(err) != a.code || (err == nil) != (a.code == "") {
			t.Errorf("%s: got %v", a.members, err)
		}
	}
}

func TestWhatIsAnsweredAndHow(t *testing.T) {
	_, other := connect(t)
	other.write(websocket.MessageText, `"type":"error","payload":7`) // answering it could loop
	other.write(websocket.MessageBinary, `"type":"ping"`)
	other.write(websocket.MessageText, `"type":"ping"`)
	other.write(websocket.MessageText,
		`"type":"x","request_id":"r","connector_channel_id":"c","resource_key":"k","payload":{"n":1.10}`)
	want := []string{"error p1    ", "pong p1    ", `x.ack p1 r c k {"n":1.10}`}
	var got []string
	for range want {
		p := other.read()
		fields := []string{string(p.Type), p.ReplyTo, p.RequestID, p.ChannelID, p.ResourceKey, string(p.Payload)}
		got = append(got, strings.Join(fields, " "))
	}
	slices.Sort(got) // the packets of different channels may pass each other
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACallerLearnsWhetherItsRequestMayHaveLeft(t *testing.T) {
	c, other := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	canceled := ask(ctx, c)
	other.read()
	cancel()
	if err := <-canceled; !errors.Is(err, context.Canceled) || errors.Is(err, ErrNotSent) || c.Context().Err() != nil {
		t.Errorf("canceled after sending: %v", err)
	}
	if err := <-ask(ctx, c); !errors.Is(err, ErrNotSent) {
		t.Errorf("canceled before sending: %v", err)
	}
	lost := ask(t.Context(), c)
	other.read()
	_ = other.ws.CloseNow()
	if err := <-lost; !errors.Is(err, ErrLost) {
		t.Errorf("lost after sending: %v", err)
	}
	if err := <-ask(t.Context(), c); !errors.Is(err, ErrNotSent) {
		t.Errorf("on a dead link: %v", err)
	}
}

func TestASilentPeerIsDropped(t *testing.T) {
	c, _ := connect(t) // the peer never reads, so it answers no ping
	err := <-ask(t.Context(), c)
	if !errors.Is(err, ErrLost) || fmt.Sprint(context.Cause(c.Context())) != "the other side stopped answering" {
		t.Fatalf("got %v, because %v", err, context.Cause(c.Context()))
	}
}

func TestPacketsSentTogetherAllArriveWhole(t *testing.T) {
	c, other := connect(t)
	other.ws.SetReadLimit(-1)
	const senders, each = 8, 50
	var sending sync.WaitGroup
	defer sending.Wait()
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				err := c.Push("x", fmt.Sprint(sender), "", map[string]string{"s": strings.Repeat("x", i*800)})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	count := map[string]int{}
	for range senders * each {
		p := other.read()
		if want := len(`{"s":""}`) + count[p.ChannelID]*800; len(p.Payload) != want {
			t.Errorf("a packet of sender %s has %d bytes, not %d", p.ChannelID, len(p.Payload), want)
		}
		count[p.ChannelID]++
	}
}

// piped is a response whose connection has no buffer.
type piped struct {
	http.ResponseWriter
	conn net.Conn
}

func (p piped) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return p.conn, bufio.NewReadWriter(bufio.NewReader(p.conn), bufio.NewWriter(p.conn)), nil
}

// acceptPipe runs a link over a pipe, and returns the other end. It refuses each request as busy.
func acceptPipe(t *testing.T) (*Conn, net.Conn) {
	near, far := net.Pipe()
	r := httptest.NewRequestWithContext(t.Context(), "GET", "/ws", nil)
	r.Header = http.Header{
		"Connection":            {"Upgrade"},
		"Upgrade":               {"websocket"},
		"Sec-Websocket-Version": {"13"},
		"Sec-Websocket-Key":     {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	c, err := Accept(piped{httptest.NewRecorder(), near}, r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Drop(nil) })
	go c.Run(func(p protocol.Packet) { c.ReplyLater(p, nil, protocol.Busyf("full")) })
	return c, far
}

// writeFrame sends a text of under 126 bytes as a client's frame, whose mask is zero.
func writeFrame(to net.Conn, text string) error {
	_, err := to.Write(append([]byte{0x81, 0x80 | byte(len(text)), 0, 0, 0, 0}, text...))
	return err
}

func TestAFloodedChannelDelaysNoOtherChannelAndNoPing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, far := acceptPipe(t)
		request := func(members string) {
			err := writeFrame(far, `{"schema":"`+protocol.PacketSchema+`","packet_id":"p",`+members+`}`)
			if err != nil {
				t.Fatal(err)
			}
		}
		// The peer reads nothing yet, so all of these wait to be written. The reader goes on all the same.
		for range 100 {
			go func() { _ = c.Push("result", "flood", "", nil) }()
			request(`"type":"x","connector_channel_id":"flood"`)
		}
		synctest.Wait()
		go func() { _ = c.Push("result", "quiet", "", nil) }()
		request(`"type":"ping"`)
		synctest.Wait()

		var first string
		for range 4 {
			frame := make([]byte, 1024)
			n, err := far.Read(frame) // a read of a pipe takes one write, which is one frame
			if err != nil {
				t.Fatal(err)
			}
			first += string(frame[:n])
		}
		if !strings.Contains(first, `"quiet"`) || !strings.Contains(first, `"pong"`) {
			t.Errorf("the first packets were %q", first)
		}
	})
}

func TestAPeerThatTalksButDoesNotReadIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, far := acceptPipe(t)
		lost := ask(t.Context(), c)
		for writeFrame(far, `{"type":"error"}`) == nil {
			time.Sleep(time.Second)
		}
		err := <-lost
		if !errors.Is(err, ErrLost) || fmt.Sprint(context.Cause(c.Context())) != "the other side stopped reading" {
			t.Fatalf("got %v, because %v", err, context.Cause(c.Context()))
		}
	})
}
