// Package daemon runs a database server for tests: in a temporary folder, as an
// unprivileged user, and never for longer than the test process.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const startLimit = 3 * time.Minute

// errExited reports a server that ended before it was ready, usually because
// another process took its port.
var errExited = errors.New("the server exited while starting")

// Daemon is one server process and its folder. It is not safe for concurrent use.
type Daemon struct {
	Dir string

	owner   *syscall.Credential // nil unless the tests run as root
	crash   syscall.Signal
	process *os.Process
	exited  chan struct{}
	janitor *exec.Cmd
	alive   io.Closer
}

// New makes the folder. crash is the signal that ends the server and its children at once.
func New(name string, crash syscall.Signal) (*Daemon, error) {
	d := &Daemon{crash: crash}
	parent := ""
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return nil, fmt.Errorf("%s does not run as root: %w", name, err)
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		d.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		parent = "/tmp" // root's own TMPDIR may be closed to others
	}
	var err error
	d.Dir, err = os.MkdirTemp(parent, "xagent-"+name+"-")
	if err != nil {
		return nil, err
	}
	if err := d.startJanitor(); err != nil {
		_ = os.RemoveAll(d.Dir)
		return nil, err
	}
	if err := d.own(d.Dir); err != nil {
		d.Remove()
		return nil, err
	}
	return d, nil
}

// startJanitor starts a shell that deletes the folder when its input closes, as it does however this process ends.
func (d *Daemon) startJanitor() error {
	d.janitor = exec.Command("sh", "-c", `read -r _; [ ! -d "$0" ] || { sleep 1; rm -rf "$0"; }`, d.Dir)
	d.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := d.janitor.StdinPipe()
	if err != nil {
		return err
	}
	d.alive = input
	return d.janitor.Start()
}

func (d *Daemon) own(path string) error {
	if d.owner == nil {
		return nil
	}
	return os.Chown(path, int(d.owner.Uid), int(d.owner.Gid))
}

// Path names a file in the folder.
func (d *Daemon) Path(name string) string { return filepath.Join(d.Dir, name) }

// WriteFile writes a private file of the server's user into the folder.
func (d *Daemon) WriteFile(name string, data []byte) error {
	if err := os.WriteFile(d.Path(name), data, 0o600); err != nil {
		return err
	}
	return d.own(d.Path(name))
}

func (d *Daemon) command(program string, args []string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = d.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.Dir, "TMPDIR=" + d.Dir, "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.owner}
	return cmd
}

// Run runs a set-up program to its end.
func (d *Daemon) Run(program string, args ...string) error {
	if out, err := d.command(program, args).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, out)
	}
	return nil
}

// Start starts the server and returns once ready succeeds.
func (d *Daemon) Start(ready func(context.Context) error, program string, args ...string) error {
	log, err := os.OpenFile(d.Path("server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := d.command(program, args)
	cmd.Stdout = log
	cmd.Stderr = log
	endWithParent(cmd.SysProcAttr, d.crash)
	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must stay.
		runtime.LockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	d.process = cmd.Process
	d.exited = exited
	if err := d.await(ready); err != nil {
		d.Kill()
		out, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, out)
	}
	return nil
}

func (d *Daemon) await(ready func(context.Context) error) error {
	for deadline := time.Now().Add(startLimit); ; {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		err := ready(ctx)
		cancel()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-d.exited:
			return errExited
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Kill ends the server without a clean shutdown, and keeps its data.
func (d *Daemon) Kill() {
	if d.process != nil {
		_ = d.process.Signal(d.crash)
		<-d.exited
		d.process = nil
	}
}

// Remove ends the server and deletes its folder. It is safe to call twice.
func (d *Daemon) Remove() {
	d.Kill()
	_ = os.RemoveAll(d.Dir)
	_ = d.alive.Close()
	_ = d.janitor.Wait()
}

// OnFreePort calls start with a free loopback port, and again with another if
// the server lost the race for it.
func OnFreePort(start func(port int) error) error {
	for attempt := 1; ; attempt++ {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		port := l.Addr().(*net.TCPAddr).Port
		_ = l.Close()
		err = start(port)
		if !errors.Is(err, errExited) || attempt == 3 {
			return err
		}
	}
}
