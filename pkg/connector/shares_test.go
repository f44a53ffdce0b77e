package connector_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/internal/wire"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	floodSize = 4400
	// A channel has this many calls running, and this many more waiting.
	runningCalls = 64
	waitingCalls = 1024
)

func startFloodable(t *testing.T) (*notes, *connectortest.Connector) {
	t.Helper()
	n := &notes{started: make(chan struct{}, floodSize), release: make(chan struct{})}
	return n, connectortest.Start(t, n.definition(), notesConfig)
}

// bareHost is a link without pkg/client, which would hold a flood back by itself.
type bareHost struct {
	t    *testing.T
	conn *wire.Conn
}

func dialBare(t *testing.T, c *connectortest.Connector, channelIDs ...string) bareHost {
	t.Helper()
	//nolint:bodyclose // the library closes it
	conn, _, err := wire.Dial(t.Context(), c.URL+"/ws", http.DefaultClient, withKey(connectortest.APIKey))
	must(t, err)
	t.Cleanup(func() { conn.Drop(nil) })
	go conn.Run(func(protocol.Packet) {})
	host := bareHost{t, conn}
	hello := protocol.Hello{CardID: "resource.notes", ProtocolVersion: protocol.Version, Profiles: []string{}}
	must(t, host.ask(protocol.TypeHello, "", hello))
	for _, id := range channelIDs {
		must(t, host.ask(protocol.TypeChannelOpen, id, nil))
	}
	return host
}

func (h bareHost) ask(kind protocol.Type, channelID string, payload any) error {
	request, err := protocol.NewPacket(kind, channelID, payload)
	if err != nil {
		return err
	}
	_, err = h.conn.Request(h.t.Context(), request)
	return err
}

func noteCall(toolID, callID, text string) protocol.Invoke {
	arguments, _ := json.Marshal(noteArgs{Text: text})
	return protocol.Invoke{ToolID: toolID, Arguments: arguments, Context: protocol.CallContext{CallID: callID}}
}

// flood makes many calls at once, and returns their outcomes in the order in which they end.
func flood(count int, call func() error) <-chan error {
	outcomes := make(chan error, count)
	for range count {
		go func() { outcomes <- call() }()
	}
	return outcomes
}

func TestAFloodOfSlowCallsHoldsUpOnlyItsOwnChannel(t *testing.T) {
	t.Parallel()
	n, c := startFloodable(t)
	flooder, other := login(c, "red").ID, login(c, "red").ID
	host := dialBare(t, c, flooder, other)
	outcomes := flood(floodSize, func() error {
		return host.ask(protocol.TypeInvoke, flooder, noteCall("read", "", "wait"))
	})
	wantCode(t, <-outcomes, protocol.CodeBusy)

	must(t, host.ask(protocol.TypeDescribe, other, noteCall("write", "", "quick")))
	must(t, host.ask(protocol.TypeInvoke, other, noteCall("write", "", "quick")))
	must(t, host.ask(protocol.TypePing, "", nil))
	must(t, host.ask(protocol.TypeDescriptorGet, flooder, nil)) // it can also still log out, or be suspended

	for range floodSize - runningCalls - waitingCalls - 1 {
		wantCode(t, <-outcomes, protocol.CodeBusy)
	}
	connectortest.Eventually(t, "the share to be running", func() bool { return len(n.started) == runningCalls })
	close(n.release)
	for range runningCalls + waitingCalls {
		must(t, <-outcomes)
	}
}

func TestLargeRequestsUseOnlyTheirChannelsShareOfMemory(t *testing.T) {
	t.Parallel()
	n, c := startFloodable(t)
	flooder, other := login(c, "red").ID, login(c, "red").ID
	host := dialBare(t, c, flooder, other)
	large := noteCall("read", "", "wait")
	large.Context.SessionID = strings.Repeat("x", 3<<20)
	const fitting = 13
	outcomes := flood(fitting+1, func() error { return host.ask(protocol.TypeInvoke, flooder, large) })
	connectortest.Eventually(t, "every call to run or end", func() bool {
		return len(n.started)+len(outcomes) > fitting
	})
	equal(t, "calls that run", len(n.started), fitting)
	wantCode(t, <-outcomes, protocol.CodeBusy)
	must(t, host.ask(protocol.TypeInvoke, other, noteCall("read", "", "quick")))
	close(n.release)
	for range fitting {
		must(t, <-outcomes)
	}
}

// queueWrite returns once a write waits behind its channel's running calls.
func queueWrite(t *testing.T, host bareHost, channelID, callID string, rt *connector.Runtime) <-chan error {
	t.Helper()
	outcome := flood(1, func() error {
		return host.ask(protocol.TypeInvoke, channelID, noteCall("write", callID, "a"))
	})
	connectortest.Eventually(t, "the write to wait", func() bool { return rt.WaitingCalls() == 1 })
	return outcome
}

