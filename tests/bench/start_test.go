package bench

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// BenchmarkStart times each binary from its launch until /health answers, and reads its memory after 2 idle seconds.
// A first start makes the key and the store, and the server's also hashes the admin's password.
func BenchmarkStart(b *testing.B) {
	const runs = 7
	out := newTable(b, "\tfirst start\tlater start\tidle after a first start\tidle after a later start")
	for _, service := range []string{"database", "ssh", "browser", "telegram", "feishu", "weixin", "server"} {
		binary := harness.Binary(b, service)
		var took [2]samples
		var idle [2]float64
		for run := range runs {
			dir := b.TempDir()
			for i := range took {
				pid, stop := launch(b, binary, dir, &took[i])
				if run == runs-1 {
					time.Sleep(2 * time.Second)
					idle[i] = memory(b, pid, "VmRSS")
				}
				stop()
			}
		}
		out.row("%s\t%s\t%s\t%.1f MiB\t%.1f MiB",
			service, millis(took[0].median()), millis(took[1].median()), idle[0], idle[1])
	}
}

// launch asks for health every millisecond, which is finer than the harness waits.
func launch(b *testing.B, binary, dir string, took *samples) (pid int, stop func()) {
	addr := harness.FreeAddr()
	cmd := exec.CommandContext(b.Context(), binary, "start", "--addr", addr)
	cmd.Dir = dir
	cmd.Stderr = io.Discard
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + dir,
		"XAGENT_API_KEY=" + harness.ConnectorKey,
		"XAGENT_ADMIN_PASSWORD=" + harness.Password,
	}
	took.time(func() {
		harness.Must(b, cmd.Start())
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			err := connector.Healthcheck(b.Context(), addr, harness.ConnectorKey, false)
			if err == nil {
				return
			}
			if time.Now().After(deadline) {
				b.Fatal(binary, err)
			}
		}
	})
	return cmd.Process.Pid, func() {
		harness.Must(b, cmd.Process.Signal(os.Interrupt))
		harness.Must(b, cmd.Wait())
	}
}
