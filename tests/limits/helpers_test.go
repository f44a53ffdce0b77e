//go:build limits

package limits

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// The memory caps, in MiB.
const (
	serverCap    = 512
	kitCap       = 512
	databaseCap  = 512
	sshCap       = 1024
	connectorCap = 256
)

// pngStart is enough for a file to be taken for a picture.
const pngStart = "\x89PNG\r\n\x1a\n"

type object = harness.Object

func TestMain(m *testing.M) { harness.Main(m) }

// capped is a process that fails once its data, which is Go's heap and SQLite's, passes a cap.
type capped struct {
	*harness.Process
	capMiB int
}

// capMemory sets only the soft limit, which a child such as Chromium can lift again.
func capMemory(t *testing.T, p *harness.Process, capMiB int) capped {
	t.Helper()
	out, err := exec.Command("prlimit", "--pid", strconv.Itoa(p.PID()),
		fmt.Sprintf("--data=%d:", capMiB*mib)).CombinedOutput()
	if err != nil {
		t.Fatalf("prlimit: %v: %s", err, out)
	}
	return capped{p, capMiB}
}

// try runs a subtest, checks that the process has lived through it, and logs its peak so far.
func (c capped) try(t *testing.T, limit string, test func(t *testing.T)) {
	t.Helper()
	t.Run(limit, test)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID()))
	peak := regexp.MustCompile(`(?s)VmHWM:\s+(\d+).*RssFile:\s+(\d+)`).FindSubmatch(status)
	if peak == nil {
		t.Fatalf("the process has died of %s: %s",
			limit, regexp.MustCompile(`(?m)^(fatal error|panic): .*`).FindString(c.Log()))
	}
	peakKiB, _ := strconv.Atoi(string(peak[1]))
	mappedKiB, _ := strconv.Atoi(string(peak[2]))
	t.Logf("peak RSS %d MiB (mapped files now %d, cap on the rest %d) after %s",
		peakKiB/kib, mappedKiB/kib, c.capMiB, limit)
}

// each makes the requests 1 to n, eight at a time. All must work.
func each(t *testing.T, n int, request func(i int) error) {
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
	if t.Failed() {
		t.FailNow()
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("one past the limit gave %.300v, not %q", err, words)
	}
}

// fill tries a limit on a count: n requests must work, and one more be refused in these words.
func fill(t *testing.T, n int, words string, request func(i int) error) {
	t.Helper()
	each(t, n, request)
	refused(t, request(n+1), words)
}

// edge tries a limit on a size: eight requests at once must work at the limit, and one past it be refused in these
// words.
func edge(t *testing.T, limit int, words string, request func(size int) error) {
	t.Helper()
	each(t, 8, func(int) error { return request(limit) })
	refused(t, request(limit+1), words)
}

// crowd tries a limit on requests at once. Of n+1 that block, one must be refused in these words, and the others
// work after release.
func crowd(t *testing.T, n int, words string, request func() error, release func()) {
	t.Helper()
	ended := make(chan error, n+1)
	for range n + 1 {
		go func() { ended <- request() }()
	}
	first := <-ended
	release()
	refused(t, first, words)
	each(t, n, func(int) error { return <-ended })
}

// throttle tries a limit on failures. The allowance grows back with time, so more than n may pass before the refusal.
func throttle(t *testing.T, n int, wrong string, attempt func(i int) error) {
	t.Helper()
	for i := 1; ; i++ {
		if err := attempt(i); i > n && !strings.Contains(fmt.Sprint(err), wrong) || i > 10*n {
			refused(t, err, "too many failed logins")
			return
		} else if !strings.Contains(fmt.Sprint(err), wrong) {
			t.Fatalf("failure %d of %d gave %v", i, n, err)
		}
	}
}

func letters(n int) string { return strings.Repeat("x", n) }

// padded puts letters in the place of the "…" in a text, to make it this size.
func padded(text string, size int) string {
	return strings.Replace(text, "…", letters(size-len(text)+len("…")), 1)
}

// zeros is the content of every large file.
var zeros = make([]byte, 100*mib+1)

// expect is an error unless got is want.
func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %.200v, want %.200v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

// fetch returns the unread body of an answer. One that refuses is an error. Headers come as name and value.
func fetch(ctx context.Context, method, url, body string, headers ...string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for header := range slices.Chunk(headers, 2) {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < 300 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return nil, fmt.Errorf("%d %s", resp.StatusCode, text)
}
