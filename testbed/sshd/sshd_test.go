package sshd

import (
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestAccountsLogInAndStopEndsEverything(t *testing.T) {
	for _, root := range []bool{false, true} {
		s := Start(t, Options{Root: root})
		pem, err := os.ReadFile(s.KeyFile)
		must(t, err)
		key, err := ssh.ParsePrivateKey(pem)
		must(t, err)
		client, err := ssh.Dial("tcp", s.Addr(), &ssh.ClientConfig{
			User:              s.User,
			Auth:              []ssh.AuthMethod{ssh.PublicKeys(key)},
			HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
			HostKeyCallback:   ssh.FixedHostKey(s.HostKeys[ssh.KeyAlgoED25519]),
		})
		if err != nil {
			t.Fatal(err, s.Log())
		}
		session, err := client.NewSession()
		must(t, err)
		out, err := session.Output(`echo "$(id -un) $HOME"`)
		must(t, err)
		got := strings.TrimSpace(string(out))
		wantRoot := root && os.Geteuid() == 0
		if got != s.User+" "+s.Home || (s.UID == 0) != wantRoot || s.Logins() != 1 {
			t.Errorf("root %v: got %q as uid %d after %d logins", root, got, s.UID, s.Logins())
		}
		s.Stop()
		_ = client.Wait()
		if c, err := net.Dial("tcp", s.Addr()); err == nil {
			c.Close()
			t.Error("the port is still open")
		}
	}
}
