package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

// shipImages is a store of buildah's that only one test uses.
type shipImages struct {
	t   *testing.T
	dir string
	env []string
}

type shipImageConfig struct {
	User                  string
	Env, Entrypoint, Cmd  []string
	Volumes, ExposedPorts map[string]any
	Healthcheck           struct{ Test []string }
}

func shipNewImages(t *testing.T) *shipImages {
	const storage = "[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q\nrootless_storage_path = %[1]q\n"
	dir := t.TempDir()
	shipWrite(t, dir+"/storage.conf", fmt.Sprintf(storage, dir+"/graph", dir+"/run"), 0)
	images := &shipImages{t, dir,
		[]string{"CONTAINERS_STORAGE_CONF=" + dir + "/storage.conf", "BUILDAH_ISOLATION=chroot"}}
	t.Cleanup(func() {
		_ = images.buildah("rm", "--all").Run()
		_ = images.buildah("rmi", "--all", "--force").Run()
	})
	return images
}

func (s *shipImages) buildah(args ...string) *exec.Cmd {
	return shipCommand(s.dir, s.env, append([]string{"buildah"}, args...)...)
}

// build makes a service's image from its binary, and checks its user, its volume and its port.
func (s *shipImages) build(repository, name, binary, port string) shipImageConfig {
	t := s.t
	shipOutput(t, shipCommand(repository, s.env, "deploy/image/build.sh", name, binary, "--pull-never", "--tag", name))
	var image struct {
		Docker struct{ Config shipImageConfig }
	}
	harness.Must(t, json.Unmarshal([]byte(shipOutput(t, s.buildah("inspect", "--type", "image", name))), &image))
	config := image.Docker.Config
	listens := config.ExposedPorts[port+"/tcp"] != nil && slices.Contains(config.Env, "XAGENT_ADDR=:"+port)
	if config.User != "65532:65532" || config.Volumes["/data"] == nil || !listens {
		t.Errorf("the image of %s has %+v", name, config)
	}
	return config
}

// inContainer makes a container of an image, and returns what prepares a command in it.
// Chroot isolation shares the machine's network, so the service gets a loopback address.
func (s *shipImages) inContainer(image, addr string) func(command ...string) *exec.Cmd {
	container := strings.TrimSpace(shipOutput(s.t, s.buildah("from", "--pull-never", image)))
	run := []string{
		"run", "--env", "XAGENT_ADDR=" + addr, "--env", "XAGENT_API_KEY=" + harness.ConnectorKey, container, "--",
	}
	return func(command ...string) *exec.Cmd { return s.buildah(slices.Concat(run, command)...) }
}

func (s *shipImages) runUntilHealthy(name string, config shipImageConfig) {
	t := s.t
	addr := harness.FreeAddr()
	service := s.inContainer(name, addr)(slices.Concat(config.Entrypoint, config.Cmd)...)
	// Two runs in one container race to make its mount points, so the health check gets a container of its own.
	checker := s.inContainer(name, addr)
	s.checkTmp(name)

	var log bytes.Buffer
	service.Stderr = &log
	service.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	harness.Must(t, service.Start())
	defer func() {
		_ = syscall.Kill(-service.Process.Pid, syscall.SIGTERM)
		_ = service.Wait()
		if t.Failed() {
			t.Log(&log)
		}
	}()
	harness.Eventually(t, name+"'s own health check", func() bool {
		return checker(config.Healthcheck.Test[1:]...).Run() == nil
	})
}

// checkTmp relies on the vfs driver, which keeps each layer and container as a plain folder.
func (s *shipImages) checkTmp(name string) {
	folders, err := filepath.Glob(s.dir + "/graph/vfs/dir/*/tmp")
	harness.Must(s.t, err)
	closed := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode() != os.ModeDir|os.ModeSticky|0o777
	}
	if len(folders) == 0 || slices.ContainsFunc(folders, closed) {
		s.t.Errorf("/tmp in the image of %s is missing, or its mode is not 1777", name)
	}
}

func TestShipImagesRunUnprivilegedAndHealthy(t *testing.T) {
	t.Parallel()
	names := []string{"server"}
	for _, connector := range shipConnectors {
		// An image with packages starts from Debian's, which the test would have to pull.
		if len(connector.Packages) == 0 {
			names = append(names, connector.Name)
		}
	}
	images := shipNewImages(t)
	for _, name := range names {
		config := images.build(harness.Root(), name, harness.Binary(t, name), shipPorts[name])
		images.runUntilHealthy(name, config)
	}
}
