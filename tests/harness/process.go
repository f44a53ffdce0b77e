package harness

import (
	"bytes"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Process is a service that a test can kill and start again, on the same port and state. It is killed when the test
// ends.
type Process struct {
	// Addr is host:port, and URL is that with http://.
	Addr, URL string
	// Dir is the process's working folder.
	Dir string
	// Args and Env may be changed before a Start. Nothing of the test's own environment is passed on but PATH and HOME.
	Args, Env []string

	t      testing.TB
	binary string
	mu     sync.Mutex
	log    bytes.Buffer
	cmd    *exec.Cmd
	ended  chan struct{}
}

var ports sync.Map

// FreeAddr picks a loopback port below the range of outgoing connections, which could take it during a restart.
func FreeAddr() string {
	for {
		addr := "127.0.0.1:" + strconv.Itoa(20000+rand.IntN(12000))
		if _, taken := ports.LoadOrStore(addr, true); taken {
			continue
		}
		if l, err := net.Listen("tcp", addr); err == nil {
			_ = l.Close()
			return addr
		}
	}
}

// NewProcess prepares a binary's command, which gets --addr with a free port.
func NewProcess(t testing.TB, binary string, args ...string) *Process {
	t.Helper()
	p := &Process{Addr: FreeAddr(), Dir: t.TempDir(), t: t, binary: binary}
	p.URL = "http://" + p.Addr
	p.Args = append(args, "--addr", p.Addr)
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			log := p.Log()
			t.Logf("log of %s:\n%s", binary, log[max(0, len(log)-6000):])
		}
	})
	return p
}

// Write takes the process's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

// Log is all that the process has printed, over all its starts.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *Process) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.binary, args...)
	cmd.Dir = p.Dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Dir}, p.Env...)
	return cmd
}

// Command runs another command of the binary to its end, in the same folder and environment, and returns its output.
func (p *Process) Command(args ...string) (string, error) {
	out, err := p.command(args...).CombinedOutput()
	return string(out), err
}

// Start starts the process, and waits until it listens.
func (p *Process) Start() {
	p.t.Helper()
	from := len(p.Log())
	cmd := p.command(p.Args...)
	ended := make(chan struct{})
	cmd.Stdout = p
	cmd.Stderr = p
	Must(p.t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	p.mu.Lock()
	p.cmd = cmd
	p.ended = ended
	p.mu.Unlock()
	Eventually(p.t, p.binary+" to listen", func() bool {
		select {
		case <-ended:
			p.t.Fatalf("%s ended at its start:\n%s", p.binary, p.Log()[from:])
		default:
		}
		return strings.Contains(p.Log()[from:], `"addr":"`+p.Addr+`"`)
	})
}

// PID is that of the last start.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cmd.Process.Pid
}

func (p *Process) end(signal syscall.Signal) *os.ProcessState {
	p.mu.Lock()
	cmd := p.cmd
	ended := p.ended
	p.mu.Unlock()
	if cmd == nil {
		return nil
	}
	_ = cmd.Process.Signal(signal) // it may have ended already
	<-ended
	return cmd.ProcessState
}

// Kill is kill -9.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Stop sends SIGTERM, and fails the test unless the process then exits cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	if state := p.end(syscall.SIGTERM); state != nil && !state.Success() {
		p.t.Errorf("%s ended with %s after SIGTERM", p.binary, state)
	}
}

// Crash is Kill and then Start.
func (p *Process) Crash() {
	p.t.Helper()
	p.Kill()
	p.Start()
}
