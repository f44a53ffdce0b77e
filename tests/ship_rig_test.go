package tests

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
	"go.yaml.in/yaml/v3"
)

const shipPlatform = runtime.GOOS + "/" + runtime.GOARCH

// shipListed is an entry of services/connectors.yml.
type shipListed struct {
	Name       string
	Port       string
	ConfigRoot string `yaml:"config_root"`
	Page       string
	Packages   []string
}

var shipConnectors = func() (list []shipListed) {
	text, err := os.ReadFile(filepath.Join(harness.Root(), "services/connectors.yml"))
	if err != nil {
		panic(err)
	}
	if err := yaml.Unmarshal(text, &list); err != nil {
		panic(err)
	}
	return list
}()

// shipServices are the connectors' names, and then the server's. shipPorts has the usual port of each.
var shipServices, shipPorts = func() (names []string, ports map[string]string) {
	ports = map[string]string{"server": "18888"}
	for _, connector := range shipConnectors {
		names = append(names, connector.Name)
		ports[connector.Name] = connector.Port
	}
	return append(names, "server"), ports
}()

func shipProgram(service string) string {
	if service == "server" {
		return "xagent-server"
	}
	return "xagent-" + service + "-connector"
}

// shipEnvironment has the Makefile's Go settings, and hides those of an outer make and of the developer's git.
var shipEnvironment = []string{
	"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false",
	"MAKEFLAGS=", "IMAGE_PREFIX=", "CATALOG_REMOTE=", "CATALOG_BRANCH=",
	"GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}

func shipCommand(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), shipEnvironment, env)
	return cmd
}

// shipOutput returns a command's standard output, and ends the test if it fails.
func shipOutput(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

func shipRun(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return shipOutput(t, shipCommand(dir, nil, args...))
}

func shipFails(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
		t.Fatalf("%v gave %v, want a failure with %q:\n%s", cmd.Args, err, want, out)
	}
}

// shipTool returns a program that mk/release.mk installs.
func shipTool(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(harness.Root(), ".tools", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is missing: run make %s", name, path)
	}
	return path
}

// shipRepository commits the work tree, as it is now, to a new repository.
func shipRepository(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	names := shipRun(t, harness.Root(), "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(names, "\x00") {
		from := filepath.Join(harness.Root(), name)
		if info, err := os.Stat(from); err == nil && info.Mode().IsRegular() {
			shipWrite(t, filepath.Join(dir, name), shipRead(t, from), info.Mode())
		}
	}
	shipRun(t, dir, "sh", "-c", "git init -q -b main && git add -A && git commit -q -m Import")
	return dir
}

func shipClone(t *testing.T, repository string) string {
	t.Helper()
	dir := t.TempDir()
	shipRun(t, dir, "git", "clone", "-q", repository, ".")
	return dir
}

func shipRead(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	harness.Must(t, err)
	return string(data)
}

func shipWrite(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(t, os.WriteFile(path, []byte(content), cmp.Or(mode, 0o644)))
}

// shipSums lists the checksum of each file under a folder.
func shipSums(t *testing.T, dir string) string {
	t.Helper()
	return shipRun(t, dir, "sh", "-c", "find . -type f -exec cksum {} + | sort -k3")
}

func shipHas(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func shipAdmin(t *testing.T, server *harness.Process, password string) *harness.Client {
	t.Helper()
	c := &harness.Client{T: t, URL: server.URL}
	var answer struct{ Token string }
	c.Must("POST", "/login", harness.Object{"username": "admin", "password": password}, &answer)
	c.Token = answer.Token
	return c
}

func shipAwaitOnline(admin *harness.Client, count int) {
	admin.T.Helper()
	type connector struct{ Health string }
	harness.Eventually(admin.T, "the connectors to be online", func() bool {
		all := harness.List[connector](admin, "/connectors")
		return len(all) == count && !slices.ContainsFunc(all, func(c connector) bool { return c.Health != "online" })
	})
}
