package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
	"go.yaml.in/yaml/v3"
)

func TestShipImagesRunUnprivilegedAndHealthy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shipWrite(t, dir+"/storage.conf", fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q\nrootless_storage_path = %[1]q\n", dir+"/graph", dir+"/run"), 0)
	env := []string{"CONTAINERS_STORAGE_CONF=" + dir + "/storage.conf", "BUILDAH_ISOLATION=chroot"}
	buildah := func(args ...string) *exec.Cmd { return shipCommand(dir, env, append([]string{"buildah"}, args...)...) }
	t.Cleanup(func() { _, _ = buildah("rm", "--all").Run(), buildah("rmi", "--all", "--force").Run() })

	// The browser's image is left out, since it starts from Debian's.
	for _, name := range []string{"server", "database", "ssh", "telegram", "feishu", "weixin"} {
		shipOutput(t, shipCommand(harness.Root(), env, "deploy/image/build.sh", name, harness.Binary(t, name), "--pull-never", "--tag", name))
		var image struct {
			Docker struct {
				Config struct {
					User                  string
					Env, Entrypoint, Cmd  []string
					Volumes, ExposedPorts map[string]any
					Healthcheck           struct{ Test []string }
				}
			}
		}
		harness.Must(t, json.Unmarshal([]byte(shipOutput(t, buildah("inspect", "--type", "image", name))), &image))
		c := image.Docker.Config
		if c.User != "65532:65532" || c.Volumes["/data"] == nil || c.ExposedPorts[shipPorts[name]+"/tcp"] == nil || !slices.Contains(c.Env, "XAGENT_ADDR=:"+shipPorts[name]) {
			t.Errorf("the image of %s has %+v", name, c)
		}

		container := strings.TrimSpace(shipOutput(t, buildah("from", "--pull-never", name)))
		// The vfs driver keeps each layer and container as a plain folder.
		tmps, _ := filepath.Glob(dir + "/graph/vfs/dir/*/tmp")
		closed := func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || info.Mode() != os.ModeDir|os.ModeSticky|0o777
		}
		if len(tmps) == 0 || slices.ContainsFunc(tmps, closed) {
			t.Errorf("/tmp in the image of %s is missing, or its mode is not 1777", name)
		}
		// Chroot isolation shares the machine's network, so the service gets a loopback port.
		addr := harness.FreeAddr()
		// Two runs in one container race to make its mount points, so the health check gets a container of its own.
		checker := strings.TrimSpace(shipOutput(t, buildah("from", "--pull-never", name)))
		inside := func(container string, command ...string) *exec.Cmd {
			return buildah(append([]string{"run", "--env", "XAGENT_ADDR=" + addr, "--env", "XAGENT_API_KEY=" + harness.ConnectorKey, container, "--"}, command...)...)
		}
		service := inside(container, append(c.Entrypoint, c.Cmd...)...)
		var log bytes.Buffer
		service.Stderr, service.SysProcAttr = &log, &syscall.SysProcAttr{Setpgid: true}
		harness.Must(t, service.Start())
		func() {
			defer func() {
				_ = syscall.Kill(-service.Process.Pid, syscall.SIGTERM)
				if _ = service.Wait(); t.Failed() {
					t.Log(&log)
				}
			}()
			harness.Eventually(t, name+"'s own health check", func() bool {
				return inside(checker, c.Healthcheck.Test[1:]...).Run() == nil
			})
		}()
	}
}

// shipFleet starts each service as a deployment describes it, with loopback ports in place of its host names.
func shipFleet(t *testing.T, prepare func(name string, p *harness.Process) (config string)) map[string]*harness.Process {
	processes, moves := map[string]*harness.Process{}, []string{}
	for _, name := range shipServices {
		p := harness.NewProcess(t, harness.Binary(t, name), "start")
		processes[name], moves = p, append(moves, "//"+name+":"+shipPorts[name], "//"+p.Addr)
		if config := prepare(name, p); config != "" {
			shipWrite(t, p.Dir+"/config.yml", strings.NewReplacer(moves...).Replace(config), 0)
		}
		if p.Start(); strings.Contains(p.Log(), "unknown") {
			t.Errorf("%s has an unknown setting: %s", name, p.Log())
		}
	}
	return processes
}

