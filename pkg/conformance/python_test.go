package conformance

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestThePythonExample(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cmd := exec.CommandContext(ctx, "python3", "-B", "../../examples/python/connector.py", "0")
	cmd.Env = append(os.Environ(), "XAGENT_API_KEY="+key, "XAGENT_PASSPHRASE=芝麻")
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	if err := cmd.Start(); err != nil {
		t.Fatalf("this test needs the Debian package python3: %v", err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		if t.Failed() {
			t.Log(log.String())
		}
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	wantPass(t, conform(t, url, WithSlowChecks()), "files")

	c, err := client.New(url, key)
	must(t, err)
	card, err := c.Card(ctx)
	must(t, err)
	link, err := c.Dial(ctx, card, client.Host{})
	must(t, err)
	defer link.Close()
	channel, _, err := link.OpenChannel(ctx, "")
	must(t, err)
	for passphrase, want := range map[string]protocol.AuthStatus{
		"guess": protocol.AuthFailed,
		"芝麻":    protocol.AuthAuthenticated,
	} {
		state, err := link.StartAuth(ctx, channel, "words_login", map[string]string{"passphrase": passphrase})
		if state.Status != want {
			t.Fatalf("%s: got %+v, %v", passphrase, state, err)
		}
	}
	call := protocol.Invoke{ToolID: "words_count", Arguments: []byte(`{"text":"` + strings.Repeat("词 ", 30000) + `"}`)}
	if ack, err := link.Invoke(ctx, channel, "", call); string(ack.Result) != `{"words": 30000}` {
		t.Fatalf("got %s, %v", ack.Result, err)
	}
	_, err = link.Logout(ctx, channel, "")
	must(t, err)
	if _, err := link.Invoke(ctx, channel, "", call); protocol.CodeOf(err) != protocol.CodeNotAuthenticated {
		t.Fatalf("after the logout: %v", err)
	}
}
