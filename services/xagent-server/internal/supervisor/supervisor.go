// Package supervisor is `xagent-server up`: it starts, registers and restarts the connector
// binaries that lie beside the server. That is for one machine; elsewhere each is its own container.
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
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"go.uber.org/zap"
)

const (
	firstStartWait = 20 * time.Second
	maxRestartWait = 5 * time.Second
	// cancelWait is how long after the deadline a connector may take to cancel its calls, before it is killed.
	cancelWait = 5 * time.Second
)

// Supervisor owns the connectors' processes.
type Supervisor struct {
	dir string
	log *zap.Logger
	out io.Writer

	// app and listed may be read once hasApp is closed.
	services *web.Services
	listed   []string
	hasApp   chan struct{}
	// listening and registered end when each connector has come that far, or has failed once.
	listening, registered sync.WaitGroup

	stop context.CancelFunc
	// deadline may be read once stop has been called.
	deadline time.Time
	running  sync.WaitGroup
}

// child is one connector. Its functions mark the two stages of its first start, and may be called again.
type child struct {
	binary, dir          string
	log                  *zap.Logger
	listened, registered func()
}

// Start runs each xagent-<name>-connector in binDir, with its config and state in dataDir/connectors/<name>,
// and copies its log to out. It returns when each listens or has failed once.
func Start(binDir, dataDir string, log *zap.Logger, out io.Writer) (*Supervisor, error) {
	dir, err := filepath.Abs(filepath.Join(dataDir, "connectors"))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(binDir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Supervisor{dir: dir, log: log, out: out, hasApp: make(chan struct{}), stop: stop}
	found := false
	for _, e := range entries {
		name, ours := strings.CutPrefix(e.Name(), "xagent-")
		if name, ok := strings.CutSuffix(name, "-connector"); ours && ok {
			if err := s.prepare(name); err != nil {
				s.Close(time.Now())
				return nil, err
			}
			found = true
			c := child{
				binary:     filepath.Join(binDir, e.Name()),
				dir:        filepath.Join(dir, name),
				log:        log.With(zap.String("connector", name)),
				listened:   expect(&s.listening),
				registered: expect(&s.registered),
			}
			s.running.Go(func() { s.keepRunning(ctx, c) })
		}
	}
	if !found {
		log.Warn("no xagent-<name>-connector lies beside the server, so none is started")
	}
	await(&s.listening)
	return s, nil
}

// Register adds the connectors to a, now and whenever one starts again. It returns when each has been tried.
// Listed are the URLs of the connectors in the server's config file.
func (s *Supervisor) Register(a *web.Services, listed []string) {
	s.services = a
	s.listed = listed
	close(s.hasApp)
	await(&s.registered)
}

func expect(stage *sync.WaitGroup) (reached func()) {
	stage.Add(1)
	return sync.OnceFunc(stage.Done)
}

// await gives up on a connector that hangs, so that the server starts without it.
func await(stage *sync.WaitGroup) {
	reached := make(chan struct{})
	go func() {
		stage.Wait()
		close(reached)
	}()
	select {
	case <-reached:
	case <-time.After(firstStartWait):
	}
}

// Close lets the connectors finish their calls until a deadline, and waits for them to end.
func (s *Supervisor) Close(deadline time.Time) {
	s.deadline = deadline
	s.stop()
	s.running.Wait()
}

func (s *Supervisor) keepRunning(ctx context.Context, c child) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, maxRestartWait) {
		started := time.Now()
		err := s.run(ctx, c)
		c.listened()
		if c.registered(); ctx.Err() != nil {
			return
		}
		if time.Since(started) > maxRestartWait {
			pause = 100 * time.Millisecond
		}
		c.log.Warn("the connector ended, and will be started again", zap.Error(err))
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// run returns when the process has ended. It holds the write end of the child's standard
// input, which the system closes even if the server is killed; the child then stops.
func (s *Supervisor) run(ctx context.Context, c child) error {
	dir := c.dir
	key, err := secret.KeyFile(filepath.Join(dir, "api.key"))
	if err != nil {
		return err
	}
	cmd := exec.Command(c.binary, "start", "--exit-with-stdin", "--addr", address(ctx, dir),
		"--config", filepath.Join(dir, "config.yml"), "--state-dir", filepath.Join(dir, "state"))
	cmd.Dir, cmd.Env = dir, append(childEnvironment(os.Environ()), "XAGENT_API_KEY_FILE="+filepath.Join(dir, "api.key"))
	// In a group of its own, a child does not get the terminal's Ctrl-C, and so outlasts the server's drain.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.WaitDelay = time.Second // for a grandchild that has kept the log open
	logs, logWriter := io.Pipe()
	cmd.Stderr = logWriter
	var reading sync.WaitGroup
	defer reading.Wait()
	defer logWriter.Close()
	alive, ended := context.WithCancel(ctx)
	defer ended()
	reading.Go(func() {
		s.relay(logs, func(addr string) {
			rememberPort(c.dir, addr)
			c.listened()
			reading.Go(func() {
				defer c.registered()
				s.register(alive, c, "http://"+addr, key)
			})
		})
	})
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
func (s *Supervisor) relay(logs io.Reader, listening func(addr string)) {
	for lines := bufio.NewReader(logs); ; {
		line, err := lines.ReadBytes('\n')
		var entry struct{ Msg, Addr string }
		if json.Unmarshal(line, &entry) == nil && entry.Msg == "listening" {
			listening(entry.Addr)
		}
		if _, _ = s.out.Write(line); err != nil {
			return
		}
	}
}

// register logs the address and the key's file of a connector that stays out, so that an admin can add it.
func (s *Supervisor) register(ctx context.Context, c child, url string, key secret.Value) {
	select {
	case <-s.hasApp:
	case <-ctx.Done():
		return
	}
	err := s.services.Connectors.RegisterSupervised(ctx, url, key, s.listed)
	if err != nil && ctx.Err() == nil {
		c.log.Warn("the connector was not registered", zap.Error(err),
			zap.String("url", url), zap.String("api_key_file", filepath.Join(c.dir, "api.key")))
	}
}

// childEnvironment passes on only what any program needs, and so none of the server's secrets.
func childEnvironment(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !strings.HasPrefix(name, "LC_") && !slices.Contains([]string{"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR",
			"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}, name)
	})
}
