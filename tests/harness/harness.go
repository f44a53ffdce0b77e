// Package harness builds the binaries, runs them as processes on loopback, and talks to the server over REST.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/testbed/mariadb"
	"github.com/xagent-fleet/xagent/testbed/postgres"
)

var (
	builds   sync.Map // by service, a func() (string, error) that runs once
	stopMu   sync.Mutex
	stoppers []func()
)

// Main runs a package's tests, and then stops the servers that they shared.
func Main(m *testing.M) {
	code := m.Run()
	for _, stop := range stoppers {
		stop()
	}
	os.Exit(code)
}

// Root is the repository's folder.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			break
		}
	}
	return dir
})

// Binary builds a service, once in a run, and returns its path. The service is "server" or a connector's name.
// If XAGENT_TEST_BINARIES names a folder, such as that of another release, the binary is taken from there.
func Binary(t testing.TB, service string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(service, sync.OnceValues(func() (string, error) {
		name := "xagent-" + service + "-connector"
		source := service
		if service == "server" {
			name = "xagent-server"
			source = "xagent-server"
		}
		if dir := os.Getenv("XAGENT_TEST_BINARIES"); dir != "" {
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(Root(), dir)
			}
			return exec.LookPath(filepath.Join(dir, name))
		}
		// The folder outlasts the run, so that an unchanged binary is not linked again.
		path := filepath.Join(Root(), ".tools", "test-bin", name)
		cmd := exec.Command("go", "build", "-trimpath", "-o", path, "./services/"+source)
		cmd.Dir = Root()
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	Must(t, err)
	return path
}

// Install copies the binaries of some services into a new folder, and returns that.
func Install(t testing.TB, services ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, service := range services {
		from := Binary(t, service)
		// Another process does the writing: a file that this one had open for it could not be run while a fork
		// inherits that.
		if out, err := exec.Command("cp", from, dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return dir
}

func shared[S interface{ Stop() }](start func() (S, error)) func(testing.TB) S {
	once := sync.OnceValues(func() (S, error) {
		s, err := start()
		if err == nil {
			stopMu.Lock()
			defer stopMu.Unlock()
			stoppers = append(stoppers, s.Stop)
		}
		return s, err
	})
	return func(t testing.TB) S {
		t.Helper()
		s, err := once()
		Must(t, err)
		return s
	}
}

// Postgres and MariaDB return the server that a run's tests share. Each test makes databases of its own.
var (
	Postgres = shared(postgres.Start)
	MariaDB  = shared(mariadb.Start)
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until ok, and fails the test if that takes a minute.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	connectortest.Eventually(t, what, ok)
}
