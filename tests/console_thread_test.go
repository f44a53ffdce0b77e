package tests

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// threadText is what the thread shows, from top to bottom.
const threadText = `[...document.querySelectorAll("#thread :is(.bubble, .prose)")]
	.filter(e => e.checkVisibility()).map(e => e.innerText.trim()).join(" / ")`

func (c *consoleTab) reads(parts ...string) {
	c.t.Helper()
	c.until(threadText+" == %q", strings.Join(parts, " / "))
}

func TestConsoleShowsAnAnswerUnderItsQuestion(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, obedientModel)})
	session := s.Admin.NewSession()
	tab := openConsole(t, s)
	tab.logIn()
	tab.visit("/sessions/" + session)
	tab.live()

	s.Admin.Post(session, "stall")
	tab.sees("#draft", "echo: stall")
	s.Admin.Post(session, "unwanted")
	s.Admin.Post(session, "next")
	tab.reads("stall", "echo: stall", "unwanted", "next")
	tab.shoot("thread-queued", false)
	tab.click("#m2 .take-back button")
	tab.sees("#m2", "Canceled")
	tab.click("#working button")
	stopped := []string{"stall", "echo: stall", "Stopped.", "unwanted", "next", "echo: next"}
	tab.reads(stopped...)
	tab.reload()
	tab.reads(stopped...)
	tab.shoot("thread-stopped", false)

	// A Stop that comes late, from a page that shows an earlier turn, spares the present one.
	s.Admin.Post(session, "stall")
	tab.sees("#draft", "echo: stall")
	tab.eval(`fetch(location.pathname + "/stop", {method: "POST", body: new URLSearchParams({
		csrf: document.querySelector("[name=csrf]").value, turn: 1})}).then(() => window.answered = true)`)
	tab.until("window.answered")
	s.Admin.Post(session, "behind")
	tab.sees(".message:has(.take-back)", "behind")
	tab.sees("#draft", "echo: stall")

	// A stored message can change, and the title with it.
	store := openSQLiteFile(t, filepath.Join(s.DataDir, "xagent.db"))
	_, err := store.Exec("UPDATE messages SET text = '[hidden secret]' WHERE seq = 3")
	harness.Must(t, err)
	s.Admin.Must("PATCH", "/sessions/"+session, harness.Object{"title": "Rewritten"}, nil)
	tab.sees("#m3", "[hidden secret]")
	tab.until("document.title.startsWith('Rewritten')")

	// All the questions come before any of their answers, which are then pages away from them.
	const questions = 110
	long := s.Admin.NewSession()
	s.Admin.Post(long, "stall")
	for i := range questions {
		s.Admin.Post(long, fmt.Sprint("q", i))
	}
	tab.visit("/sessions/" + long)
	tab.until("document.querySelectorAll('.take-back').length == %d", questions)
	s.Admin.Must("POST", "/sessions/"+long+"/stop", nil, nil)
	s.Admin.AwaitState(long, "idle")
	seen := map[string]bool{}
	for _, query := range []string{"", "?from=1", "?from=60", "?from=151"} {
		tab.visit("/sessions/" + long + query)
		parts := strings.Split(tab.eval(threadText), " / ")
		for i, part := range parts {
			if question, isAnswer := strings.CutPrefix(part, "echo: q"); isAnswer {
				seen[question] = true
				if i == 0 || parts[i-1] != "q"+question {
					t.Fatalf("%s is not under its question on the page %q: %q", part, query, parts)
				}
			} else if strings.HasPrefix(part, "q") && (i == len(parts)-1 || parts[i+1] != "echo: "+part) {
				t.Fatalf("%s is not above its answer on the page %q: %q", part, query, parts)
			}
		}
	}
	apiEqual(t, "the answers on all pages", len(seen), questions)

	// A search leads to the place of its words, however far back that is.
	tab.enter("query", "ECHO: q17")
	tab.click("#found a")
	tab.until(`(e => e?.innerText.trim() == "echo: q17" &&
		e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom < innerHeight
	)(document.querySelector(":target"))`)
}

