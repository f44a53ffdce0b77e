package supervisor

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"go.uber.org/zap"
)

const (
	minRestartWait = 100 * time.Millisecond
	maxRestartWait = 5 * time.Second
	// cancelWait is how long after the deadline a connector may take to cancel its calls, before it is killed.
	cancelWait = 5 * time.Second
)

// child is one connector.
type child struct {
	binary string
	dir    string
	log    *zap.Logger
	// listened and registered mark the two stages of its first start. Calling them again does nothing.
	listened   func()
	registered func()
}

func (c child) keyFile() string { return filepath.Join(c.dir, "api.key") }

func (c child) command(ctx context.Context) *exec.Cmd {
	cmd := exec.Command(c.binary, "start", "--exit-with-stdin",
		"--addr", address(ctx, c.dir),
		"--config", filepath.Join(c.dir, "config.yml"),
		"--state-dir", filepath.Join(c.dir, "state"))
	cmd.Dir = c.dir
	cmd.Env = append(childEnvironment(os.Environ()), "XAGENT_API_KEY_FILE="+c.keyFile())
	// In a group of its own, a child does not get the terminal's Ctrl-C, and so outlasts the server's drain.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A program that the child has started may keep the log open after the child has ended.
	cmd.WaitDelay = time.Second
	return cmd
}

// commonVariables are what any program needs, beside those that start with LC_.
var commonVariables = []string{
	"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// childEnvironment passes on only the common variables, and so none of the server's secrets.
func childEnvironment(environ []string) []string {
	var kept []string
	for _, entry := range environ {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		if strings.HasPrefix(name, "LC_") || slices.Contains(commonVariables, name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// keepRunning starts a connector again whenever it ends, with longer pauses while it keeps ending at once.
func (s *Supervisor) keepRunning(ctx context.Context, c child) {
	pause := minRestartWait
	for {
		started := time.Now()
		err := s.run(ctx, c)
		// The server's start does not wait for a connector that has failed.
		c.listened()
		c.registered()
		if ctx.Err() != nil {
			return
		}
		if time.Since(started) > maxRestartWait {
			pause = minRestartWait
		}
		c.log.Warn("the connector ended, and will be started again", zap.Error(err))
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = min(2*pause, maxRestartWait)
	}
}

// run returns when the process has ended. It holds the write end of the child's standard
// input, which the system closes even if the server is killed; the child then stops.
func (s *Supervisor) run(ctx context.Context, c child) error {
	key, err := secret.KeyFile(c.keyFile())
	if err != nil {
		return err
	}
	cmd := c.command(ctx)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	logs, logWriter := io.Pipe()
	cmd.Stderr = logWriter

	var helpers sync.WaitGroup
	alive, ended := context.WithCancel(ctx)
	defer func() {
		ended()
		_ = logWriter.Close()
		helpers.Wait()
	}()
	onListening := func(addr string) {
		rememberPort(c.dir, addr)
		c.listened()
		helpers.Go(func() {
			s.register(alive, c, "http://"+addr, key)
			c.registered()
		})
	}
	helpers.Go(func() { s.relay(logs, onListening) })

	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-ctx.Done():
		return s.end(cmd.Process, stdin, exited)
	}
}

// end tells a connector how long its calls have left, and kills it if it outstays that.
func (s *Supervisor) end(process *os.Process, stdin io.WriteCloser, exited <-chan error) error {
	left := max(time.Until(s.deadline), 0)
	_, _ = fmt.Fprintln(stdin, left) // it may have ended already
	_ = stdin.Close()
	select {
	case err := <-exited:
		return err
	case <-time.After(left + cancelWait):
		_ = process.Kill()
		return <-exited
	}
}

// relay copies a child's log, and reports the address that it says it listens on.
func (s *Supervisor) relay(logs io.Reader, onListening func(addr string)) {
	lines := bufio.NewReader(logs)
	for {
		line, err := lines.ReadBytes('\n')
		var entry struct{ Msg, Addr string }
		if json.Unmarshal(line, &entry) == nil && entry.Msg == "listening" {
			onListening(entry.Addr)
		}
		_, _ = s.out.Write(line)
		if err != nil {
			return
		}
	}
}
