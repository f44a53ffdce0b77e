//go:build limits

package limits

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// host plays the server for a capped connector.
type host struct {
	capped
	*client.Client
	card *protocol.Card
	link *client.Link
	ctx  context.Context
}

func newHost(t *testing.T, p *harness.Process, capMiB int, handlers client.Host) *host {
	t.Helper()
	h := &host{capped: capMemory(t, p, capMiB), ctx: t.Context()}
	var err error
	h.Client, err = client.New(p.URL, harness.ConnectorKey)
	harness.Must(t, err)
	h.card, err = h.Card(h.ctx)
	harness.Must(t, err)
	h.link, err = h.Dial(h.ctx, h.card, handlers)
	harness.Must(t, err)
	t.Cleanup(h.link.Close)
	return h
}

// channel is one user of a connector. Any goroutine may use it.
type channel struct {
	*host
	id string
}

func (h *host) open(t *testing.T) channel {
	t.Helper()
	id, _, err := h.link.OpenChannel(h.ctx, "")
	harness.Must(t, err)
	return channel{h, id}
}

// login is an error unless the flow authenticates at once.
func (c channel) login(flowID string, input map[string]string) error {
	state, err := c.link.StartAuth(c.ctx, c.id, flowID, input)
	if err == nil && state.Status != protocol.AuthAuthenticated {
		err = fmt.Errorf("the login is %s: %s", state.Status, state.Message)
	}
	return err
}

func (h *host) loggedIn(t *testing.T, flowID string, input map[string]string) channel {
	t.Helper()
	c := h.open(t)
	harness.Must(t, c.login(flowID, input))
	return c
}

// loggedInBy is loggedIn for a flow that shows a code, which the user then confirms.
func (h *host) loggedInBy(t *testing.T, flowID string, confirm func(protocol.AuthState)) channel {
	t.Helper()
	c := h.open(t)
	state, err := h.link.StartAuth(h.ctx, c.id, flowID, nil)
	harness.Must(t, err)
	confirm(state)
	harness.Eventually(t, "the login", func() bool {
		now, err := h.link.AuthStatus(h.ctx, c.id, protocol.AuthRequest{FlowID: flowID, SessionID: state.SessionID})
		return err == nil && now.Status == protocol.AuthAuthenticated
	})
	return c
}

// call runs a tool, and reads its result into out unless that is nil.
func (c channel) call(toolID string, arguments object, out any) error {
	raw, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	ack, err := c.link.Invoke(c.ctx, c.id, "", protocol.Invoke{
		ToolID:    toolID,
		Arguments: raw,
		Context:   protocol.CallContext{CallID: protocol.NewID("call")},
	})
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(ack.Result, out)
}

func (c channel) upload(size int) (protocol.File, error) {
	return c.Upload(c.ctx, c.id, "large.bin", "", bytes.NewReader(zeros[:size]))
}

// oneFile is an error unless there is one file, of this size.
func oneFile(files []protocol.File, size int) error {
	if len(files) != 1 {
		return fmt.Errorf("got %d files", len(files))
	}
	return expect("the file's size", files[0].Size, int64(size))
}

// metric reads one sample of a connector.
func metric(t *testing.T, p *harness.Process, name string) int {
	t.Helper()
	body, err := fetch(t.Context(), "GET", p.URL+"/metrics", "", "Authorization", "Bearer "+harness.ConnectorKey)
	harness.Must(t, err)
	defer body.Close()
	text, _ := io.ReadAll(body)
	sample := regexp.MustCompile(`(?m)^` + name + ` (\d+)$`).FindSubmatch(text)
	if sample == nil {
		t.Fatalf("there is no metric %s", name)
	}
	n, _ := strconv.Atoi(string(sample[1]))
	return n
}
