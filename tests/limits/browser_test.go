//go:build limits

package limits

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/browsertest"
	"github.com/xagent-fleet/xagent/testbed/chromium"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// surfer is a user of the browser connector, with a site to visit.
type surfer struct {
	channel
	site *browsertest.Site
}

// startBrowser caps the connector alone. Its Chromium is started by a script that lifts the cap, and notes its
// arguments.
func startBrowser(t *testing.T, site *browsertest.Site) *host {
	program, err := chromium.Path()
	harness.Must(t, err)
	p := harness.NewConnector(t, "browser", site.Config()+"  chromium_path: ./chromium\n")
	script := fmt.Sprintf("#!/bin/sh\necho \"$@\" >%s/arguments\nexec prlimit --data=unlimited: %s \"$@\"\n",
		p.Dir, program)
	harness.Must(t, os.WriteFile(filepath.Join(p.Dir, "chromium"), []byte(script), 0o700))
	p.Start()
	t.Cleanup(p.Stop) // which waits for Chromium to leave the folder
	return newHost(t, p, connectorCap, client.Host{})
}

func (s surfer) try(toolID string, arguments object) (r browsertest.Result, err error) {
	err = s.call("browser_"+toolID, arguments, &r)
	return r, err
}

func (s surfer) do(t *testing.T, toolID string, arguments object) browsertest.Result {
	t.Helper()
	r, err := s.try(toolID, arguments)
	harness.Must(t, err)
	return r
}

func (s surfer) visit(t *testing.T, html string) browsertest.Result {
	t.Helper()
	return s.do(t, "navigate", object{"url": s.site.URL + s.site.Page(html)})
}

func (s surfer) await(t *testing.T, text string) {
	t.Helper()
	if r := s.do(t, "wait", object{"text": text, "timeout_seconds": 60}); r.TimedOut {
		t.Fatalf("%q did not appear in:\n%s", text, r.Scene.Text)
	}
}

func (s surfer) offer(size int) (path string) {
	return s.site.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="large.bin"`)
		_, _ = w.Write(zeros[:size])
	})
}

// tryPages tries what both drivers share.
func (s surfer) tryPages(t *testing.T) {
	s.host.try(t, "scenes of 16 KiB, of a page with 10,000 links", func(t *testing.T) {
		r := s.visit(t, strings.Repeat(`<p><a href="/">One of many links</a>`, 10_000))
		if size := len(r.Scene.Text); size > 16*kib || size < 12*kib || !r.Scene.Truncated || r.Scene.NextOffset == 0 {
			t.Errorf("the scene has %d bytes, and goes on at %d: %q", size, r.Scene.NextOffset, r.Notes)
		}
	})
	s.host.try(t, "100 frames", func(t *testing.T) {
		// with the page's own, one too many
		text := s.visit(t, strings.Repeat(`<iframe srcdoc="Inside"></iframe>`, 100)).Scene.Text
		harness.Must(t, errors.Join(expect("frames read", strings.Count(text, "Inside"), 99),
			expect("frames marked", strings.Count(text, "unavailable"), 1)))
	})
	s.host.try(t, "typed text of 1 MiB", func(t *testing.T) {
		field := s.visit(t, `<input aria-label=Note oninput="out.textContent = 'Has ' + value.length"><p id=out>`).
			Ref(t, `textbox "Note"`)
		_, err := s.try("type", object{"ref": field, "text": letters(mib + 1)})
		refused(t, err, "longer than 1048576 bytes")
		s.do(t, "type", object{"ref": field, "text": letters(mib)})
		s.await(t, "Has 1048576")
	})
	s.host.try(t, "files of 64 MiB", func(t *testing.T) {
		r := s.visit(t,
			`<input type=file aria-label=File onchange="out.textContent = 'Has ' + files[0].size"><p id=out></p>`+
				`<a href="`+s.offer(64*mib)+`">Fits</a> <a href="`+s.offer(64*mib+1)+`">Over</a>`)
		f, err := s.upload(64 * mib)
		harness.Must(t, err)
		s.do(t, "upload", object{"ref": r.Ref(t, `button "File"`), "file_ref": f.Ref})
		s.await(t, "Has 67108864")
		download := func(link string) browsertest.Result {
			got := s.do(t, "click", object{"ref": r.Ref(t, link)})
			if len(got.Files) == 0 && !strings.Contains(fmt.Sprint(got.Notes), "failed") {
				got = s.do(t, "wait", object{"download": true, "timeout_seconds": 60})
			}
			return got
		}
		harness.Must(t, oneFile(download(`link "Fits"`).Files, 64*mib))
		refused(t, fmt.Errorf("%q", download(`link "Over"`).Notes), "larger than")
	})
}

// tryProxy connects to the site through the proxy of the browser that started last, as that browser would.
func tryProxy(t *testing.T, dir string, site *browsertest.Site) {
	arguments, err := os.ReadFile(filepath.Join(dir, "arguments"))
	harness.Must(t, err)
	proxy := string(regexp.MustCompile(`socks5://(\S+)`).FindSubmatch(arguments)[1])
	port := netip.MustParseAddrPort(strings.TrimPrefix(site.URL, "http://")).Port()
	var conns []net.Conn
	for range 513 {
		conn, err := net.Dial("tcp", proxy)
		harness.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		// A SOCKS5 greeting, and a request for 127.0.0.1.
		_, err = conn.Write(binary.BigEndian.AppendUint16([]byte{5, 1, 0, 5, 1, 0, 1, 127, 0, 0, 1}, port))
		harness.Must(t, err)
		conns = append(conns, conn)
	}
	served := func(conn net.Conn, patience time.Duration) error {
		answer := make([]byte, 12)
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		_, err := io.ReadFull(conn, answer)
		return errors.Join(err, expect("the proxy's status", answer[3], 0))
	}
	each(t, 512, func(i int) error { return served(conns[i-1], time.Minute) })
	refused(t, served(conns[512], 100*time.Millisecond), "timeout") // a slow machine cannot fail this
	harness.Must(t, errors.Join(conns[0].Close(), served(conns[512], time.Minute)))
}

