package tests

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func shipVersion(t *testing.T, repository, service string) string {
	folder := strings.Replace(service, "server", "xagent-server", 1)
	return strings.TrimSpace(shipRead(t, repository, "services", folder, "VERSION"))
}

// TestShipCatalog follows one catalog from make dist through installs, an upgrade and a rollback.
func TestShipCatalog(t *testing.T) {
	t.Parallel()
	repository := shipRepository(t)
	catalog := t.TempDir()
	dist := func(dir, out string, more ...string) {
		shipRun(t, dir, append([]string{"make", "dist", "DIST=" + out, "PLATFORMS=" + shipPlatform}, more...)...)
	}
	dist(repository, catalog)
	first := shipVersion(t, repository, "ssh")

	t.Run("layout", func(t *testing.T) {
		var index struct {
			Services map[string]struct{ Path, Latest string }
		}
		harness.Must(t, json.Unmarshal([]byte(shipRead(t, catalog, "versions.json")), &index))
		const extensions = 1
		if len(index.Services) != len(shipServices)+extensions ||
			index.Services["ssh"].Path != "connector/ssh" || index.Services["server"].Path != "server" {
			t.Errorf("versions.json: %+v", index)
		}
		for _, s := range index.Services {
			folder := filepath.Join(catalog, s.Path, s.Latest)
			checked := shipRun(t, folder, "sha256sum", "--check", "--strict", "SHA256SUMS")
			shipHas(t, s.Path, checked, "release.json: OK", "xagent-")
		}
		version := shipVersion(t, repository, "browser")
		path := filepath.Join(catalog, "browser-extension", version, "xagent-browser-extension_"+version+".zip")
		extension, err := zip.OpenReader(path)
		harness.Must(t, err)
		defer extension.Close()
		manifest, err := fs.ReadFile(extension, "manifest.json")
		harness.Must(t, err)
		shipHas(t, "the manifest", string(manifest), `"version": "`+strings.Split(version, "-")[0]+`"`)
	})

	t.Run("reproducible", func(t *testing.T) {
		again := t.TempDir()
		dist(shipClone(t, repository), again, "SERVICE=ssh")
		if a, b := shipSums(t, catalog+"/connector/ssh"), shipSums(t, again+"/connector/ssh"); a != b {
			t.Errorf("two clones built\n%s\nand\n%s", a, b)
		}
	})

	t.Run("the installed fleet answers a query", func(t *testing.T) { shipFleetAnswers(t, repository, catalog) })

	t.Run("upgrade and rollback", func(t *testing.T) {
		in := shipNewInstaller(t, catalog)
		in.run("--connectors", "ssh", "--no-server")
		ssh := in.process("ssh")
		ssh.Start()
		ssh.Stop()
		own := func() string { return shipSums(t, in.prefix+"/etc") + shipSums(t, in.prefix+"/var") }
		others := func() string {
			released := regexp.MustCompile(`.*(/connector/ssh/9\.|versions\.json).*\n`)
			return released.ReplaceAllString(shipSums(t, catalog), "")
		}
		otherEntries := func() string {
			return regexp.MustCompile(`(?s)"ssh": \{.*?\}`).ReplaceAllString(shipRead(t, catalog, "versions.json"), "")
		}
		ownBefore := own()
		othersBefore := others()
		entriesBefore := otherEntries()
		wantVersion := func(version string) {
			t.Helper()
			shipHas(t, "the version", shipRun(t, in.prefix, "bin/xagent-ssh-connector", "version"), " "+version+" ")
			if own() != ownBefore {
				t.Error("the config or the state has changed")
			}
		}

		shipWrite(t, repository+"/services/ssh/VERSION", "9.0.0\n", 0)
		dist(repository, catalog, "SERVICE=ssh")
		if others() != othersBefore || otherEntries() != entriesBefore {
			t.Error("releasing ssh changed something else")
		}

		in.corrupt.Store(true)
		shipFails(t, in.command(), "checksum")
		in.corrupt.Store(false)
		wantVersion(first)
		in.run()
		in.run() // this must not make the new binary the previous one
		wantVersion("9.0.0")
		if names := shipRun(t, in.prefix, "ls", "-A", "bin"); names != "xagent-ssh-connector\n" {
			t.Errorf("bin has %s", names)
		}
		in.run("--rollback", "ssh")
		wantVersion(first)
		ssh.Start()
		ssh.Stop()
		ownBefore = own()
		in.run("--rollback=ssh")
		wantVersion("9.0.0")
		in.run("--connectors", " SSH@v"+first+", ", "--no-server")
		wantVersion(first)

		shipWrite(t, in.config("ssh"), "ssh_connector:\n  log_level: loud\n", 0)
		ownBefore = own()
		shipFails(t, in.command(), "refuses")
		wantVersion(first)
	})

	t.Run("bad input", func(t *testing.T) { shipInstallerRefuses(t, catalog) })
	t.Run("systemd", func(t *testing.T) { shipInstallerUnits(t, catalog) })
}

