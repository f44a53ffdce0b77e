//go:build limits

package limits

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

const mib = 1 << 20

type object = harness.Object

func TestMain(m *testing.M) { harness.Main(m) }

// capMemory makes the process fail once its data, which is Go's heap and SQLite's, passes the cap. It reports the peak at the end.
func capMemory(t *testing.T, name string, p *harness.Process, capMiB int) {
	out, err := exec.Command("prlimit", "--pid", strconv.Itoa(p.PID()), fmt.Sprint("--data=", capMiB*mib)).CombinedOutput()
	if err != nil {
		t.Fatalf("prlimit: %v: %s", err, out)
	}
	t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		peak := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)
		if peak == nil {
			t.Fatalf("the %s has died", name)
		}
		kib, _ := strconv.Atoi(string(peak[1]))
		t.Logf("the %s peaked at %d MiB, under a cap of %d MiB", name, kib>>10, capMiB)
	})
}

// fill makes n requests, eight at a time, of which each must work, and then one more, which must be refused in these words.
func fill(t *testing.T, n int, words string, request func(i int) error) {
	t.Helper()
	var next atomic.Int32
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= n && !t.Failed(); i = int(next.Add(1)) {
				if err := request(i); err != nil {
					t.Errorf("%d of %d: %.300s", i, n, err)
				}
			}
		})
	}
	workers.Wait()
	if err := request(n + 1); err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("one past the limit of %d gave %.300v, not %q", n, err, words)
	}
}

func form(size int) (body []byte, contentType string) {
	var b bytes.Buffer
	w := multipart.NewWriter(&b)
	part, _ := w.CreateFormFile("file", "large.bin")
	_, _ = part.Write(make([]byte, size))
	_ = w.Close()
	return b.Bytes(), w.FormDataContentType()
}

func TestServer(t *testing.T) {
	var thinking atomic.Int32
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database"}, Model: model.Start(t, func(r model.Request) model.Reply {
		if r.LastUser() == "stall" {
			thinking.Add(1)
			return model.Reply{Stall: true}
		}
		return model.Say("ok")
	}, model.WithoutRecording())})
	capMemory(t, "server", s.Process, 1024)
	admin := s.Admin
	post := func(path string, body any) error { return admin.Fetch("POST", path, body, nil) }
	past := func(i, n int) int { return max(0, i-n) }

	t.Run("16 files of 64 MiB, eight at once", func(t *testing.T) {
		full, contentType := form(64 * mib)
		fill(t, 16, "larger than the limit", func(i int) error {
			if i > 16 {
				full, contentType = form(64*mib + 1)
			}
			return admin.Fetch("POST", "/files", full, nil, "Content-Type", contentType)
		})
	})
	t.Run("messages of 1 MiB", func(t *testing.T) {
		session := admin.NewSession()
		fill(t, 24, "at most", func(i int) error {
			return post("/sessions/"+session+"/messages", object{"text": strings.Repeat("x", mib+past(i, 24))})
		})
		if reply := admin.AwaitState(session, "idle"); reply.Text != "ok" {
			t.Fatalf("got %.200q", reply.Text)
		}
	})
	t.Run("arguments of 3 MiB", func(t *testing.T) {
		fill(t, 24, "larger than 3 MiB", func(i int) error {
			var call harness.Call
			arguments := object{"sql": "SELECT length(?)", "params": []string{strings.Repeat("x", 3*mib-100+100*past(i, 24))}}
			if err := admin.Fetch("POST", "/tools/db_query/call", object{"arguments": arguments}, &call); err != nil || call.Status != "ok" {
				return fmt.Errorf("%s: %w", call.Error.Message, err)
			}
			return nil
		})
	})
	t.Run("256 turns at once, and 1,000 messages behind one", func(t *testing.T) {
		var sessions []string
		for range 260 {
			sessions = append(sessions, admin.NewSession())
			admin.Post(sessions[len(sessions)-1], "stall")
		}
		harness.Eventually(t, "the turns", func() bool { return thinking.Load() >= 256 })
		fill(t, 1000, "already wait", func(int) error { return post("/sessions/"+sessions[0]+"/messages", object{"text": "next"}) })
		if n := thinking.Load(); n != 256 {
			t.Errorf("%d turns ran at once", n)
		}
		for _, id := range sessions {
			admin.Must("DELETE", "/sessions/"+id, nil, nil)
		}
	})
	t.Run("5,000 pending approvals", func(t *testing.T) {
		fill(t, 5000, "already wait for approval", func(i int) error {
			var call harness.Call
			arguments := object{"sql": fmt.Sprint("UPDATE products SET stock = ", i)}
			if err := admin.Fetch("POST", "/tools/db_execute_sql/call", object{"arguments": arguments}, &call); err != nil || call.Status != "waiting_approval" {
				return fmt.Errorf("%s: %w", call.Error.Message, err)
			}
			return nil
		})
	})
	t.Run("200 tokens, 500 rules and 100 models", func(t *testing.T) {
		fill(t, 200, "already have", func(int) error { return post("/tokens", object{"name": "n", "scope": "tools"}) })
		fill(t, 500, "at most 500", func(int) error { return post("/rules", object{"tool": "none", "action": "deny"}) })
		fill(t, 99, "already has 100", func(int) error { return post("/models", object{"name": "n", "base_url": s.URL}) })
	})
}

func TestConnector(t *testing.T) {
	p := harness.StartConnector(t, "database", "database_connector:\n")
	capMemory(t, "connector", p, 256)
	c, err := client.New(p.URL, harness.ConnectorKey)
	harness.Must(t, err)
	card, err := c.Card(t.Context())
	harness.Must(t, err)
	link, err := c.Dial(t.Context(), card, client.Host{})
	harness.Must(t, err)
	defer link.Close()
	channel, _, err := link.OpenChannel(t.Context(), "")
	harness.Must(t, err)

	t.Run("16 files of 64 MiB, eight at once", func(t *testing.T) {
		content := make([]byte, 64*mib+1)
		fill(t, 16, "larger than the limit", func(i int) error {
			_, err := c.Upload(t.Context(), channel, "large.bin", "", bytes.NewReader(content[:64*mib+max(0, i-16)]))
			return err
		})
	})
	t.Run("packets of 4 MiB", func(t *testing.T) {
		fill(t, 24, "over the limit", func(i int) error {
			arguments := fmt.Appendf(nil, `{"sql":"%s"}`, strings.Repeat("x", 4*mib-1000+1000*max(0, i-24)))
			_, err := link.Invoke(t.Context(), channel, "", protocol.Invoke{ToolID: "db_query", Arguments: arguments})
			if protocol.CodeOf(err) == protocol.CodeNotAuthenticated || protocol.CodeOf(err) == protocol.CodeToolNotFound {
				return nil // it was read whole, and answered
			}
			return err
		})
	})
	t.Run("256 links", func(t *testing.T) {
		fill(t, 255, "256 links", func(int) error {
			l, err := c.Dial(t.Context(), card, client.Host{})
			if err == nil {
				t.Cleanup(l.Close)
			}
			return err
		})
	})
}
