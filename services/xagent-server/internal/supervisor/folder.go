package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

// portFile has the port that a connector listened on last.
const portFile = "port"

// prepare gives a connector its folder, and the first time a config file for the admin to edit.
func (s *Supervisor) prepare(name string) error {
	dir := filepath.Join(s.dir, name)
	if err := secret.PrivateDir(dir); err != nil {
		return err
	}
	file := filepath.Join(dir, "config.yml")
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	config := emptyConfig(name)
	if name == "database" {
		if err := createSample(filepath.Join(dir, sampleFile)); err != nil {
			return fmt.Errorf("create the sample database: %w", err)
		}
		config += sampleConfig
	}
	return os.WriteFile(file, []byte(config), 0o600)
}

// configTraits say how a connector reads its config file.
type configTraits struct {
	root    string
	reloads bool
}

func emptyConfig(name string) string {
	traits, shipped := shippedConfigs[name]
	if !shipped {
		traits = configTraits{root: name + "_connector"}
	}
	changes := "Changes need a restart of the server."
	if traits.reloads {
		changes = "Changes apply without a restart."
	}
	return "# " + changes + " The server sets addr, api_key and state_dir.\n" + traits.root + ":\n"
}

// address is where the connector in dir listened last, so that its registration stays true, or else any free port.
func address(ctx context.Context, dir string) string {
	last, _ := os.ReadFile(filepath.Join(dir, portFile))
	port, _ := strconv.Atoi(string(last))
	if addr := "127.0.0.1:" + strconv.Itoa(port); TryAddress(ctx, addr) == nil {
		return addr
	}
	return "127.0.0.1:0"
}

// rememberPort may fail: the connector then gets another port next time.
func rememberPort(dir, addr string) {
	_, port, _ := net.SplitHostPort(addr)
	_ = os.WriteFile(filepath.Join(dir, portFile), []byte(port), 0o600)
}

// TryAddress reports why nothing could listen on addr now.
func TryAddress(ctx context.Context, addr string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}