func shipFleetAnswers(t *testing.T, repository, catalog string) {
	in := shipNewInstaller(t, catalog)
	printed := in.run()
	processes := map[string]*harness.Process{}
	var moves []string
	for _, name := range shipServices {
		processes[name] = in.process(name)
		moves = append(moves, "127.0.0.1:"+shipPorts[name], processes[name].Addr)
		shipHas(t, "the installer's report", printed, "address: http://127.0.0.1:"+shipPorts[name])
	}
	shipWrite(t, in.config("server"), strings.NewReplacer(moves...).Replace(shipRead(t, in.config("server"))), 0)
	shipWrite(t, in.prefix+"/etc/xagent/database/empty.db", "", 0)
	const databases = "  databases: [{id: local, type: sqlite, path: empty.db}]\n"
	shipWrite(t, in.config("database"), shipRead(t, in.config("database"))+databases, 0)
	query := model.Use("db_query", harness.Object{"sql": "SELECT 6 * 7"})
	fake := model.Start(t, model.Script(query, model.Say("It is 42.")))
	processes["server"].Env = append(fake.Env(), "XAGENT_ADMIN_PASSWORD="+harness.Password)
	for _, name := range shipServices {
		processes[name].Start()
	}
	admin := shipAdmin(t, processes["server"], harness.Password)
	shipAwaitOnline(admin, len(shipConnectors))
	admin.Connect("resource.database", "database_login", harness.Object{"resource_key": "local"})
	session := admin.NewSession()
	answer := admin.Ask(session, "What is six times seven?")
	all := admin.Messages(session)
	if answer.Text != "It is 42." || !strings.Contains(all[len(all)-2].Text, "[[42]]") {
		t.Errorf("the session has %+v", all)
	}

	key := regexp.MustCompile(`:19095\n +key: +(\w{64})\n`).FindStringSubmatch(printed)
	if key == nil {
		t.Fatalf("no key is printed:\n%s", printed)
	}
	shipHas(t, "the config", shipRead(t, in.config("ssh")), key[1])
	c, err := client.New(processes["ssh"].URL, secret.Value(key[1]))
	harness.Must(t, err)
	card, err := c.Card(t.Context())
	harness.Must(t, err)
	head := strings.TrimSpace(shipRun(t, repository, "git", "rev-parse", "HEAD"))
	if card.Connector.Version != shipVersion(t, repository, "ssh") || card.Build.GitRev != head {
		t.Errorf("the Card has %+v, %+v", card.Connector, card.Build)
	}
}

