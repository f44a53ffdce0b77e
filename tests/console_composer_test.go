package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// loseAnswers puts a proxy between a tab and its server. Once the flag is set, the next form reaches the server,
// and its answer is lost.
func loseAnswers(tab *consoleTab) *atomic.Bool {
	target, err := url.Parse(tab.url)
	harness.Must(tab.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	loseNext := &atomic.Bool{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !loseNext.Swap(false) {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadGateway)
		fmt.Fprint(w, "<h1>Bad gateway</h1>")
	}))
	tab.t.Cleanup(func() {
		_ = front.Config.Close() // Close alone would wait for the tab's stream
		front.Close()
	})
	tab.url = front.URL
	return loseNext
}

// attach picks files in the message box, as one use of the file dialog.
func (c *consoleTab) attach(dir string, names ...string) {
	c.t.Helper()
	var paths []string
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err != nil {
			harness.Must(c.t, os.WriteFile(path, []byte("the content of "+name), 0o600))
		}
		paths = append(paths, path)
	}
	c.do(chromedp.SetUploadFiles(chromedp.CSS("#composer input[type=file]"), paths))
}

// holds waits until the message box has this text, and exactly these files.
func (c *consoleTab) holds(text string, files ...string) {
	c.t.Helper()
	c.until(`document.querySelector("#composer textarea")?.value == %q &&
		[...document.querySelector("#composer input[type=file]").files].map(f => f.name).join() == %q`,
		text, strings.Join(files, ","))
}

// stores waits until the browser has stored exactly these files, of all its drafts. It does so in the background,
// and a test leaves a page sooner than a person can.
func (c *consoleTab) stores(names ...string) {
	c.t.Helper()
	c.untilStored(fmt.Sprintf("window.stored === %q", strings.Join(names, ",")))
}

// untilStored waits for a condition on window.stored, which has the names of the stored files.
func (c *consoleTab) untilStored(condition string) {
	c.t.Helper()
	c.eval("delete window.stored")
	c.until(`(indexedDB.open("drafts").onsuccess = ({target: {result: db}}) => {
		db.transaction("files").objectStore("files").getAll().onsuccess = ({target: {result: drafts}}) => {
			window.stored = drafts.flatMap(draft => draft.files).map(file => file.name).sort().join();
		};
		db.close();
	}, %s)`, condition)
}

// reload loads the page again, and waits for the new document.
func (c *consoleTab) reload() {
	c.t.Helper()
	c.eval("window.stale = true")
	c.do(chromedp.Reload())
	c.until("!window.stale")
}

// questionsOf lists all that a user has sent: sessions apart by " | ", and each message with its files.
func questionsOf(user *harness.Client) string {
	var sessions []string
	for _, session := range harness.List[harness.Session](user, "/sessions") {
		var questions []string
		for _, m := range user.Messages(session.ID) {
			if m.Role != "user" {
				continue
			}
			for _, f := range m.Files {
				m.Text += "+" + f.Filename
			}
			questions = append(questions, m.Text)
		}
		sessions = append(sessions, strings.Join(questions, ", "))
	}
	return strings.Join(sessions, " | ")
}

