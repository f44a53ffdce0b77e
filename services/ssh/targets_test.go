package main

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/api"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"golang.org/x/crypto/ssh"
)

func TestCardAndSkill(t *testing.T) {
	t.Parallel()
	empty := connectortest.Start(t, api.Definition(version, skill), "ssh_connector:\n")
	card, err := empty.Card(t.Context())
	must(t, err)
	equal(t, len(card.AuthFlows), 0)

	r := start(t, setup{})
	card, err = r.Card(t.Context())
	must(t, err)
	text, err := json.Marshal(card)
	must(t, err)
	r.noSecrets(string(text))
	files, err := r.Skill(t.Context(), card)
	must(t, err)
	var effects []string
	for _, tool := range card.Tools {
		effects = append(effects, strings.TrimPrefix(tool.ID, "ssh_")+":"+string(tool.Effect))
		equal(t, tool.Listing, map[string]string{"ssh_list": "resources"}[tool.ID])
	}
	equal(t, strings.Join(effects, " "),
		"list:read exec:exec shell_open:exec shell_write:exec shell_read:read "+
			"shell_signal:exec shell_resize:read shell_close:read upload:write download:read edit:write undo:write")
	contains(t, files["SKILL.md"], "ssh_exec", "host_key_changed")
}

func TestHostKeyIsPinnedUntilTrusted(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	r.run("true")
	r.sshd.ChangeHostKeys()
	r.Restart()
	r.ch = r.Reopen(r.ch.ID, client.Host{})
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeHostKeyChanged, "xagent-ssh-connector trust web1")
	r.awaitStatus("web1", protocol.StatusError)
	equal(t, r.sshd.Logins(), 1)

	_, err := r.Command("trust", "web1", "--fingerprint", "SHA256:"+strings.Repeat("A", 43))
	r.wantError(err, protocol.CodeToolFailed, "no key with that fingerprint")
	if _, err := r.Command("trust", "nowhere"); err == nil {
		t.Error("an unknown target was trusted")
	}
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeHostKeyChanged, "trust")

	out, err := r.Command("trust", "web1")
	must(t, err)
	contains(t, out, ssh.FingerprintSHA256(r.sshd.HostKeys[ssh.KeyAlgoED25519]))
	r.awaitStatus("web1", protocol.StatusConnected)
	equal(t, r.run("echo trusted").Stdout, "trusted\n")

	// A pin of a type that is not the preferred one raises no false alarm.
	_, err = r.Command("trust", "web1", "--fingerprint", ssh.FingerprintSHA256(r.sshd.HostKeys[ssh.KeyAlgoRSA]))
	must(t, err)
	r.sshd.Restart()
	equal(t, r.run("echo rsa").Stdout, "rsa\n")

	pins, _ := filepath.Glob(filepath.Join(r.Dir, "state/host_keys/*"))
	for content, words := range map[string]string{`{"format":2}`: "newer version", "": "damaged"} {
		must(t, os.WriteFile(pins[0], []byte(content), 0o600))
		r.sshd.Restart()
		r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, words)
	}
}

func TestFingerprintInAdvance(t *testing.T) {
	t.Parallel()
	r := start(t, setup{target: "host_key_fingerprint: SHA256:" + strings.Repeat("A", 43)})
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeHostKeyChanged, "host_key_fingerprint")
	equal(t, r.sshd.Logins(), 0)
	if _, err := r.Command("trust", "web1"); err == nil || !strings.Contains(err.Error(), "host_key_fingerprint") {
		t.Errorf("trust gave %v", err)
	}
	for kind, key := range r.sshd.HostKeys {
		r.reconfigure(nil, r.entry("web1", `host_key_fingerprint: "256 `+ssh.FingerprintSHA256(key)+` comment (TYPE)"`))
		equal(t, r.run("echo "+kind).Stdout, kind+"\n")
	}
}

func TestJumpHost(t *testing.T) {
	t.Parallel()
	r, gate := start(t, setup{}), sshd.Start(t, sshd.Options{})
	gate.InstallKey(r.Dir, "gate")
	bastion := strings.NewReplacer(keyName, "gate", access+",", "").Replace(entry("bastion", gate.Port, gate.User, ""))
	r.reconfigure(nil, r.entry("web1", "jump_host: Bastion"), bastion)
	equal(t, r.run("echo $HOME").Stdout, r.sshd.Home+"\n")
	equal(t, gate.Logins(), 1)
	card, err := r.Card(t.Context())
	must(t, err)
	equal(t, len(card.AuthFlows[0].Resources), 1)

	for key, server := range map[string]*sshd.Server{"bastion": gate, "web1": r.sshd} {
		server.ChangeHostKeys()
		r.fails("ssh_exec", args{"command": "true"}, protocol.CodeHostKeyChanged, "trust "+key)
		_, err := r.Command("trust", key)
		must(t, err)
		equal(t, r.run("echo through").Stdout, "through\n")
	}
	r.sshd.Stop()
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, "jump host cannot reach")
	gate.Stop()
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed,
		`at the jump host "bastion": the host cannot be reached: connection refused`)
}

func TestReloadTouchesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	sh := r.shell()
	r.reconfigure([]string{"exec_timeout_seconds: 45"}, r.entry("web1", "label: Renamed"),
		r.entry("web2", ""), entry("nobody", r.port, "no_such_account", ""))
	connectortest.Eventually(t, "the new target's probe", func() bool { return r.sshd.Logins() == 2 })
	sh.write("echo st''ill\n")
	sh.until("still\n")
	login(login(r.ch, "web2"), "nobody")
	r.fails("ssh_exec", args{"command": "true", "resource_key": "nobody"},
		protocol.CodeToolFailed, "refused the connector's key")
	r.fails("ssh_shell_read", args{"shell_id": sh.ID, "resource_key": "web2"},
		protocol.CodeInvalidArguments, `on "web1"`)
	r.exec(args{"command": "true", "resource_key": "web2"})
	equal(t, r.status("web1").Label, "Renamed")
	equal(t, r.sshd.Logins(), 2)

	r.reconfigure(nil, r.entry("web2", ""))
	r.fails("ssh_exec", args{"command": "true", "resource_key": "web1"}, protocol.CodeResourceNotFound, "no longer")
	r.reconfigure(nil, r.entry("web1", ""))
	connectortest.Eventually(t, "the removed target's shell to end", func() bool { return !r.alive("shell") })
	equal(t, r.Reconfigure(config([]string{"audit_shell_input: some"}, r.entry("web1", ""))), false)
}

func TestKeysReloadLive(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	path := filepath.Join(r.Dir, "keys", keyName)
	must(t, os.Chmod(path, 0o644))
	r.awaitStatus("web1", protocol.StatusError)
	r.fails("ssh_exec", args{"command": "true"}, protocol.CodeToolFailed, "check-config")
	contains(t, r.Log(), "mode 0644", "chmod 600 keys/*")
	must(t, os.Chmod(path, 0o400))
	r.awaitStatus("web1", protocol.StatusConnected)
	r.run("true")

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame "))
	must(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	must(t, err)
	r.sshd.Authorize(public)
	must(t, os.Remove(path))
	must(t, os.WriteFile(path,
		[]byte("\ufeff"+strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", " \r\n")), 0o600))
	connectortest.Eventually(t, "the locked key's refusal", func() bool {
		_, after, _ := strings.Cut(r.Log(), "set private_key_passphrase")
		return strings.Contains(after, "settings reloaded")
	})
	r.reconfigure(nil, r.entry("web1", "private_key_passphrase: wrong"))
	contains(t, r.Log(), "does not open")
	must(t, os.WriteFile(filepath.Join(r.Dir, "passphrase"), []byte("open sesame \n"), 0o600))
	r.reconfigure(nil, r.entry("web1", "private_key_passphrase_file: passphrase"))
	r.run("true")
	contains(t, r.sshd.Log(), ssh.FingerprintSHA256(public))
}

func TestBrokenTargetsSpareTheOthers(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	keys := filepath.Join(r.Dir, "keys")
	r.sshd.InstallKey(r.Dir, "real")
	must(t, os.Symlink("real", keys+"/link"))
	must(t, os.Mkdir(keys+"/..data", 0o700))
	must(t, os.Link(keys+"/real", keys+"/..data/mounted"))
	must(t, os.Symlink("..data/mounted", keys+"/mounted"))
	must(t, os.Mkdir(keys+"/folder", 0o700))
	must(t, os.WriteFile(keys+"/junk", []byte("junk"), 0o600))
	must(t, os.WriteFile(keys+"/public", ssh.MarshalAuthorizedKey(r.sshd.HostKeys[ssh.KeyAlgoED25519]), 0o600))
	with := func(key, old, changed string) string { return strings.Replace(r.entry(key, ""), old, changed, 1) }
	broken := map[string]string{
		with("a", keyName,
			"absent"): `"a" is refused: its private key does not exist; put it in place with: install`,
		with("b", keyName, "../keys/real"):       `"b" is refused: its private key must be given as a bare file name`,
		with("c", keyName, "link"):               `"c" is refused: its private key is a symbolic link`,
		with("d", keyName, "folder"):             `"d" is refused: its private key is not a regular file`,
		with("e", keyName, "junk"):               `make one with: ssh-keygen`,
		with("f", keyName, "public"):             `"f" is refused: its private key is a public key`,
		with("g", "port: ", "port: x"):           `"g" is refused: port must be`,
		with("h", "host: ", "host: me@"):         `"h" is refused: host must be`,
		with("i", "sha256:", "sha256:zz"):        `a token of target "i" is ignored`,
		r.entry("j", "jump_host: j"):             `"j" is refused: its jump_host settings lead in a circle`,
		r.entry("k", "jump_host: a"):             `"k" is refused: its jump host "a" is refused`,
		r.entry("l", "jump_host: none"):          `"l" is refused: jump_host must be`,
		r.entry("m", "host_key_fingerprint: no"): `"m" is refused: host_key_fingerprint must be`,
		r.entry("WEB1", ""):                      `"WEB1" is taken by line 3`,
	}
	targets := []string{with("web1", keyName, "mounted")}
	for target := range broken {
		targets = append(targets, target)
	}
	must(t, os.WriteFile(filepath.Join(r.Dir, "config.yml"), []byte(config(nil, targets...)), 0o600))
	out, err := r.Command("check-config")
	if err == nil {
		t.Error("check-config passed refused targets")
	}
	contains(t, out, "ssh-keygen -t ed25519 -f keys/junk")
	for _, words := range broken {
		contains(t, out, words)
	}
	r.noSecrets(out)
	r.Restart()
	r.ch = r.Reopen(r.ch.ID, client.Host{})
	equal(t, r.run("echo fine").Stdout, "fine\n")
}
