package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"golang.org/x/crypto/ssh"
)

// These tests hold the connector to what OpenSSH's own client does with its defaults.

func keygen(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.Command("ssh-keygen", append([]string{"-q"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen: %v: %s", err, out)
	}
}

func publicKey(t *testing.T, path string) ssh.PublicKey {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	key, _, _, _, err := ssh.ParseAuthorizedKey(data)
	must(t, err)
	return key
}

// withKey is an entry whose resource key is also its key's file.
func (r *rig) withKey(name, more string) string {
	return strings.Replace(r.entry(name, more), keyName, name, 1)
}

func TestKeysAsSSHKeygenWritesThem(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	const passphrase = "private_key_passphrase: open sesame"
	formats := map[string]string{
		"rsa8": "-t rsa -b 2048 -m PKCS8", "ecdsa8": "-t ecdsa -b 384 -m PKCS8", "pem": "-t ecdsa -m PEM",
		"gcm": "-t ed25519 -a 1 -Z aes256-gcm@openssh.com",
	}
	var targets []string
	for name, options := range formats {
		path := filepath.Join(r.Dir, "keys", name)
		keygen(t, append(strings.Fields(options), "-N", "open sesame", "-f", path)...)
		r.sshd.Authorize(publicKey(t, path+".pub"))
		targets = append(targets, r.withKey(name, passphrase))
	}
	// openssl ecparam writes the curve before the key.
	path := filepath.Join(r.Dir, "keys", "curve")
	keygen(t, "-t", "ecdsa", "-m", "PEM", "-N", "", "-f", path)
	r.sshd.Authorize(publicKey(t, path+".pub"))
	key, err := os.ReadFile(path)
	must(t, err)
	const curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
	must(t, os.WriteFile(path, append([]byte(curve), key...), 0o600))

	targets = append(targets, r.withKey("curve", ""),
		strings.Replace(r.entry("bare", ""), keyName, "rsa8", 1),
		strings.Replace(r.entry("wrong", "private_key_passphrase: guess"), keyName, "rsa8", 1))
	must(t, os.WriteFile(filepath.Join(r.Dir, "config.yml"), []byte(config(nil, targets...)), 0o600))
	r.restart()
	for _, name := range []string{"rsa8", "ecdsa8", "pem", "curve"} {
		login(r.ch, name)
		equal(t, r.exec(args{"resource_key": name, "command": "echo in"}).Stdout, "in\n")
	}
	contains(t, r.Log(), `\"bare\" is refused: its private key has a passphrase`,
		`\"wrong\" is refused: its private key does not open`,
		"convert it with: ssh-keygen -p -Z aes256-ctr -f keys/NAME")
}

func TestCertificateBesideTheKeyIsUsed(t *testing.T) {
	t.Parallel()
	authority := filepath.Join(t.TempDir(), "ca")
	keygen(t, "-t", "ed25519", "-N", "", "-f", authority)
	r := start(t, setup{Options: sshd.Options{Authority: publicKey(t, authority+".pub")}})
	path := filepath.Join(r.Dir, "keys", "signed")
	keygen(t, "-t", "rsa", "-b", "2048", "-N", "", "-f", path)
	keygen(t, "-s", authority, "-I", "test", "-n", r.sshd.User, "-V", "-2d:-1d", path+".pub")
	must(t, os.WriteFile(filepath.Join(r.Dir, "config.yml"), []byte(config(nil, r.withKey("signed", ""))), 0o600))
	r.restart()
	r.ch = login(r.Open(), "signed")
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, "certificate has expired")

	keygen(t, "-s", authority, "-I", "test", "-n", r.sshd.User, "-V", "-1d:+1d", path+".pub")
	r.awaitStatus("signed", protocol.StatusConnected)
	equal(t, r.run("echo in").Stdout, "in\n")
}

func TestHardenedServers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ config, refusal string }{
		{"KexAlgorithms diffie-hellman-group16-sha512", ""},
		{"KexAlgorithms diffie-hellman-group-exchange-sha256", ""},
		{"Banner /etc/services\nRekeyLimit 16", ""},
		{"KexAlgorithms diffie-hellman-group18-sha512", "add curve25519-sha256 to KexAlgorithms"},
		{"Ciphers aes128-ctr\nMACs umac-128-etm@openssh.com", "add hmac-sha2-256-etm@openssh.com to MACs"},
		{"PasswordAuthentication yes\nAuthenticationMethods publickey,password", "a password or a code"},
	} {
		t.Run(c.config, func(t *testing.T) {
			r := start(t, setup{Options: sshd.Options{Config: []string{c.config}}})
			if c.refusal == "" {
				equal(t, r.run("echo in").Stdout, "in\n")
			} else {
				r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, c.refusal)
			}
		})
	}
}