func TestTheWaitForAModelIsExplained(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, func(r model.Request) model.Reply {
		if r.LastUser() == "wait" {
			return model.Reply{Error: model.RateLimited(time.Minute)}
		}
		return model.Reply{Stall: true}
	})})
	session := s.Admin.NewSession()
	events := apiOpen(s.Admin, "GET", "/api/v1/sessions/"+session+"/events", "")
	tab := openConsole(t, s)
	tab.logIn()
	tab.visit("/sessions/" + session)
	tab.live()

	s.Admin.Post(session, "wait")
	all := events.eventsUntil(t, "progress")
	var progress struct{ Text string }
	harness.Must(t, json.Unmarshal([]byte(strings.TrimPrefix(all[len(all)-1], "progress")), &progress))
	apiHolds(t, progress.Text, "model")
	tab.sees("#working", progress.Text)
	tab.shoot("thread-progress", false)

	// A message that queues up leaves the reason in place, and the next turn starts without it.
	s.Admin.Post(session, "next")
	tab.sees(".take-back", "Cancel")
	tab.sees("#working", progress.Text)
	tab.click("#working button")
	tab.sees(".message", "Stopped.")
	tab.until("!document.getElementById('working').innerText.includes(%q)", progress.Text)
}

func TestConsoleSaysWhatBecameOfACall(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Model: model.Start(t, obedientModel)})
	s.Register(harness.StartSSH(t, sshd.Start(t, sshd.Options{})))
	s.Admin.Connect("resource.ssh", "ssh_access_token",
		harness.Object{"resource_key": "web1", "principal": "operator", "access_token": harness.SSHToken})
	tab := openConsole(t, s)
	tab.logIn()

	tab.visit("/tools/ssh_exec")
	tab.fill("arg.command", "exit 3 #\u3000全角\u3000❤️ 👨‍👩‍👧")
	tab.click("#tool-form .primary")
	tab.sees(".approval.pending", "全角")
	flagged := tab.eval("document.querySelectorAll('.codepoint, .approval .notice').length")
	apiEqual(t, "the flagged characters", flagged, "0")
	approval := s.Admin.AwaitApproval()
	s.Admin.Decide(approval.ID, "approve")
	tab.sees("#outcome .badge.bad", "Exit code 3")
	tab.visit("/approvals/" + approval.ID)
	tab.sees(".step .badge.bad", "Exit code 3")

	apiCreate(s.Admin, "/rules", harness.Object{"action": "allow"})
	session := s.Admin.NewSession()
	upload := s.Admin.Upload("big.bin", make([]byte, 3<<19))
	for _, message := range []string{
		`use ssh_exec {"command": "exit 3"}`,
		`use ssh_exec {"command": "kill -KILL $$"}`,
		`use ssh_exec {"command": "sleep 600", "timeout_seconds": 1}`,
		`use ssh_exec {"command": "true"}`,
		`/tool ssh_upload {"path": "big.bin", "file_ref": "` + upload + `"}`,
	} {
		s.Admin.Ask(session, message)
	}
	tab.visit("/sessions/" + session)
	const badges = `[...document.querySelectorAll(".step summary > :last-child")]
		.map(e => e.className + ": " + e.innerText)`
	apiEqual(t, "the calls' badges", tab.eval(badges),
		"badge bad: Exit code 3,badge bad: Signal KILL,badge bad: Timed out,badge good: Done,badge good: Done")
	tab.sees(".output dd", "1.5 MiB")
	tab.eval("document.getElementById('m1').scrollIntoView()")
	tab.shoot("thread-setbacks", false)
}

