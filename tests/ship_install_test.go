package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

const shipNobody = 65534

// shipInstaller pipes a catalog's install.sh to sh. It never runs as root, so it cannot touch the machine's users
// or units.
type shipInstaller struct {
	t                        *testing.T
	url, script, dir, prefix string
	// corrupt makes the catalog serve each archive with one byte changed.
	corrupt atomic.Bool
}

func shipNewInstaller(t *testing.T, catalog string) *shipInstaller {
	dir, err := os.MkdirTemp("", "xagent-install-")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		harness.Must(t, os.Chown(dir, shipNobody, shipNobody))
	}
	in := &shipInstaller{
		t:      t,
		script: shipRead(t, catalog, "install.sh"),
		dir:    dir,
		prefix: filepath.Join(dir, "my prefix"),
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := os.ReadFile(filepath.Join(catalog, r.URL.Path))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		if in.corrupt.Load() && strings.HasSuffix(r.URL.Path, ".tar.gz") {
			data[len(data)/2]++
		}
		_, _ = w.Write(data)
	}))
	t.Cleanup(web.Close)
	in.url = web.URL
	return in
}

func (in *shipInstaller) bare(args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-s", "--"}, args...)...)
	cmd.Dir = in.dir
	cmd.Stdin = strings.NewReader(in.script)
	cmd.Env = []string{"PATH=" + in.dir + "/fakes:/usr/bin:/bin", "HOME=" + in.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: shipNobody, Gid: shipNobody}
	}
	return cmd
}

func (in *shipInstaller) command(args ...string) *exec.Cmd {
	return in.bare(append([]string{"--catalog", in.url + "/", "--prefix", in.prefix, "--yes"}, args...)...)
}

func (in *shipInstaller) run(args ...string) string {
	in.t.Helper()
	return shipOutput(in.t, in.command(args...))
}

func (in *shipInstaller) config(service string) string {
	return filepath.Join(in.prefix, "etc/xagent", service, "config.yml")
}

func (in *shipInstaller) process(service string) *harness.Process {
	program := filepath.Join(in.prefix, "bin", shipProgram(service))
	return harness.NewProcess(in.t, program, "start", "--config", in.config(service))
}

func shipInstallerRefuses(t *testing.T, catalog string) {
	in := shipNewInstaller(t, catalog)
	shipWrite(t, catalog+"/newer/versions.json", `{"format": 2}`, 0)
	shipWrite(t, catalog+"/page/versions.json", `<html>`, 0)
	for args, want := range map[string]string{
		"--connectors ssh,mail":            "no service 'mail'",
		"--connectors ssh,telegram@7.7.7":  "cannot download connector/telegram/7.7.7",
		"--connectors ssh@../x":            "not a version",
		"--connectors none --no-server":    "nothing to install",
		"--connectors":                     "needs a value",
		"--frob":                           "unknown option",
		"--rollback ssh":                   "no previous",
		"--prefix a%b":                     "may not hold",
		"--catalog " + in.url + "/missing": "cannot download versions.json",
		"--catalog " + in.url + "/newer":   "newer format",
		"--catalog " + in.url + "/page":    "not xAgent's",
	} {
		shipFails(t, in.command(strings.Fields(args)...), want)
	}
	shipFails(t, in.bare(), "--catalog is needed")
	shipFails(t, in.bare("--catalog", in.url, "--prefix", in.prefix), "pass --yes")
	if left := shipSums(t, in.dir); left != "" {
		t.Errorf("refused installs left %s", left)
	}
}

func shipInstallerUnits(t *testing.T, catalog string) {
	in := shipNewInstaller(t, catalog)
	units := filepath.Join(in.prefix, "lib")
	calls := in.dir + "/calls"
	for _, name := range []string{"useradd", "chown", "systemctl"} {
		shipWrite(t, in.dir+"/fakes/"+name, "#!/bin/sh\necho "+name+` "$@" >>`+calls+"\n", 0o755)
	}
	// The test starts the services in systemd's place, since the installer waits until they are healthy.
	in.run("--connectors", "ssh,browser", "--no-server")
	for _, name := range []string{"ssh", "browser"} {
		p := in.process(name)
		moved := strings.Replace(shipRead(t, in.config(name)), "127.0.0.1:"+shipPorts[name], p.Addr, 1)
		shipWrite(t, in.config(name), moved, 0)
		p.Start()
	}
	withSystemd := []string{"--systemd", "--unit-dir", units}
	in.run(withSystemd...)
	for _, name := range []string{"ssh", "browser"} {
		user := "xagent-" + name
		state := in.prefix + "/var/xagent/" + name
		shipHas(t, "the system's calls", shipRead(t, calls),
			"nologin "+user+"\n", "chown -hR "+user+":"+user+" "+state+"\n",
			"systemctl enable --quiet "+user+".service", "systemctl restart "+user+".service")
		unit := filepath.Join(units, user+".service")
		shipHas(t, unit, shipRead(t, unit), "User="+user+"\n", `ReadWritePaths="`+state+"\"\n",
			"ProtectSystem=strict", "NoNewPrivileges=yes", "CapabilityBoundingSet=\n")
		apiEqual(t, "whether "+name+" may compile code",
			!strings.Contains(shipRead(t, unit), "MemoryDeny"), name == "browser")
		apiEqual(t, "whether "+name+" owns a folder of keys",
			strings.Contains(shipRead(t, calls), name+"/keys\n"), name == "ssh")
		out, err := exec.Command("systemd-analyze", "verify", "--man=no", unit).CombinedOutput()
		if err != nil || strings.Contains(string(out), user) {
			t.Errorf("systemd-analyze, of Debian's package systemd: %v\n%s", err, out)
		}
	}
	harness.Must(t, os.Remove(calls))
	in.run(withSystemd...)
	if strings.Contains(shipRead(t, calls), "restart") {
		t.Error("a run that changed nothing restarted a service")
	}
}