func TestAWriteThatWaitsForItsTurnGetsATrueAnswer(t *testing.T) {
	t.Parallel()
	n, c := startFloodable(t)
	id := login(c, "red").ID
	host := dialBare(t, c, id)
	must(t, host.ask(protocol.TypeInvoke, id, noteCall("write", "done", "a")))
	flood(runningCalls, func() error { return host.ask(protocol.TypeInvoke, id, noteCall("read", "", "wait")) })
	connectortest.Eventually(t, "the share to be running", func() bool { return len(n.started) == runningCalls })

	// A repeat gets its first outcome, even if it is canceled while it waits.
	for callID, want := range map[string]protocol.Code{"done": "", "new": protocol.CodeCanceled} {
		outcome := queueWrite(t, host, id, callID, n.rt)
		must(t, host.conn.Push(protocol.TypeCancel, id, "", protocol.Cancel{CallID: callID}))
		wantCode(t, <-outcome, want)
	}

	// At a stop nothing is recorded, so the host may send the call again.
	outcome := queueWrite(t, host, id, "late", n.rt)
	go c.Stop()
	wantCode(t, <-outcome, protocol.CodeBusy)
	equal(t, "writes", n.writes.Load(), 1)
	close(n.release)
}

func TestAClientKeepsAFloodOffTheLink(t *testing.T) {
	t.Parallel()
	n, c := startFloodable(t)
	flooder, other := login(c, "red"), login(c, "red")
	other.Link = flooder.Link
	_, _, err := flooder.Link.OpenChannel(t.Context(), other.ID)
	must(t, err)
	outcomes := flood(floodSize, func() error {
		_, err := flooder.Call(t.Context(), "read", `{"text":"wait"}`)
		return err
	})
	wantCode(t, <-outcomes, protocol.CodeBusy)
	other.MustCall("read", `{"text":"quick"}`, nil)

	const sent = 256
	connectortest.Eventually(t, "the link's share to arrive", func() bool {
		return n.rt.WaitingCalls() == sent-runningCalls
	})
	flooder.Link.Close()
	unsent := 0
	for range floodSize - 1 {
		if err := <-outcomes; errors.Is(err, client.ErrNotSent) || protocol.CodeOf(err) == protocol.CodeBusy {
			unsent++
		}
	}
	equal(t, "calls that stayed with the host", unsent+1, floodSize-sent)
}

func TestAHostStoresOnlyAShareOfOneChannelsMessagesAtOnce(t *testing.T) {
	t.Parallel()
	g, c := startGadget(t, notesConfig)
	stored := make(chan struct{})
	onChat := func(_ context.Context, _, _ string, m protocol.ChatMessage) protocol.ChatAck {
		if m.Text == "slow" {
			<-stored
		}
		return protocol.ChatAck{Status: protocol.ChatAccepted}
	}
	flooder := c.Reopen("", client.Host{OnChat: onChat})
	other, _, err := flooder.Link.OpenChannel(t.Context(), "")
	must(t, err)
	send := func(channelID, text string) error {
		ack, err := g.rt.SendChat(t.Context(), channelID, "c",
			protocol.ChatMessage{ID: protocol.NewID("m"), Text: text})
		if err == nil && ack.Status != protocol.ChatAccepted {
			return protocol.Errorf(ack.Code, "%s", ack.Message)
		}
		return err
	}
	const messages = 300
	outcomes := flood(messages, func() error { return send(flooder.ID, "slow") })
	wantCode(t, <-outcomes, protocol.CodeBusy)
	equal(t, "another channel's message", send(other, "quick"), nil)
	close(stored)
	for range messages - 1 {
		if err := <-outcomes; err != nil {
			wantCode(t, err, protocol.CodeBusy)
		}
	}
}

func TestOneChannelCannotHoldEveryScreenshot(t *testing.T) {
	t.Parallel()
	_, c := startGadget(t, notesConfig)
	look := func(ch *connectortest.Channel) string {
		call := noteCall("read", "", "look")
		call.Context.Vision = true
		ack, err := ch.Link.Invoke(t.Context(), ch.ID, "", call)
		must(t, err)
		return ack.ScreenshotRef
	}
	hoarder := login(c, "red")
	first := look(hoarder)
	for range 64 {
		look(hoarder)
	}
	equal(t, "past its share", look(hoarder), "")
	equal(t, "another channel gets one", look(login(c, "red")) != "", true)
	_, _, err := c.Download(t.Context(), protocol.File{Ref: first}, 100)
	must(t, err)
	equal(t, "a picture that was read makes room", look(hoarder) != "", true)
}

