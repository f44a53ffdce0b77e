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

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
)

var programs = []string{
	"chromium",
	"chromium-browser",
	"google-chrome",
	"google-chrome-stable",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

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
const preferences = `{
	"plugins": {"always_open_pdf_externally": true},
	"webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
	"credentials_enable_service": false,
	"autofill": {"profile_enabled": false, "credit_card_enabled": false}
}`

func (o Options) arguments() []string {
	args := []string{
		"--headless",
		"--remote-debugging-pipe",
		"--user-data-dir=" + o.profile(),
		"--window-size=1280,900",
		"--disk-cache-size=67108864",

		// Every connection goes through the proxy, loopback too, and the browser resolves no name itself.
		"--proxy-server=socks5://" + o.Proxy,
		"--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-quic",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",

		"--disable-gpu",
		"--no-first-run",
		"--no-default-browser-check",
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		"--disable-extensions",
		"--disable-default-apps",
		"--disable-component-extensions-with-background-pages",
		"--disable-breakpad",
		"--disable-domain-reliability",
		"--disable-client-side-phishing-detection",
		"--no-pings",
		"--mute-audio",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication," +
			"NetworkTimeServiceQuerying,HttpsUpgrades",

		// Two services of Chromium's own heed no switch. It refuses port 9 by itself, so these go nowhere.
		"--gaia-url=https://off.invalid:9",
		"--component-updater=url-source=https://off.invalid:9",

		"--disable-background-timer-throttling",
		"--disable-renderer-backgrounding",
		"--disable-backgrounding-occluded-windows",
		"--password-store=basic",
		"--use-mock-keychain",
		"--deny-permission-prompts",
		"--hide-crash-restore-bubble",
	}
	if o.NoSandbox || os.Geteuid() == 0 { // as root Chromium does not start with its sandbox
		args = append(args, "--no-sandbox")
	}
	return append(args, core.BlankPage)
}

func (o Options) profile() string   { return filepath.Join(o.Dir, "profile") }
func (o Options) downloads() string { return filepath.Join(o.Dir, "downloads") }

// prepare clears what the last run has left behind, and gives a new profile its preferences.
func (o Options) prepare() error {
	// The lock names a host, so one that a container has left behind would stop the next container.
	if err := os.RemoveAll(filepath.Join(o.profile(), "SingletonLock")); err != nil {
		return err
	}
	if err := os.RemoveAll(o.downloads()); err != nil {
		return err
	}
	if err := os.MkdirAll(o.downloads(), 0o700); err != nil {
		return err
	}
	file := filepath.Join(o.profile(), "Default", "Preferences")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(file, []byte(preferences), 0o600)
	}
	return nil
}

// environment is the connector's own, without its settings and keys.
func (o Options) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "XAGENT_") })
	// What Chromium keeps outside its profile then also stays with one user, and needs no home folder.
	return append(env,
		"XDG_CONFIG_HOME="+filepath.Join(o.Dir, "config"),
		"XDG_CACHE_HOME="+filepath.Join(o.Dir, "cache"))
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
		_ = commands.Close()
		return nil, err
	}
	defer childOut.Close()
	p := &process{
		cmd:      exec.Command(o.Program, o.arguments()...),
		commands: commands,
		messages: messages,
		exited:   make(chan struct{}),
	}
	p.cmd.ExtraFiles = []*os.File{childIn, childOut}
	p.cmd.Stderr = &p.output
	p.cmd.WaitDelay = time.Second
	p.cmd.Env = o.environment()
	if err := p.cmd.Start(); err != nil {
		_ = commands.Close()
		_ = messages.Close()
		return nil, err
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

// StartError is a browser that did not start. Output is for the log.
type StartError struct{ Output string }

func (e *StartError) Error() string { return core.Texts.English(e.Reason()) }

// Reason names what a user is told.
func (e *StartError) Reason() locale.Code {
	output := strings.ToLower(e.Output)
	if strings.Contains(output, "sandbox") || strings.Contains(output, "namespace") {
		return "headless.no_sandbox"
	}
	return "headless.no_start"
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