// descendantsKiB adds up the PSS of a process's descendants, which counts a shared page once. One that has just
// ended counts nothing.
func descendantsKiB(pid string) (total int) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			var size int
			rollup, _ := os.ReadFile("/proc/" + child + "/smaps_rollup")
			_, rest, _ := strings.Cut(string(rollup), "\nPss:")
			_, _ = fmt.Sscan(rest, &size)
			total += size + descendantsKiB(child)
		}
	}
	return total
}

func TestBrowserHeadless(t *testing.T) {
	site := browsertest.NewSite(t)
	h := startBrowser(t, site)
	user := func(t *testing.T) surfer { return surfer{h.loggedIn(t, "browser_headless", nil), site} }
	s := user(t)

	h.try(t, "512 connections", func(t *testing.T) {
		s.do(t, "tabs", object{}) // starts the browser, on a blank page
		tryProxy(t, h.Dir, site)
	})
	s.tryPages(t)
	h.try(t, "32 waiting calls", func(t *testing.T) {
		var asked atomic.Bool
		gate := make(chan struct{})
		slow := site.Handle(func(w http.ResponseWriter, _ *http.Request) {
			asked.Store(true)
			<-gate
			_, _ = io.WriteString(w, "At last")
		})
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() { _, _ = s.try("navigate", object{"url": site.URL + slow}) })
		harness.Eventually(t, "the slow page", asked.Load)
		crowd(t, 32, "32 calls are already waiting", func() error {
			_, err := s.try("tabs", object{})
			return err
		}, func() { close(gate) })
	})
	h.try(t, "32 hidden passwords", func(t *testing.T) {
		password := func(i int) string { return fmt.Sprintf("secret-%02d", i) }
		field := s.visit(t, `<input type=password aria-label=Key><p>First `+password(1)+`<p>Second `+password(2)).
			Ref(t, `textbox "Key"`)
		for i := 1; i <= 33; i++ {
			text := s.do(t, "type", object{"ref": field, "text": password(i)}).Scene.Text
			harness.Must(t,
				errors.Join(expect("the first is hidden", strings.Contains(text, "First [hidden]"), i <= 32),
					expect("the second is hidden", strings.Contains(text, "Second [hidden]"), i >= 2)))
		}
	})
	h.try(t, "20 downloads that wait", func(t *testing.T) {
		// The page starts them once the call that loaded it has returned, so that nothing collects them.
		gate := make(chan struct{})
		var served atomic.Int32
		start := site.Handle(func(http.ResponseWriter, *http.Request) { <-gate })
		file := site.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", "attachment")
			_, _ = io.WriteString(w, "content")
			served.Add(1)
		})
		s.visit(t, `<body><script>onload = async () => { await fetch("`+start+`"); for (let i = 0; i < 22; i++) {
			document.body.append(Object.assign(document.createElement("iframe"), {src: "`+file+`?" + i}));
			await new Promise((go) => setTimeout(go, 200)) } }</script>`)
		close(gate)
		harness.Eventually(t, "the downloads", func() bool { return served.Load() == 22 })
		r := s.do(t, "scene", object{})
		harness.Must(t, expect("files", len(r.Files), 20))
		refused(t, fmt.Errorf("%q", r.Notes), "20 downloads")
	})
	h.try(t, "30 tabs", func(t *testing.T) {
		fill(t, 29, "already has 30 tabs", func(int) error {
			_, err := s.try("tab", object{"action": "open"})
			return err
		})
	})
	h.try(t, "8 browsers", func(t *testing.T) {
		for i := 2; i <= 8; i++ {
			user(t).visit(t, "Browser "+strconv.Itoa(i))
			s.do(t, "tabs", object{}) // or it would be idle, and make room
		}
		_, err := user(t).try("tabs", object{})
		refused(t, err, "all 8 headless browsers are in use")
		t.Logf("the 8 browsers, one with 30 tabs, take %d MiB", descendantsKiB(strconv.Itoa(h.PID()))/kib)
	})
}

func TestBrowserExtension(t *testing.T) {
	site := browsertest.NewSite(t)
	h := startBrowser(t, site)
	relay := harness.StartServer(t, harness.ServerOptions{})
	relay.Register(h.Process)
	chrome := browsertest.StartChrome(t, nil, "")
	s := surfer{h.loggedInBy(t, "browser_extension_pairing", func(s protocol.AuthState) {
		chrome.Pair(relay.URL, s.PairingCode)
	}), site}
	s.do(t, "tab", object{"action": "open", "url": site.URL})

	s.tryPages(t)
}