func TestUploadsThatTrickleHoldUpOnlyTheirOwnChannel(t *testing.T) {
	t.Parallel()
	_, c := startNotes(t)
	trickler, other := c.Open().ID, c.Open().ID
	content, unwritten := io.Pipe()
	const share, uploads = 16, 24
	outcomes := flood(uploads, func() error {
		_, err := c.Upload(t.Context(), trickler, "slow", "", io.MultiReader(strings.NewReader("a"), content))
		return err
	})
	connectortest.Eventually(t, "the share to be uploading", func() bool { return storedFiles(t, c) >= share })
	_, err := c.Upload(t.Context(), other, "quick", "", strings.NewReader("a"))
	must(t, err)
	equal(t, "files on the disk", storedFiles(t, c), share+1)
	must(t, unwritten.Close())
	for range uploads {
		equal(t, "an upload that waited", <-outcomes, nil)
	}
}

// largeFile is more than a connection's buffers take.
const largeFile = 32 << 20

// saveLarge stores a file, and returns a function that starts to download it and reads nothing.
func saveLarge(t *testing.T, n *notes, c *connectortest.Connector, channelID string) (stall func() net.Conn) {
	t.Helper()
	file, err := n.rt.Files(channelID).Save("large", "", func(w io.Writer) error {
		_, err := w.Write(make([]byte, largeFile))
		return err
	})
	must(t, err)
	return func() net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: connector\r\n\r\n", file.DownloadURL)
		must(t, err)
		return conn
	}
}

func TestDownloadsThatStallHoldUpOnlyTheirOwnChannel(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	stall := saveLarge(t, n, c, c.Open().ID)
	for range 17 {
		stall()
	}
	connectortest.Eventually(t, "one download to wait for the other 16", func() bool {
		running, waiting := n.rt.Downloads()
		return running == 16 && waiting == 1
	})
	file, err := c.Upload(t.Context(), c.Open().ID, "quick", "", strings.NewReader("a"))
	must(t, err)
	_, data, err := c.Download(t.Context(), file, 1)
	must(t, err)
	equal(t, "another channel's file", string(data), "a")
}

func TestTransfersThatStallAreEnded(t *testing.T) {
	t.Parallel()
	n := &notes{}
	d := n.definition()
	construct := d.New
	d.New = func(rt *connector.Runtime, s notesSettings) (connector.Service, error) {
		rt.SetStallTimeout(time.Second)
		return construct(rt, s)
	}
	c := connectortest.Start(t, d, notesConfig)
	channelID := c.Open().ID

	download := saveLarge(t, n, c, channelID)()
	_, _ = download.Read(make([]byte, 1)) // it has begun
	connectortest.Eventually(t, "the download to be ended", func() bool {
		running, _ := n.rt.Downloads()
		return running == 0
	})
	received, _ := io.Copy(io.Discard, download)
	equal(t, "the download was cut short", received < largeFile, true)

	content, unwritten := io.Pipe()
	outcome := flood(1, func() error {
		_, err := c.Upload(t.Context(), channelID, "stalled", "", io.MultiReader(strings.NewReader("a"), content))
		return err
	})
	connectortest.Eventually(t, "the upload to begin", func() bool {
		return storedFiles(t, c) == 2 || len(outcome) == 1
	})
	connectortest.Eventually(t, "the upload to be ended", func() bool { return storedFiles(t, c) == 1 })
	must(t, unwritten.Close())
	equal(t, "the upload failed", <-outcome != nil, true)
}

func TestOneChannelCannotFillTheFileStore(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	// The folder holds 128 files of the largest size, each with 4 KiB for its entry.
	const entry = 4 << 10
	const share = 32 * (protocol.MaxFileBytes + entry)
	upload := func(channelID string, size int) string {
		_, err := c.Upload(t.Context(), channelID, "a", "", strings.NewReader(strings.Repeat("x", size)))
		return fmt.Sprint(err)
	}
	hoarder := c.Open().ID
	n.rt.UseFileSpace(hoarder, share-entry-100)
	contains(t, upload(hoarder, 101), "your share of the connector's file store is full")
	equal(t, "after a refusal, its space is free again", upload(hoarder, 100), "<nil>")
	contains(t, upload(hoarder, 0), "your share")

	// Three such channels leave only the reserve, which is for channels that hold little.
	n.rt.UseFileSpace("second", share)
	n.rt.UseFileSpace("third", share-protocol.MaxFileBytes)
	fourth := c.Open().ID
	n.rt.UseFileSpace(fourth, protocol.MaxFileBytes)
	contains(t, upload(fourth, 1), "the connector's file store is full")
	equal(t, "a quiet channel", upload(c.Open().ID, 100), "<nil>")
	equal(t, "files on the disk", storedFiles(t, c), 2)
}
