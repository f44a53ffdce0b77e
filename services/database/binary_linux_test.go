package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func build(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "connector")
	if out, err := exec.Command("go", "build", "-o", path, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// process is the built connector, with a user who is logged in.
type process struct {
	t              testing.TB
	binary, config string
	pid            int
	link           *client.Link
	channel        string
}

func (d *target) startProcess(binary, settings, extra string) *process {
	p := &process{t: d.t, binary: binary, config: filepath.Join(d.t.TempDir(), "config.yml")}
	must(d.t, os.WriteFile(p.config, []byte(d.config(settings, extra)), 0o600))
	p.start()
	_, err := p.link.StartAuth(d.t.Context(), p.channel, "database_login", d.input())
	must(d.t, err)
	return p
}

// start runs the connector in a process group of its own, on the state and the channel of its last run.
func (p *process) start() {
	t := p.t
	cmd := exec.Command(p.binary, "start", "--config", p.config, "--addr", "127.0.0.1:0", "--exit-with-stdin")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	must(t, err)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	var started struct{ Addr string }
	for lines := bufio.NewScanner(log); started.Addr == "" && lines.Scan(); {
		must(t, json.Unmarshal(lines.Bytes(), &started))
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the process
	c, err := client.New("http://"+started.Addr, "")
	must(t, err)
	card, err := c.Card(t.Context())
	must(t, err)
	p.pid = cmd.Process.Pid
	p.link, err = c.Dial(t.Context(), card, client.Host{})
	must(t, err)
	t.Cleanup(p.link.Close)
	p.channel, _, err = p.link.OpenChannel(t.Context(), p.channel)
	must(t, err)
}

func (p *process) call(toolID, sql string) (json.RawMessage, error) {
	ack, err := p.link.Invoke(p.t.Context(), p.channel, "db",
		protocol.Invoke{ToolID: toolID, Arguments: fmt.Appendf(nil, `{"sql":%q}`, sql)})
	return ack.Result, err
}

func (p *process) wantPeakUnder(mebibytes int, after string) {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	must(p.t, err)
	kibibytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))
	p.t.Logf("peak RSS %s: %.1f MiB", after, float64(kibibytes)/1024)
	if kibibytes >= mebibytes<<10 {
		p.t.Errorf("that is not under %d MiB", mebibytes)
	}
}

func TestMemory(t *testing.T) {
	t.Parallel()
	binary := build(t)
	for _, engine := range []string{pg, maria, lite} {
		t.Run(engine, func(t *testing.T) {
			d := newTarget(t, engine)
			p := d.startProcess(binary, "query_timeout_seconds: 600", "")
			p.wantPeakUnder(30, "when idle")
			wantTruncated := func(sql string, rows int) {
				var got result
				raw, err := p.call("db_query", sql)
				must(t, err)
				must(t, json.Unmarshal(raw, &got))
				if !got.Truncated || len(got.Rows) != rows {
					t.Errorf("%s gave %.200s", sql, raw)
				}
			}

			rows := "SELECT i, 'row' AS s FROM " + d.series(3_000_000)
			wantTruncated(rows, 500)
			var export struct{ Files []protocol.File }
			raw, err := p.call("db_export", rows)
			must(t, err)
			must(t, json.Unmarshal(raw, &export))
			if export.Files[0].Size != 37_888_901 {
				t.Errorf("the export is %s", raw)
			}
			p.wantPeakUnder(60, "after 3 million rows")

			cell := "SELECT repeat(repeat('x', 1000), 200000)"
			if engine == lite {
				d.exec("CREATE TABLE big (b blob); INSERT INTO big VALUES (zeroblob(200000000))")
				cell = "SELECT b FROM big"
			}
			wantTruncated(cell, 0)
			if _, err := p.call("db_export", cell); protocol.CodeOf(err) != protocol.CodeToolFailed {
				t.Errorf("the export of the cell gave %v", err)
			}
			if raw, err := p.call("db_execute_sql", cell); len(raw) > 1000 ||
				err != nil && protocol.CodeOf(err) != protocol.CodeToolFailed {
				t.Errorf("the cell in a write gave %.200s, %v", raw, err)
			}
			p.wantPeakUnder(100, "after a 200 MB cell")
		})
	}
}
