package headless

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
)

var programs = []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"}

// Find returns the program that a setting names, or else the first Chromium on PATH, or else "".
func Find(setting string) string {
	candidates := programs
	if setting != "" {
		candidates = []string{setting}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// preferences make a PDF a download, and keep WebRTC from sending UDP around the proxy.
const preferences = `{"plugins":{"always_open_pdf_externally":true},"webrtc":{"ip_handling_policy":"disable_non_proxied_udp"},` +
	`"credentials_enable_service":false,"autofill":{"profile_enabled":false,"credit_card_enabled":false}}`

func (o Options) arguments() []string {
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + o.profile(), "--window-size=1280,900", "--disk-cache-size=67108864",
		// Every connection goes through the proxy, loopback too, and the browser resolves no name itself.
		"--proxy-server=socks5://" + o.Proxy, "--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-quic", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-gpu", "--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-extensions", "--disable-default-apps", "--disable-component-extensions-with-background-pages",
		"--disable-breakpad", "--disable-domain-reliability", "--disable-client-side-phishing-detection", "--no-pings", "--mute-audio",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,HttpsUpgrades",
		// Two services of Chromium's own heed no switch. It refuses port 9 by itself, so these go nowhere.
		"--gaia-url=https://off.invalid:9", "--component-updater=url-source=https://off.invalid:9",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--hide-crash-restore-bubble",
	}
	if o.NoSandbox || os.Geteuid() == 0 { // as root Chromium does not start with its sandbox
		args = append(args, "--no-sandbox")
	}
	return append(args, core.BlankPage)
}

func (o Options) profile() string   { return filepath.Join(o.Dir, "profile") }
func (o Options) downloads() string { return filepath.Join(o.Dir, "downloads") }

func (o Options) prepare() error {
	file := filepath.Join(o.profile(), "Default", "Preferences")
	// The lock names a host, so one that a container has left behind would stop the next container.
	err := errors.Join(os.RemoveAll(o.downloads()), os.RemoveAll(filepath.Join(o.profile(), "SingletonLock")),
		os.MkdirAll(o.downloads(), 0o700), os.MkdirAll(filepath.Dir(file), 0o700))
	if _, missing := os.Stat(file); err == nil && errors.Is(missing, fs.ErrNotExist) {
		err = os.WriteFile(file, []byte(preferences), 0o600)
	}
	return err
}

// process is a running Chromium. It ends by itself when its command pipe closes,
// so it does not outlive a connector that is killed.
type process struct {
	cmd      *exec.Cmd
	commands *os.File
	messages *os.File
	output   head
	exited   chan struct{}
}

func launch(o Options) (*process, error) {
	if err := o.prepare(); err != nil {
		return nil, err
	}
	childIn, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	messages, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, commands.Close())
	}
	defer childOut.Close()
	p := &process{cmd: exec.Command(o.Program, o.arguments()...), commands: commands, messages: messages, exited: make(chan struct{})}
	p.cmd.ExtraFiles, p.cmd.Stderr, p.cmd.WaitDelay = []*os.File{childIn, childOut}, &p.output, time.Second
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "XAGENT_") })
	// What Chromium keeps outside its profile then also stays with one user, and needs no home folder.
	p.cmd.Env = append(p.cmd.Env, "XDG_CONFIG_HOME="+filepath.Join(o.Dir, "config"), "XDG_CACHE_HOME="+filepath.Join(o.Dir, "cache"))
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, commands.Close(), messages.Close())
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// stop gives the browser time to write its cookies, and then kills it.
func (p *process) stop() {
	_ = p.commands.Close()
	select {
	case <-p.exited:
	case <-time.After(10 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	_ = p.messages.Close()
}

// The texts of a StartError.
const (
	ReasonNoSandbox = "Chromium cannot use its sandbox here; in a container, the admin can set no_sandbox"
	ReasonNoStart   = "Chromium did not start; the connector's log has its output"
)

// StartError is a browser that did not start. Output is for the log.
type StartError struct{ Output string }

func (e *StartError) Error() string {
	if text := strings.ToLower(e.Output); strings.Contains(text, "sandbox") || strings.Contains(text, "namespace") {
		return ReasonNoSandbox
	}
	return ReasonNoStart
}

// head keeps the start of the browser's output.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), 4096-len(h.text))]...)
	return len(p), nil
}

func (h *head) failure(cause error) *StartError {
	h.mu.Lock()
	defer h.mu.Unlock()
	return &StartError{Output: fmt.Sprintf("%v: %s", cause, h.text)}
}