func TestConsoleSendsOnceWhenTheAnswerIsLost(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, obedientModel)})
	tab := openConsole(t, s)
	loseNext := loseAnswers(tab)
	tab.logIn()
	sendAndLose := func(text string) {
		t.Helper()
		tab.eval("document.getElementById('toast').replaceChildren()")
		loseNext.Store(true)
		tab.fill("text", text)
		tab.click("#composer .send")
		tab.sees("#toast", "does not answer")
	}
	sendAgain := func() {
		t.Helper()
		tab.click("#composer .send")
		tab.holds("")
	}

	tab.attach(t.TempDir(), "a.txt", "b.txt")
	sendAndLose("first")
	tab.click("#composer .send")
	tab.sees(".bubble", "first")
	apiEqual(t, "a new session's first message", questionsOf(s.Admin), "first+a.txt+b.txt")
	tab.sees("#toast", "had already arrived")
	tab.holds("")

	tab.attach(t.TempDir(), "c.txt")
	sendAndLose("reloaded")
	// The first message left its page at once, so its files may still be stored. They expire after a day.
	tab.untilStored(`window.stored?.includes("c.txt")`)
	tab.reload()
	tab.holds("reloaded", "c.txt")
	sendAgain()
	tab.sees("#repeat", "had already arrived")

	sendAndLose("pay 10")
	tab.fill("text", "pay 100")
	sendAgain()
	tab.until("document.getElementById('repeat').hidden")
	for range 2 {
		tab.fill("text", "yes")
		sendAgain()
	}
	const sent = "first+a.txt+b.txt, reloaded+c.txt, pay 10, pay 100, yes, yes"
	apiEqual(t, "with the script", questionsOf(s.Admin), sent)

	_, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled,
		emulation.SetScriptExecutionDisabledParams{Value: true})
	harness.Must(t, err)
	session := tab.path()
	post := func(text string) {
		t.Helper()
		tab.fill("text", text)
		tab.eval("window.stale = true")
		tab.click("#composer .send")
		tab.until("!window.stale")
	}
	tab.visit(session)
	loseNext.Store(true)
	post("posted again")
	tab.sees("h1", "Bad gateway")
	tab.reload()
	tab.sees(".bubble", "posted again")

	loseNext.Store(true)
	post("typed again")
	tab.visit(session)
	post("typed again")
	post("no")
	post("no")
	apiEqual(t, "without the script", questionsOf(s.Admin), sent+", posted again, typed again, no, no")
}

func TestConsoleKeepsAttachmentsAndDrafts(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{})
	s.AddUser("bob", "user")
	session := "/sessions/" + s.Admin.NewSession()
	tab := openConsole(t, s)
	tab.logIn()
	tab.visit(session)

	dir := t.TempDir()
	tab.attach(dir, "a.txt")
	tab.attach(dir, "报告.txt")
	tab.holds("", "a.txt", "报告.txt")
	tab.attach(dir, "a.txt", "c.txt")
	tab.holds("", "a.txt", "报告.txt", "c.txt")
	tab.shoot("composer-attachments", false)
	tab.click(`#composer [aria-label="Remove 报告.txt"]`)
	tab.holds("", "a.txt", "c.txt")

	tab.click("#composer textarea")
	tab.do(chromedp.KeyEvent("half typed"))
	tab.stores("a.txt", "c.txt")
	tab.reload()
	tab.holds("half typed", "a.txt", "c.txt")

	// While the store fails, the server cannot tell who asks. That is no logout.
	store := openSQLiteFile(t, filepath.Join(s.DataDir, "xagent.db"))
	_, err := store.Exec("ALTER TABLE tokens RENAME TO away")
	harness.Must(t, err)
	harness.Eventually(t, "the error page", func() bool {
		tab.reload()
		return tab.eval("document.body.className") == "gate"
	})
	_, err = store.Exec("ALTER TABLE away RENAME TO tokens")
	harness.Must(t, err)

	tab.visit("/sessions")
	tab.holds("")
	tab.attach(dir, "private.txt")
	tab.fill("text", "private words")
	tab.stores("a.txt", "c.txt", "private.txt")
	tab.visit(session)
	tab.holds("half typed", "a.txt", "c.txt")
	tab.click("#composer .send")
	tab.holds("")
	apiEqual(t, "what was sent", questionsOf(s.Admin), "half typed+a.txt+c.txt")
	tab.reload()
	tab.holds("")

	tab.visit("/sessions")
	tab.holds("private words", "private.txt")
	tab.click(`form[action="/logout"] button`)
	tab.until("location.pathname == '/login' && sessionStorage.length == 0")
	tab.stores()
	tab.enter("username", "bob", "password", harness.Password)
	tab.holds("")
}