func TestShipCompose(t *testing.T) {
	t.Parallel()
	var project struct {
		Services map[string]struct {
			Ports       []any
			Tmpfs       []string
			Environment map[string]string
			Build       struct{ Target string }
		}
	}
	noVariables := t.TempDir() + "/env"
	shipWrite(t, noVariables, "", 0)
	check := shipCommand(harness.Root(), nil, shipTool(t, "docker-compose"), "--env-file", noVariables, "config")
	check.Env = []string{"PATH=" + os.Getenv("PATH")}
	harness.Must(t, yaml.Unmarshal([]byte(shipOutput(t, check)), &project))
	for name, s := range project.Services {
		if (len(s.Ports) > 0) != (name == "server") || (shipPorts[name] != "" && s.Build.Target != name) {
			t.Errorf("%s publishes %v, and builds %q", name, s.Ports, s.Build.Target)
		}
		// Docker gives a tmpfs to root, with the mode of the image's folder, unless its options say otherwise.
		if shipPorts[name] != "" && !slices.Equal(s.Tmpfs, []string{"/tmp:uid=65532,gid=65532,mode=1777"}) {
			t.Errorf("the user of %s cannot write in its tmpfs %q", name, s.Tmpfs)
		}
		for key, value := range s.Environment {
			if value != "" && (strings.HasSuffix(key, "PASSWORD") || strings.HasSuffix(key, "KEY")) {
				t.Errorf("%s has a default for %s", name, key)
			}
		}
	}

	volumes := t.TempDir()
	for _, name := range append([]string{"postgres"}, shipServices...) {
		harness.Must(t, os.Mkdir(filepath.Join(volumes, name), 0o755))
	}
	keys := func(rotate ...string) {
		shipRun(t, harness.Root(), append([]string{"sh", "deploy/compose/keys.sh", volumes}, rotate...)...)
	}
	keys()
	generated := shipSums(t, volumes)
	if keys(); shipSums(t, volumes) != generated {
		t.Error("a second start changed the keys")
	}
	shipHas(t, "the database's URL", shipRead(t, volumes, "server/database.url"), ":"+strings.TrimSpace(shipRead(t, volumes, "postgres/password"))+"@postgres:")
	pg := harness.Postgres(t)
	shipWrite(t, volumes+"/server/database.url", pg.URL(pg.NewDatabase(t)), 0)

	fleet := shipFleet(t, func(name string, p *harness.Process) string {
		inVolume := strings.NewReplacer("/data", filepath.Join(volumes, name))
		p.Env = []string{inVolume.Replace("XAGENT_STATE_DIR=/data"), inVolume.Replace("XAGENT_DATA_DIR=/data"), "XAGENT_ADMIN_PASSWORD=" + harness.Password}
		for key, value := range project.Services[name].Environment {
			if value != "" {
				p.Env = append(p.Env, key+"="+strings.Replace(value, "/data/", inVolume.Replace("/data/"), 1))
			}
		}
		config, _ := os.ReadFile(filepath.Join(harness.Root(), "deploy/compose", name, "config.yml")) // the chat connectors have none
		return strings.ReplaceAll(string(config), " /data/", inVolume.Replace(" /data/"))
	})
	admin := shipAdmin(t, fleet["server"], harness.Password)
	shipAwaitOnline(admin, 6)

	// Rotating a key, as docs/operations.md has it.
	old := shipRead(t, volumes, "ssh/api.key")
	keys("ssh")
	harness.Eventually(t, "the connector to take its new key", func() bool { return strings.Contains(fleet["ssh"].Log(), "settings reloaded") })
	fleet["server"].Stop()
	fleet["server"].Start()
	harness.Eventually(t, "the server to take the new key", func() bool {
		var ssh struct{ Health, Protocol string }
		admin.Must("POST", "/connectors/resource.ssh/probe", nil, &ssh)
		return ssh.Health == "online" && ssh.Protocol != "" && shipRead(t, volumes, "ssh/api.key") != old
	})
}

func TestShipAlertsAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	shipRun(t, harness.Root(), shipTool(t, "promtool"), "test", "rules", "deploy/prometheus/alerts_test.yml")
	source := shipRun(t, harness.Root(), "grep", "-rhE", "--include=*.go", "--exclude=*_test.go", `"xagent_|counter\("`, "pkg", "services")
	for _, name := range regexp.MustCompile(`xagent_[a-z_]+`).FindAllString(shipRead(t, harness.Root(), "deploy/prometheus/alerts.yml")+shipRead(t, harness.Root(), "docs/operations.md"), -1) {
		// The chat layer puts its counters' names together.
		short := strings.TrimSuffix(strings.TrimPrefix(name, "xagent_chat_"), "_total")
		if !strings.Contains(source, `"`+name+`"`) && !strings.Contains(source, `counter("`+short+`"`) {
			t.Errorf("no service has the metric %s", name)
		}
	}
}
