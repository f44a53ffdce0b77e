//go:build limits

package limits

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// TestKit tries what all connectors share, on the browser's, whose pairing flow waits for nothing outside.
func TestKit(t *testing.T) {
	h := newHost(t, harness.StartConnector(t, "browser", "browser_connector: {headless: false}"), kitCap, client.Host{})
	c := h.open(t)

	h.try(t, "files of 64 MiB", func(t *testing.T) {
		edge(t, 64*mib, "larger than the limit", func(size int) error {
			_, err := c.upload(size)
			return err
		})
	})
	packet := func(kind protocol.Type, payload string) string {
		return fmt.Sprintf(`{"schema":%q,"packet_id":"p","request_id":"r","type":%q,"payload":%s}`,
			protocol.PacketSchema, kind, payload)
	}
	hello := packet(protocol.TypeHello,
		`{"connector_card_id":"device.browser","protocol_version":"4.3","supported_profiles":["`+
			protocol.ProfileTools+`"]}`)
	// ping sends a packet as it is, on a link of its own, since a client would refuse to.
	ping := func(text string) error {
		//nolint:bodyclose // the library does
		conn, _, err := websocket.Dial(h.ctx, h.Client.URL("ws").String(), &websocket.DialOptions{
			Subprotocols: []string{protocol.Subprotocol},
			HTTPHeader:   map[string][]string{"Authorization": {"Bearer " + harness.ConnectorKey}}})
		if err != nil {
			return err
		}
		defer conn.CloseNow() //nolint:errcheck // it may be closed already
		var answer protocol.Packet
		for _, text := range []string{hello, text} {
			_ = conn.Write(h.ctx, websocket.MessageText, []byte(text)) // the read tells why it failed
			_, data, err := conn.Read(h.ctx)
			if err == nil {
				err = json.Unmarshal(data, &answer)
			}
			if err != nil {
				return err
			}
			if answer.Error != nil {
				return answer.Error
			}
		}
		return expect("the answer", answer.Type, protocol.TypePong)
	}
	h.try(t, "packets of 4 MiB and 64 levels", func(t *testing.T) {
		edge(t, 4*mib, "StatusMessageTooBig", func(size int) error {
			return ping(padded(packet(protocol.TypePing, `{"pad":"…"}`), size))
		})
		edge(t, 64, "deeper than 64 levels", func(depth int) error {
			return ping(packet(protocol.TypePing, strings.Repeat(`{"a":`, depth-1)+"1"+strings.Repeat("}", depth-1)))
		})
	})
	h.try(t, "256 links", func(t *testing.T) {
		fill(t, 255, "256 links", func(int) error {
			l, err := h.Dial(h.ctx, h.card, client.Host{})
			if err == nil {
				t.Cleanup(l.Close)
			}
			return err
		})
	})
	h.try(t, "10,000 logins in progress", func(t *testing.T) {
		fill(t, 10_000, "10000 logins in progress", func(int) error {
			id, _, err := h.link.OpenChannel(h.ctx, "")
			if err == nil {
				_, err = h.link.StartAuth(h.ctx, id, "browser_extension_pairing", nil)
			}
			return err
		})
	})
}

func TestKitFileStore(t *testing.T) {
	h := newHost(t, harness.StartConnector(t, "database", "database_connector: {max_file_bytes: 8388608}"),
		kitCap, client.Host{})
	c := h.open(t)
	h.try(t, "32 times max_file_bytes for a channel, and 96 for three", func(t *testing.T) {
		for _, c := range []channel{c, h.open(t), h.open(t)} {
			fill(t, 32, "your share of the connector's file store is full", func(int) error {
				_, err := c.upload(8 * mib)
				return err
			})
		}
		// The last quarter is for channels that hold one such file at most.
		quiet := h.open(t)
		fill(t, 1, "the connector's file store is full", func(int) error {
			_, err := quiet.upload(8 * mib)
			return err
		})
	})
}
