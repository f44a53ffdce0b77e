package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
	"go.yaml.in/yaml/v3"
)

// shipFleet starts each service as a deployment describes it, with loopback ports in place of its host names.
func shipFleet(
	t *testing.T, prepare func(name string, p *harness.Process) (config string),
) map[string]*harness.Process {
	processes := map[string]*harness.Process{}
	var moves []string
	for _, name := range shipServices {
		p := harness.NewProcess(t, harness.Binary(t, name), "start")
		processes[name] = p
		moves = append(moves, "//"+name+":"+shipPorts[name], "//"+p.Addr)
		config := prepare(name, p)
		shipWrite(t, p.Dir+"/config.yml", strings.NewReplacer(moves...).Replace(config), 0)
		p.Start()
		if strings.Contains(p.Log(), "unknown") {
			t.Errorf("%s has an unknown setting: %s", name, p.Log())
		}
	}
	return processes
}

type shipComposeProject struct {
	Services map[string]struct {
		Ports       []any
		Tmpfs       []string
		Environment map[string]string
		Build       struct{ Target string }
		Volumes     []struct{ Source, Target string }
	}
}

// shipReadCompose has Compose check and expand a repository's file, with no variable set.
func shipReadCompose(t *testing.T, repository string) (project shipComposeProject) {
	t.Helper()
	noVariables := t.TempDir() + "/env"
	shipWrite(t, noVariables, "", 0)
	check := shipCommand(repository, nil, shipTool(t, "docker-compose"), "--env-file", noVariables, "config")
	check.Env = []string{"PATH=" + os.Getenv("PATH")}
	harness.Must(t, yaml.Unmarshal([]byte(shipOutput(t, check)), &project))
	return project
}

func TestShipCompose(t *testing.T) {
	t.Parallel()
	project := shipReadCompose(t, harness.Root())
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
	keys()
	if shipSums(t, volumes) != generated {
		t.Error("a second start changed the keys")
	}
	password := strings.TrimSpace(shipRead(t, volumes, "postgres/password"))
	shipHas(t, "the database's URL", shipRead(t, volumes, "server/database.url"), ":"+password+"@postgres:")
	pg := harness.Postgres(t)
	shipWrite(t, volumes+"/server/database.url", pg.URL(pg.NewDatabase(t)), 0)

	fleet := shipFleet(t, func(name string, p *harness.Process) string {
		volume := filepath.Join(volumes, name)
		p.Env = []string{
			"XAGENT_STATE_DIR=" + volume,
			"XAGENT_DATA_DIR=" + volume,
			"XAGENT_ADMIN_PASSWORD=" + harness.Password,
		}
		for key, value := range project.Services[name].Environment {
			if value != "" {
				p.Env = append(p.Env, key+"="+strings.Replace(value, "/data/", volume+"/", 1))
			}
		}
		config := shipRead(t, harness.Root(), "deploy/compose", name, "config.yml")
		return strings.ReplaceAll(config, " /data/", " "+volume+"/")
	})
	admin := shipAdmin(t, fleet["server"], harness.Password)
	shipAwaitOnline(admin, len(shipConnectors))

	// Rotating a key, as docs/operations.md has it.
	old := shipRead(t, volumes, "ssh/api.key")
	keys("ssh")
	harness.Eventually(t, "the connector to take its new key", func() bool {
		return strings.Contains(fleet["ssh"].Log(), "settings reloaded")
	})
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
	source := shipRun(t, harness.Root(),
		"grep", "-rhE", "--include=*.go", "--exclude=*_test.go", `"xagent_|counter\("`, "pkg", "services")
	alerts := shipRead(t, harness.Root(), "deploy/prometheus/alerts.yml")
	docs := shipRead(t, harness.Root(), "docs/operations.md")
	for _, name := range regexp.MustCompile(`xagent_[a-z_]+`).FindAllString(alerts+docs, -1) {
		// The chat layer puts its counters' names together.
		short := strings.TrimSuffix(strings.TrimPrefix(name, "xagent_chat_"), "_total")
		if !strings.Contains(source, `"`+name+`"`) && !strings.Contains(source, `counter("`+short+`"`) {
			t.Errorf("no service has the metric %s", name)
		}
	}
}