func TestShipPublishesOnlyTheTaggedService(t *testing.T) {
	t.Parallel()
	origin := shipRepository(t)
	publish := func(dir, tag string) []string {
		return []string{"make", "-C", dir, "publish", "TAG=" + tag, "PLATFORMS=" + shipPlatform}
	}
	ssh := "services/ssh/v" + shipVersion(t, origin, "ssh")
	telegram := "services/telegram/v" + shipVersion(t, origin, "telegram")
	shipFails(t, shipCommand("", nil, publish(shipClone(t, origin), ssh)...), "not a clean checkout of the tag")
	shipRun(t, origin, "git", "tag", ssh)
	shipRun(t, origin, "git", "tag", telegram)

	// The hook lets another release push first, so that this one loses the race once.
	one, other := shipClone(t, origin), shipClone(t, origin)
	hook := one + "/.git/hooks/pre-push"
	publishOther := "'" + strings.Join(publish(other, telegram), "' '") + "'"
	shipWrite(t, hook, "#!/bin/sh\nrm \"$0\"\nunset GIT_DIR\n"+publishOther+"\n", 0o755)
	shipRun(t, "", publish(one, ssh)...)

	var folders []string
	for name := range strings.Lines(shipRun(t, origin, "git", "ls-tree", "-r", "--name-only", "catalog")) {
		if folder, ok := strings.CutSuffix(name, "/release.json\n"); ok {
			folders = append(folders, filepath.Dir(folder))
		}
	}
	if got := strings.Join(folders, " "); got != "connector/ssh connector/telegram" {
		t.Errorf("the catalog has %s", got)
	}
	shipHas(t, "versions.json", shipRun(t, origin, "git", "show", "catalog:versions.json"), `"ssh"`, `"telegram"`)
	release := "catalog:connector/ssh/" + shipVersion(t, origin, "ssh") + "/release.json"
	shipHas(t, "release.json", shipRun(t, origin, "git", "show", release), `"git_tag": "`+ssh+`"`)
	if changed := shipRun(t, one, "git", "status", "--porcelain"); changed != "" {
		t.Errorf("publishing changed the checkout: %s", changed)
	}
}

func TestShipMakeInstallOutlivesTheClone(t *testing.T) {
	t.Parallel()
	clone := shipRepository(t)
	prefix := filepath.Join(t.TempDir(), "my prefix")
	shipRun(t, clone, "make", "install", "PREFIX="+prefix)
	harness.Must(t, os.RemoveAll(clone))
	server := harness.NewProcess(t, prefix+"/bin/xagent-server", "up")
	server.Env = []string{"XAGENT_ADMIN_PASSWORD=" + harness.Password}
	server.Start()
	admin := shipAdmin(t, server, harness.Password)
	shipAwaitOnline(admin, len(shipConnectors))
	call := admin.Call("db_query", harness.Object{"sql": "SELECT city FROM customers WHERE id = 1"})
	shipHas(t, "the query", string(call.Result), "Lisbon")
	server.Stop()
}

func TestShipKitIsAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	repository := shipRepository(t)
	module := t.TempDir()
	shipRun(t, repository, "git", "tag", "pkg/v0.1.0")
	// Go unpacks the kit into a cache of the test's own, and takes the libraries from the usual one.
	cache := t.TempDir()
	libraries := "file://" + strings.TrimSpace(shipRun(t, module, "go", "env", "GOMODCACHE")) + "/cache/download"
	env := []string{
		"GOWORK=off", "GOMODCACHE=" + cache, "GOPROXY=" + libraries, "GOSUMDB=off",
		"GOPRIVATE=github.com/xagent-fleet/xagent",
		"GOFLAGS=-trimpath -buildvcs=false -modcacherw -mod=mod",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://github.com/xagent-fleet/xagent",
	}
	// The libraries are pinned as in the kit, so that the test needs only what building the kit has downloaded.
	_, pins, _ := strings.Cut(shipRead(t, repository, "pkg/go.mod"), "\n")
	const kit = "\nrequire github.com/xagent-fleet/xagent/pkg v0.1.0\n"
	shipWrite(t, module+"/go.mod", "module example.com/notes\n"+pins+kit, 0)
	shipWrite(t, module+"/go.sum", shipRead(t, repository, "pkg/go.sum"), 0)
	shipWrite(t, module+"/main.go", shipRead(t, repository, "pkg/examples/notes/main.go"), 0)
	shipOutput(t, shipCommand(module, env, "go", "build", "-o", "notes"))
	harness.Must(t, os.RemoveAll(repository))

	notes := harness.NewProcess(t, module+"/notes", "start")
	notes.Env = []string{"XAGENT_PASSPHRASE=open sesame"}
	notes.Start()
	shipRun(t, module, harness.Binary(t, "server"), "conformance", notes.URL)
}
