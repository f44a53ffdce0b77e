// Package sshd runs a throw-away OpenSSH server for a test, on a free loopback port,
// with its own keys and config. Only tests import it.
//
// Where the test may create namespaces, the server has its own accounts, processes and
// logs, and all that it started ends with it. Elsewhere it logs in to an account that
// the machine already has, with HOME in a temporary folder.
package sshd

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// Host is the address of every server.
const Host = "127.0.0.1"

// Options are the differences from a stock server with a normal account.
type Options struct {
	// Root logs in as root, for whom OpenSSH ignores signal requests. A test that is
	// not root itself gets its own account behind a forced command, which ignores them too.
	Root bool
	// Config holds sshd_config lines, which beat the defaults.
	Config []string
	// NoSFTP switches the subsystem off.
	NoSFTP bool
	// Authority, if set, is a key whose certificates may log in.
	Authority ssh.PublicKey
}

// Server is a running sshd. It stops when the test or its process ends.
type Server struct {
	Port int
	User string
	// UID and GID are those of User.
	UID, GID int
	// KeyFile is User's private key: Ed25519, with no passphrase and mode 0600.
	KeyFile string
	// Home is a temporary folder that User owns: $HOME, and where SFTP starts.
	Home string
	// HostKeys are the server's keys, by type: ssh-ed25519, ecdsa-sha2-nistp256 and ssh-rsa.
	HostKeys map[string]ssh.PublicKey

	t    testing.TB
	dir  string
	opts Options
	stop func()
}

// Start runs a server, and returns once it listens.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	// The folders of t.TempDir are closed to other accounts.
	dir, err := os.MkdirTemp("", "sshd-")
	must(t, err)
	s := &Server{
		Home:    filepath.Join(dir, "home"),
		KeyFile: filepath.Join(dir, "client_key"),
		t:       t,
		dir:     dir,
		opts:    opts,
		stop:    func() {},
	}
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(dir)
	})
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Mkdir(s.Home, 0o755))
	must(t, s.chooseAccount())
	must(t, os.Chown(s.Home, s.UID, s.GID))
	_, key, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	s.Authorize(s.writeKey(s.KeyFile, key))
	if opts.Authority != nil {
		must(t, s.write("authority", string(ssh.MarshalAuthorizedKey(opts.Authority))))
	}
	s.newHostKeys()
	// Another process may take the port between its choice and its use.
	for range 5 {
		s.Port = freePort(t)
		err = s.launch()
		if err == nil {
			break
		}
	}
	must(t, err)
	return s
}

// Addr is host:port.
func (s *Server) Addr() string { return net.JoinHostPort(Host, strconv.Itoa(s.Port)) }

// InstallKey copies KeyFile to configDir/keys/name, where the SSH connector looks for it.
func (s *Server) InstallKey(configDir, name string) {
	s.t.Helper()
	key, err := os.ReadFile(s.KeyFile)
	must(s.t, err)
	must(s.t, os.MkdirAll(filepath.Join(configDir, "keys"), 0o700))
	must(s.t, os.WriteFile(filepath.Join(configDir, "keys", name), key, 0o600))
}

// Authorize lets one more key log in.
func (s *Server) Authorize(key ssh.PublicKey) {
	s.t.Helper()
	old, _ := os.ReadFile(filepath.Join(s.dir, "authorized_keys"))
	must(s.t, s.write("authorized_keys", string(old)+string(ssh.MarshalAuthorizedKey(key))))
}

// Log returns what the server has logged.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(log)
}

// Logins counts the connections that have authenticated.
func (s *Server) Logins() int { return strings.Count(s.Log(), "Accepted publickey") }

// Stop ends the server and its connections. It is safe to call twice.
func (s *Server) Stop() {
	s.stop()
	s.stop = func() {}
}

// Restart stops the server if it runs, and starts it on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	must(s.t, s.launch())
}

// ChangeHostKeys restarts the server with new host keys.
func (s *Server) ChangeHostKeys() {
	s.t.Helper()
	s.newHostKeys()
	s.Restart()
}

func (s *Server) newHostKeys() {
	_, ed, err := ed25519.GenerateKey(rand.Reader)
	must(s.t, err)
	ec, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(s.t, err)
	rs, err := rsa.GenerateKey(rand.Reader, 1024) // short, to be quick
	must(s.t, err)
	s.HostKeys = map[string]ssh.PublicKey{}
	for i, key := range []crypto.Signer{ed, ec, rs} {
		public := s.writeKey(filepath.Join(s.dir, fmt.Sprint("host_key", i)), key)
		s.HostKeys[public.Type()] = public
	}
}

func (s *Server) writeKey(path string, key crypto.Signer) ssh.PublicKey {
	block, err := ssh.MarshalPrivateKey(key, "")
	must(s.t, err)
	must(s.t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	public, err := ssh.NewPublicKey(key.Public())
	must(s.t, err)
	return public
}

// write makes a file that every account can read, whatever the umask.
func (s *Server) write(name, content string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func (s *Server) config() string {
	lines := append([]string{}, s.opts.Config...)
	sftp := "internal-sftp"
	if s.opts.Root && s.UID != 0 {
		lines = append(lines, `ForceCommand eval "$SSH_ORIGINAL_COMMAND"`)
		sftp = "PATH=/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec:/usr/lib/ssh sftp-server" // a shell reads it
	}
	if !s.opts.NoSFTP {
		lines = append(lines, "Subsystem sftp "+sftp+" -d "+s.Home)
	}
	if s.opts.Authority != nil {
		lines = append(lines, "TrustedUserCAKeys "+s.dir+"/authority")
	}
	for i := range len(s.HostKeys) {
		lines = append(lines, fmt.Sprintf("HostKey %s/host_key%d", s.dir, i))
	}
	lines = append(lines,
		"ListenAddress "+s.Addr(),
		"AllowUsers "+s.User,
		"AuthorizedKeysFile "+s.dir+"/authorized_keys",
		"SetEnv HOME="+s.Home+" HISTFILE=/dev/null",
		"PidFile none",
		"StrictModes no",
		"UsePAM no",
		"PermitUserRC no",
		"PrintMotd no",
		"PasswordAuthentication no",
		"KbdInteractiveAuthentication no",
		"PermitRootLogin prohibit-password",
	)
	return strings.Join(lines, "\n") + "\n"
}

// supervisor ends sshd and its connections when its input closes, as it does when the test
// process dies in any way. In a process namespace its own exit ends all the rest.
const supervisor = `"$1" -D -f "$2/config" -E "$2/log" </dev/null &
server=$!
cat >/dev/null
family() { echo "$1"; for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do family "$child"; done; }
kill -9 $(family $server) 2>/dev/null
wait`

func (s *Server) launch() error {
	program, err := exec.LookPath("sshd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/sshd")
	}
	if err != nil {
		return fmt.Errorf("install the package openssh-server: %w", err)
	}
	if err := s.write("config", s.config()); err != nil {
		return err
	}
	cmd, err := s.command(supervisor, program, s.dir)
	if err != nil {
		return err
	}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	from := len(s.Log())
	if err := cmd.Start(); err != nil {
		return err
	}
	s.stop = func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		log := s.Log()[from:]
		if strings.Contains(log, "Server listening") {
			return nil
		}
		if strings.Contains(log, "Cannot bind") || strings.Contains(log, "terminating") || time.Now().After(deadline) {
			s.Stop()
			return fmt.Errorf("sshd did not start: %s", log)
		}
	}
}

func freePort(t testing.TB) int {
	l, err := net.Listen("tcp", Host+":0")
	must(t, err)
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