// exportingModel exports a table, attaches the file, and answers with a wide table.
func exportingModel(r model.Request) model.Reply {
	results := r.Results()
	switch len(results) {
	case 0:
		return model.Use("db_export", harness.Object{"resource_key": "shop", "sql": "SELECT * FROM orders"})
	case 1:
		_, rest, _ := strings.Cut(results[0].Text, `"file_ref":"`)
		ref, _, _ := strings.Cut(rest, `"`)
		return model.Use("file_attach", harness.Object{"file_ref": ref})
	}
	return model.Say("| 客户 | 城市 | Product | Status | 备注 |\n|---|---|---|---|---|\n" +
		"| 西湖茶馆 | 浙江省杭州市 | Green tea, loose leaf | Paid in full | " + strings.Repeat("请在周五之前送到。", 8) + " |")
}

func TestConsoleShowsFilesTablesAndOldSessions(t *testing.T) {
	t.Parallel()
	s := harness.StartServer(t, harness.ServerOptions{Up: []string{"database"}, Model: model.Start(t, exportingModel)})
	apiCreate(s.Admin, "/rules", harness.Object{"action": "allow"})
	harness.Eventually(t, "the sample's tools", func() bool {
		return len(harness.List[struct{}](s.Admin, "/tools")) > 0
	})
	session := s.Admin.NewSession()
	s.Admin.Ask(session, "Export the orders")
	s.Admin.Ask(s.Admin.NewSession(), "/help")
	tab := openConsole(t, s)
	tab.logIn()

	t.Run("an export has one link, until it expires", func(t *testing.T) {
		tab := &consoleTab{t: t, ctx: tab.ctx, url: tab.url}
		tab.visit("/sessions/" + session)
		tab.shoot("thread-export", false)
		const links = `document.querySelectorAll("a[href^='/downloads/']")`
		apiEqual(t, "the links", tab.eval(links+".length"), "1")
		tab.sees(".message.assistant a.file", ".csv")

		download := tab.eval(links + "[0].pathname")
		_, err := openSQLiteFile(t, filepath.Join(s.DataDir, "xagent.db")).Exec("DELETE FROM files")
		harness.Must(t, err)
		tab.live()
		s.Admin.Must("PATCH", "/sessions/"+session, harness.Object{"title": "Orders"}, nil)
		tab.sees(".file", "File expired")
		apiEqual(t, "the links to an expired file", tab.eval(links+".length"), "0")
		tab.visit(download)
		tab.sees("main", "it has expired")
	})

	tab.do(chromedp.EmulateViewport(390, 800))
	t.Run("a table scrolls on a phone", func(t *testing.T) {
		tab := &consoleTab{t: t, ctx: tab.ctx, url: tab.url}
		tab.visit("/sessions/" + session)
		tab.shoot("thread-table-narrow", false)
		apiEqual(t, "the lines of each cell", tab.eval(`[...document.querySelectorAll(".prose td")].map(cell => {
			const range = document.createRange();
			range.selectNodeContents(cell);
			return Math.min(2, range.getClientRects().length);
		})`), "1,1,1,1,2")
		apiEqual(t, "the page's flaws", tab.eval("%s", consoleFlaws), "")
	})

	t.Run("a session is found by its text", func(t *testing.T) {
		tab := &consoleTab{t: t, ctx: tab.ctx, url: tab.url}
		tab.visit("/sessions")
		tab.click(".list-toggle")
		tab.shoot("search-drawer-narrow", false)
		tab.enter("query", "杭州 GREEN")
		tab.sees("#found", "Orders")
		apiEqual(t, "the sessions found", tab.eval("document.querySelectorAll('#found a').length"), "1")
		apiEqual(t, "the page's flaws", tab.eval("%s", consoleFlaws), "")
		tab.shoot("search-narrow", false)
		tab.click("#found a")
		tab.sees(".bubble", "Export the orders")
		tab.do(chromedp.EmulateViewport(1280, 800))
		tab.visit("/sessions/search?query=" + url.QueryEscape("100%"))
		tab.sees(".empty", "No session holds")
		tab.shoot("search-wide", false)
	})
}
