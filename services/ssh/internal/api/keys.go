package api

import (
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver/openssh"
)

const (
	keysFolder      = "keys"
	maxKeyFileBytes = 64 << 10
)

// keyring reads each key once for one loading of the settings, since a passphrase is slow by design.
type keyring struct {
	dir  string
	read map[keyID]crypto.Signer
}

type keyID struct {
	file       string
	passphrase secret.Value
}

func newKeyring(configDir string) *keyring {
	return &keyring{dir: filepath.Join(configDir, keysFolder), read: map[keyID]crypto.Signer{}}
}

// load returns a target's key. Its errors are logged, so they call the file keys/NAME.
func (k *keyring) load(t targetSettings) (crypto.Signer, error) {
	passphrase := t.Passphrase
	if t.PassphraseFile != "" {
		data, err := os.ReadFile(string(t.PassphraseFile))
		if err != nil {
			return nil, fmt.Errorf("private_key_passphrase_file cannot be read: %s", secret.Reason(err))
		}
		passphrase = secret.Value(strings.Trim(string(usertext.Decode(data)), "\r\n"))
	}
	id := keyID{file: t.PrivateKey, passphrase: passphrase}
	if key := k.read[id]; key != nil {
		return key, nil
	}
	data, err := k.readFile(t.PrivateKey)
	if err != nil {
		return nil, keyError(err)
	}
	key, err := openssh.ParseKey(data, passphrase)
	if err != nil {
		return nil, keyError(err)
	}
	k.read[id] = key
	return key, nil
}

// certificate returns the file that OpenSSH's client would offer with a key, or "" if there is none.
func (k *keyring) certificate(name string) string {
	path := filepath.Join(k.dir, name+"-cert.pub")
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxKeyFileBytes {
		return ""
	}
	data, _ := os.ReadFile(path) // the key alone may do
	return string(data)
}

// keyError completes a cause, which says what is wrong with a key and which command mends that.
func keyError(cause error) error {
	hint := ""
	if strings.Contains(cause.Error(), "NAME") {
		hint = "; NAME is the value of private_key"
	}
	return fmt.Errorf("its private key %w (run in the config file's folder%s)", cause, hint)
}

func (k *keyring) readFile(name string) ([]byte, error) {
	const install = "install -D -m 600 SOURCE keys/NAME"
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`) {
		return nil, errors.New("must be given as a bare file name in private_key; " +
			"put the file in place with: " + install)
	}
	path := filepath.Join(k.dir, name)
	// Kubernetes mounts each file of a Secret as a link of just this form.
	if link, _ := os.Readlink(path); link == "..data/"+name {
		path = filepath.Join(k.dir, link)
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist; put it in place with: " + install)
	case err != nil:
		return nil, unreadable(err)
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errors.New("is a symbolic link, not a regular file; replace it with: rm keys/NAME && " + install)
	case !info.Mode().IsRegular() || info.Size() > maxKeyFileBytes:
		return nil, errors.New("is not a regular file of at most 64 KiB; " +
			"move it away, and put the key in place with: " + install)
	case info.Mode() != 0o400 && info.Mode() != 0o600 && runtime.GOOS != "windows":
		return nil, fmt.Errorf("has mode %04o, not 0400 or 0600; fix it with: chmod 600 keys/*", info.Mode().Perm())
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func unreadable(err error) error {
	return fmt.Errorf("cannot be read (%s); give it to the connector's account with: sudo chown -R %d keys",
		secret.Reason(err), os.Geteuid())
}