// A real sshd needs the machine's own PAM files for this, so a server of x/crypto stands in.
func TestKeyboardInteractiveStepWithoutQuestions(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	data, err := os.ReadFile(r.sshd.KeyFile)
	must(t, err)
	hostKey, err := ssh.ParsePrivateKey(data)
	must(t, err)
	challenge := func(c ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		if c.User() == "asked" {
			_, err := ask("", "", []string{"Code: "}, []bool{false})
			return nil, fmt.Errorf("wrong code: %w", err)
		}
		_, err := ask("", "Welcome", nil, nil)
		return nil, err
	}
	server := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
		return nil, &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: challenge}}
	}}
	server.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", sshd.Host+":0")
	must(t, err)
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if _, _, requests, err := ssh.NewServerConn(conn, server); err == nil {
					ssh.DiscardRequests(requests)
				}
			}()
		}
	}()
	port := listener.Addr().(*net.TCPAddr).Port
	r.reconfigure(nil, entry("greeted", port, "greeted", ""), entry("asked", port, "asked", ""))
	_, err = r.Command("trust", "greeted")
	must(t, err)
	_, err = r.Command("trust", "asked")
	r.wantError(err, protocol.CodeToolFailed, "a password or a code")
}

func TestOtherLoginShells(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"zsh", "tcsh", "fish", "dash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, err := exec.LookPath(name)
			must(t, err)
			forced := fmt.Sprintf(`ForceCommand SHELL=%[1]s exec %[1]s -c "$SSH_ORIGINAL_COMMAND"`, path)
			r := start(t, setup{Options: sshd.Options{Config: []string{forced}}})
			// These keep zsh from offering its set-up, and fish from reading every manual page.
			r.run("touch ~/.zshrc; mkdir -p ~/.local/share/fish/generated_completions")
			equal(t, r.run("echo 'a  b'; exit 3"), execResult{Stdout: "a  b\n", ExitCode: 3})
			equal(t, r.run("printenv XAGENT_LOGIN | wc -l").Stdout, "1\n")

			sh := &shell{rig: r}
			r.ch.MustCall("ssh_shell_open", args{}, sh)
			sh.write("echo 你好 世界 | tr -d ' '\n")
			sh.until("你好世界\n")
			sh.write(`bash -c 'printf "%s? " Word; read -s p; echo "$p" >~/got'` + "\n")
			sh.until("Word? ")
			equal(t, sh.approve("marked-9\n"), hidden+"\n")
			r.awaitFile("got")
			equal(t, r.read("got"), "marked-9\n")
			equal(t, sh.approve("echo plain\n"), "echo plain\n")
		})
	}
}

func TestLocaleIsUTF8(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Options: sshd.Options{Config: []string{"AcceptEnv LANG LC_*"}}})
	equal(t, r.run("printf 你好 | wc -m").Stdout, "2\n")

	sh := start(t, setup{}).shell()
	sh.write("x=你好啊\x7f; echo $x has ${#x}\n")
	sh.until("你好 has 2\n")
}

func TestProgramsThatQueryTheTerminal(t *testing.T) {
	t.Parallel()
	sh := start(t, setup{}).shell()
	ask := func(query, end string) {
		sh.write(`read -rs -d ` + end + ` -p "$(printf '` + query + `')" a; echo "<${a:2}>"` + "\n")
	}
	ask(`\033[999;999H\033[6n`, "R")
	sh.until("<50;200>\n")
	ask(`\033[c`, "c")
	sh.until("<?1;2>\n")

	// A program that reads single keys knows Enter as a carriage return.
	sh.write("stty raw; printf 'ke%s: ' y; head -c 1 | od -An -tx1; stty sane\n")
	sh.until("key: ")
	sh.write("\n")
	sh.until(" 0d")
}
