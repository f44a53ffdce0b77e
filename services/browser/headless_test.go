package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/leaktest"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/locale/localetest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
)

// TestMain lets a test run this binary as the connector.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_CONNECTOR") != "" {
		main()
		return
	}
	// These tests mostly wait for a page or an alarm, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "4")
	leaktest.Main(m)
}

func TestAddressRulesHoldForEveryRequest(t *testing.T) {
	t.Parallel()
	// The private service is a loopback listener of this test that allow_hosts does not list.
	private := must(net.Listen("tcp", "127.0.0.1:0"))
	defer private.Close()
	var reached atomic.Int32
	go func() {
		for conn, err := private.Accept(); err == nil; conn, err = private.Accept() {
			reached.Add(1)
			_ = conn.Close()
		}
	}()
	r := newRig(t, func(s *browsertest.Site) string {
		return fmt.Sprintf("browser_connector:\n  allow_hosts: [%q]\n", s.URL)
	})
	u := r.headless()
	direct := "http://" + private.Addr().String()
	named := strings.Replace(direct, "127.0.0.1", "looks-public.test", 1)
	redirect := r.site.Handle(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, named, http.StatusFound)
	})
	for _, url := range []string{
		direct,
		named,
		r.site.URL + redirect,
		strings.Replace(direct, "127.0.0.1", "0x7f.1", 1),
		strings.Replace(direct, "127.0.0.1", "localhost", 1),
	} {
		u.fails("browser_navigate", args{"url": url}, "allow_hosts")
	}
	u.visit(`<p id=out></p><iframe src="` + direct + `"></iframe><a href="` + named + `">Inside</a><script>
		const failure = (start) => new Promise((done) => { start().onerror = done });
		Promise.allSettled([fetch("` + direct + `", {mode: "no-cors"}), fetch("` + redirect + `", {mode: "no-cors"}),
			failure(() => Object.assign(new Image(), {src: "` + named + `"})), failure(() => new WebSocket("ws` +
		direct[4:] + `"))]).then(() => out.textContent = "All tried")</script>`)
	u.has(u.click(u.await("All tried"), `link "Inside"`), "allow_hosts")
	if reached.Load() > 0 {
		t.Fatalf("the private service got %d connections", reached.Load())
	}

	u.has(u.visit("Allowed"), "Allowed")
	if !r.Reconfigure("browser_connector:\n  allow_public: false\n") {
		t.Fatal("the settings were refused")
	}
	u.fails("browser_navigate", args{"url": r.site.URL}, "allow_hosts")
}

// running reports whether any process has the folder on its command line.
func running(dir string) bool {
	return bytes.Contains(must(exec.Command("ps", "-eww", "-o", "args").Output()), []byte("--user-data-dir="+dir))
}

func TestBrowserStartsOnUseAndEndsWhenIdle(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *browsertest.Site) string { return s.Config() + "  max_browsers: 1\n" })
	u := r.headless()
	if running(r.Dir) {
		t.Fatal("a login alone has started Chromium")
	}
	visits := r.site.URL + r.site.Handle(func(w http.ResponseWriter, req *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes", MaxAge: 3600})
		_, _ = w.Write([]byte("Cookies: (" + req.Header.Get("Cookie") + ")"))
	})
	u.has(u.do("browser_navigate", args{"url": visits}), "()")
	if !running(r.Dir) {
		t.Fatal("Chromium is not seen running")
	}
	r.headless().fails("browser_tabs", args{}, "max_browsers")

	r.Reconfigure(r.site.Config() + "  idle_timeout_seconds: 1\n")
	u.tabs()
	connectortest.Eventually(t, "the idle browser to end", func() bool { return !running(r.Dir) })
	u.Login("browser_headless", nil)
	u.has(u.do("browser_navigate", args{"url": visits}), "(seen=yes)")

	must(u.Link.Logout(t.Context(), u.ID, ""))
	connectortest.Eventually(t, "the profile to be deleted", func() bool {
		return !running(r.Dir) && len(must(os.ReadDir(filepath.Join(r.Dir, "state", "browsers")))) == 0
	})
}

func TestBrowserEndsWhenTheConnectorIsKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "start", "--addr", "127.0.0.1:0", "--state-dir", dir)
	cmd.Env = append(os.Environ(), "RUN_AS_CONNECTOR=1", "XAGENT_ALLOW_PUBLIC=false")
	log := must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line := must(bufio.NewReader(log).ReadString('\n'))
	c := must(client.New("http://"+regexp.MustCompile(`"addr":"([^"]+)"`).FindStringSubmatch(line)[1], ""))
	link := must(c.Dial(t.Context(), must(c.Card(t.Context())), client.Host{}))
	defer link.Close()
	channel, _, _ := link.OpenChannel(t.Context(), "")
	must(link.StartAuth(t.Context(), channel, "browser_headless", nil))
	must(link.Invoke(t.Context(), channel, "", protocol.Invoke{ToolID: "browser_tabs"}))
	if !running(dir) {
		t.Fatal("Chromium is not seen running")
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	connectortest.Eventually(t, "Chromium to end", func() bool { return !running(dir) })
}

func TestWithoutChromiumOnlyPairingIsOffered(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(*browsertest.Site) string { return "browser_connector:\n  chromium_path: ./no-such-program\n" })
	card := must(r.Card(t.Context()))
	if len(card.AuthFlows) != 1 || card.AuthFlows[0].ID != "browser_extension_pairing" ||
		!strings.Contains(r.Log(), "chromium_path") {
		t.Errorf("the flows are %+v", card.AuthFlows)
	}
	if card.Translate(locale.Chinese, card.Connector.Name) == card.Connector.Name {
		t.Error("the name has no translation")
	}
	localetest.CheckCard(t, card)
	for _, tool := range card.Tools {
		if tool.Describable != (tool.Effect == protocol.EffectWrite) {
			t.Errorf("%s has the effect %s, and describable is %t", tool.ID, tool.Effect, tool.Describable)
		}
	}

	for _, bad := range []string{"allow_hosts: ['intranet:http']", "max_scene_bytes: 10", "max_browsers: 0"} {
		if r.Reconfigure("browser_connector:\n  " + bad + "\n") {
			t.Errorf("%s was taken", bad)
		}
	}

	r.Reconfigure("browser_connector:\n  chromium_path: \"false\"\n")
	r.headless().fails("browser_tabs", args{}, "Chromium did not start")
}
