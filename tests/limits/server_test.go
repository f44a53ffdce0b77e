//go:build limits

package limits

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"mime/multipart"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// server is a capped server, whose admin is logged in to a gadget.
type server struct {
	capped
	*harness.Client
	started *harness.Server
}

func startServer(t *testing.T, capMiB int, o harness.ServerOptions) server {
	started := harness.StartServer(t, o)
	s := server{capMemory(t, started.Process, capMiB), started.Admin, started}
	s.Must("POST", "/connectors", startGadget(t, connector.Info{CardID: "resource.gadget"}), nil)
	s.Connect("resource.gadget", "open", nil)
	return s
}

func (s server) post(path string, body any, headers ...string) error {
	return s.Fetch("POST", path, body, nil, headers...)
}

// call is an error unless the call gets this status.
func (s server) call(toolID string, arguments any, status string) (call harness.Call, err error) {
	err = s.Fetch("POST", "/tools/"+toolID+"/call", object{"arguments": arguments}, &call)
	if err == nil && call.Status != status {
		err = fmt.Errorf("%s: %s", call.Status, call.Error.Message)
	}
	return call, err
}

// open sends a request as the admin, to any path.
func (s server) open(t *testing.T, method, path, body string, headers ...string) (io.ReadCloser, error) {
	return fetch(t.Context(), method, s.Client.URL+path, body,
		append([]string{"Authorization", "Bearer " + s.Token}, headers...)...)
}

func form(size int) (body []byte, contentType string) {
	var b bytes.Buffer
	w := multipart.NewWriter(&b)
	part, _ := w.CreateFormFile("file", "large.bin")
	_, _ = part.Write(zeros[:size])
	_ = w.Close()
	return b.Bytes(), w.FormDataContentType()
}

func sayOK(t *testing.T) *model.Server {
	return model.Start(t, func(model.Request) model.Reply { return model.Say("ok") }, model.WithoutRecording())
}

func TestServerFiles(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { tryFiles(t, "") })
	t.Run("PostgreSQL", func(t *testing.T) { tryFiles(t, harness.Postgres(t).URL(harness.Postgres(t).NewDatabase(t))) })
}

func tryFiles(t *testing.T, databaseURL string) {
	s := startServer(t, serverCap, harness.ServerOptions{DatabaseURL: databaseURL, Model: sayOK(t)})
	var large sync.Map

	s.try(t, "uploads of 64 MiB", func(t *testing.T) {
		edge(t, 64*mib, "larger than the limit", func(size int) error {
			var f struct{ ID string }
			body, contentType := form(size)
			err := s.Fetch("POST", "/files", body, &f, "Content-Type", contentType)
			large.LoadOrStore("id", f.ID)
			return err
		})
	})
	s.try(t, "downloads and copies of 64 MiB", func(t *testing.T) {
		id, _ := large.Load("id")
		each(t, 8, func(int) error {
			body, err := s.open(t, "GET", fmt.Sprint("/api/v1/files/", id), "")
			if err != nil {
				return err
			}
			defer body.Close()
			n, err := io.Copy(io.Discard, body)
			return errors.Join(err, expect("the size", n, 64*mib))
		})
		for range 2 { // the second session gets a copy
			harness.Must(t, expect("the answer", s.Ask(s.NewSession(), "Look", id.(string)).Text, "ok"))
		}
	})
	// fetched is an error if the server has not taken each file of a result.
	fetched := func(files, size int) error {
		call, err := s.call("gadget_read", order{Files: files, Size: size}, "ok")
		var result struct{ Files []struct{ ID, Error string } }
		err = errors.Join(err, json.Unmarshal(call.Result, &result), expect("files", len(result.Files), files))
		for _, f := range result.Files {
			err = errors.Join(err, expect("a file's error", f.Error, ""))
		}
		return err
	}
	s.try(t, "results with a file of 64 MiB", func(t *testing.T) {
		each(t, 8, func(int) error { return fetched(1, 64*mib) })
	})
	s.try(t, "results with 32 files, or 256 MiB of them", func(t *testing.T) {
		edge(t, 32, "too many files", func(n int) error { return fetched(n, kib) })
		err := fetched(5, 64*mib)
		refused(t, err, "limit")
		harness.Must(t, expect("files that were left out", strings.Count(err.Error(), "a file's error"), 1))
	})
}

func TestServerRequests(t *testing.T) {
	s := startServer(t, serverCap, harness.ServerOptions{Model: sayOK(t)})

	s.try(t, "bodies of 256 KiB and 8 MiB", func(t *testing.T) {
		edge(t, 256*kib, "413", func(size int) error { return s.post("/sessions", padded(`{"pad":"…"}`, size)) })
		edge(t, 8*mib, "413", func(size int) error {
			return s.post("/tools/gadget_read/call", padded(`{"arguments":{},"pad":"…"}`, size))
		})
		edge(t, 8*mib, "413", func(size int) error {
			body, err := s.open(t, "POST", "/mcp",
				padded(`{"jsonrpc":"2.0","id":1,"method":"tools/call",`+
					`"params":{"name":"gadget_read","_meta":{"pad":"…"}}}`, size),
				"Content-Type", "application/json", "Accept", "application/json, text/event-stream")
			if err != nil {
				return err
			}
			return body.Close()
		})
	})
	s.try(t, "arguments of 3 MiB", func(t *testing.T) {
		edge(t, 3*mib, "larger than 3 MiB", func(size int) error {
			_, err := s.call("gadget_read", json.RawMessage(padded(`{"pad":"…"}`, size)), "ok")
			return err
		})
	})
	s.try(t, "idempotency keys of 256 bytes", func(t *testing.T) {
		edge(t, 256, "256", func(size int) error {
			return s.post("/tools/gadget_read/call", `{"arguments":{}}`, "Idempotency-Key", letters(size))
		})
	})
	s.try(t, "messages of 1 MiB and 32 files, and a list of 200 files", func(t *testing.T) {
		session := s.NewSession()
		edge(t, mib, "at most 1.0 MiB", func(size int) error {
			return s.post("/sessions/"+session+"/messages", object{"text": letters(size)})
		})
		harness.Must(t, expect("the answer", s.AwaitState(session, "idle").Text, "ok"))
		var small []string
		for range 33 {
			file := s.Upload("small.txt", []byte("x"))
			s.Post(s.NewSession(), "Mine", file) // from now on each message that names it adds a file
			small = append(small, file)
		}
		edge(t, 32, "32", func(n int) error {
			return s.post("/sessions/"+session+"/messages", object{"text": "Look", "files": small[:n]})
		})
		harness.Must(t, expect("listed files", len(harness.List[object](s.Client, "/sessions/"+session+"/files")), 200))
	})
	s.try(t, "5,000 pending approvals, in pages of 1,000", func(t *testing.T) {
		fill(t, 5000, "already wait for approval", func(i int) error {
			_, err := s.call("gadget_write", order{Text: i}, "waiting_approval")
			return err
		})
		edge(t, 1000, "1000", func(n int) error {
			var page struct{ Items []object }
			err := s.Fetch("GET", fmt.Sprint("/approvals?limit=", n), nil, &page)
			return errors.Join(err, expect("items", len(page.Items), n))
		})
	})
	s.try(t, "200 tokens, 500 rules and 100 models", func(t *testing.T) {
		fill(t, 200, "already have", func(int) error {
			return s.post("/tokens", object{"name": "n", "scope": "tools"})
		})
		fill(t, 500, "at most 500", func(int) error {
			return s.post("/rules", object{"tool": "none", "action": "deny"})
		})
		fill(t, 99, "already has 100", func(int) error {
			return s.post("/models", object{"name": "n", "base_url": s.Client.URL})
		})
	})
}

func TestServerConnections(t *testing.T) {
	s := startServer(t, 2*serverCap, harness.ServerOptions{Env: []string{"XAGENT_TRUST_PROXY=true"}})
	// from stands for a proxy that names one of many clients. Nothing is sent to the address.
	from := func(i int) []string { return []string{"X-Forwarded-For", fmt.Sprintf("127.1.%d.%d", i/256, i%256)} }
	hold := func(t *testing.T, path string, headers ...string) error {
		body, err := s.open(t, "GET", path, "", headers...)
		if err == nil {
			t.Cleanup(func() { _ = body.Close() })
		}
		return err
	}

	s.try(t, "10, 50 and 100 failed logins", func(t *testing.T) {
		guess := func(name string, client int) error {
			return s.post("/login", object{"username": name, "password": "wrong"}, from(client)...)
		}
		throttle(t, 10, "is wrong", func(int) error { return guess("ann", 0) })
		throttle(t, 50, "is wrong", func(i int) error { return guess("bob", i) })
		throttle(t, 100, "is wrong", func(i int) error { return guess(fmt.Sprint("user", i), 1000) })
	})
	s.try(t, "256 relays from an address, and 2,048 in all", func(t *testing.T) {
		relay := func(client int) error {
			return hold(t, "/relay/resource.gadget/peer",
				append(from(client), "Connection", "Upgrade", "Upgrade", "websocket",
					"Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")...)
		}
		fill(t, 256, "already have 256", func(int) error { return relay(0) })
		fill(t, 2048-256, "already has 2048", relay)
	})
	s.try(t, "256 event streams of a user, and 10,000 in all", func(t *testing.T) {
		var tokens []string
		for i := range 40 {
			tokens = append(tokens, s.started.AddUser(fmt.Sprint("watcher", i), "user").Token)
		}
		fill(t, 256, "already have 256", func(int) error { return hold(t, "/api/v1/events") })
		fill(t, 10_000-256, "already has 10000", func(i int) error {
			return hold(t, "/api/v1/events", "Authorization", "Bearer "+tokens[i%40])
		})
	})
}

func TestServerConnectors(t *testing.T) {
	s := startServer(t, serverCap, harness.ServerOptions{})
	var added atomic.Int32
	// add registers a gadget, and removes it again. It is an error if the server has not taken its Card and Skill.
	add := func(t *testing.T, description string, skill ...int) error {
		info := connector.Info{CardID: fmt.Sprint("resource.large", added.Add(1)), Description: description}
		files := fstest.MapFS{
			"SKILL.md": {Data: []byte(padded("---\nname: "+protocol.SkillName(info.CardID)+"\n---\n…", skill[0]))},
		}
		for i, size := range skill[1:] {
			files[fmt.Sprint(i, ".md")] = &fstest.MapFile{Data: []byte(letters(size))}
		}
		info.Skill = files
		if err := s.post("/connectors", startGadget(t, info)); err != nil {
			return err
		}
		return s.Fetch("DELETE", "/connectors/"+info.CardID, nil, nil)
	}

	s.try(t, "Cards of 4 MiB", func(t *testing.T) {
		// 8 KiB are left for the rest of the Card.
		harness.Must(t, add(t, letters(4*mib-8*kib), kib))
		refused(t, add(t, letters(4*mib), kib), "4194304")
	})
	s.try(t, "Skills of 256 files and 8 MiB, with files of 4 MiB", func(t *testing.T) {
		harness.Must(t, add(t, "", 4*mib, 4*mib))
		harness.Must(t, add(t, "", slices.Repeat([]int{32 * kib}, 256)...))
		refused(t, add(t, "", 4*mib+1), "4194304")
		refused(t, add(t, "", 4*mib, 4*mib, 1), "256 files or 8 MiB")
		refused(t, add(t, "", slices.Repeat([]int{kib}, 257)...), "256 files or 8 MiB")
	})
	s.try(t, "200 connectors", func(t *testing.T) {
		var gadgets []object
		for i := range 200 {
			gadgets = append(gadgets, startGadget(t, connector.Info{CardID: fmt.Sprint("resource.gadget", i)}))
		}
		fill(t, 199, "already has 200 connectors", func(i int) error { return s.post("/connectors", gadgets[i-1]) })
	})
}

func TestServerTurns(t *testing.T) {
	var answer atomic.Pointer[model.Handler]
	s := startServer(t, serverCap, harness.ServerOptions{
		Env: []string{"XAGENT_MODEL_VISION=true"},
		Model: model.Start(t, func(r model.Request) model.Reply { return (*answer.Load())(r) },
			model.WithoutRecording()),
	})
	play := func(h model.Handler) { answer.Store(&h) }
	// results has the model make these calls, and returns what it is told of them.
	results := func(calls ...model.Call) []model.Result {
		told := make(chan []model.Result, 1)
		play(func(r model.Request) model.Reply {
			if len(r.Results()) == 0 {
				return model.Reply{Calls: calls}
			}
			told <- r.Results()
			return model.Say("ok")
		})
		s.Ask(s.NewSession(), "Go")
		return <-told
	}

	s.try(t, "64 calls in an answer", func(t *testing.T) {
		told := results(slices.Repeat(model.Use("gadget_read", order{Text: 1}).Calls, 65)...)
		harness.Must(t, expect("the 64th result", told[63].Text, `{"text":"x"}`))
		refused(t, errors.New(told[64].Text), "at most 64 calls")
	})
	s.try(t, "48 KiB of a result for the model", func(t *testing.T) {
		result := func(size int) string {
			return results(model.Use("gadget_read", order{Text: size - len(`{"text":""}`)}).Calls...)[0].Text
		}
		harness.Must(t, expect("the result's size", len(result(48*kib)), 48*kib))
		refused(t, errors.New(result(48*kib + 1)[48*kib:]), "[cut: the result has 49153 bytes")
	})
	s.try(t, "pages of 16 KiB from a text file of 64 MiB", func(t *testing.T) {
		session, file := s.NewSession(), s.Upload("large.txt", []byte(letters(64*mib)))
		play(func(r model.Request) model.Reply {
			if len(r.Results()) == 0 {
				return model.Use("file_read",
					object{"file_ref": file, "offset": json.RawMessage(strings.Fields(r.LastUser())[0])})
			}
			return model.Say(strings.Replace(r.Results()[0].Text, letters(16*kib), "…", 1))
		})
		for left, want := range map[int]string{
			16 * kib:   `{"text":"…","encoding":"utf-8"}`,
			16*kib + 1: fmt.Sprintf(`{"text":"…","encoding":"utf-8","next_offset":%d}`, 64*mib-1),
		} {
			harness.Must(t, expect("the page", s.Ask(session, fmt.Sprint(64*mib-left), file).Text, want))
		}
	})
	s.try(t, "30 steps", func(t *testing.T) {
		var steps atomic.Int32
		play(func(model.Request) model.Reply { return model.Use("gadget_read", order{Text: int(steps.Add(1))}) })
		refused(t, errors.New(s.Ask(s.NewSession(), "Go").Text), "stopped after 30 steps")
		harness.Must(t, expect("steps", steps.Load(), 30))
	})
	s.try(t, "400 messages of history", func(t *testing.T) {
		var longest atomic.Int32
		play(func(r model.Request) model.Reply {
			longest.Store(max(longest.Load(), int32(len(r.Messages))))
			return model.Say("ok")
		})
		session := s.NewSession()
		for range 205 {
			s.Post(session, "Next")
		}
		s.AwaitState(session, "idle")
		harness.Must(t, expect("the longest history, with the new message", longest.Load(), 401))
	})
	s.try(t, "10 images, of 15 MiB in all", func(t *testing.T) {
		var picture bytes.Buffer
		harness.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
		play(func(r model.Request) model.Reply { return model.Say(fmt.Sprint(len(r.Images()))) })
		see := func(n, size int) string {
			var files []string
			for range n {
				files = append(files, s.Upload("large.png", []byte(padded(picture.String()+"…", size))))
			}
			return s.Ask(s.NewSession(), "Look", files...).Text
		}
		harness.Must(t, errors.Join(expect("small images", see(11, kib), "10"),
			expect("large images", see(10, 5*mib), "3"), expect("too large ones", see(1, 15*mib+1), "0")))
	})
	s.try(t, "8 KiB of arguments in a chat's prompt", func(t *testing.T) {
		fake := telegramtest.Start(t)
		s.started.Register(harness.StartConnector(t, "telegram", telegramConfig(fake)))
		for i, words := range []string{"Reply with one of these", "too long for a chat"} {
			phone, input := fake.AddBot().AddChat(), object{}
			for name, value := range phone.Login() {
				input[name] = value
			}
			user := s.started.AddUser(fmt.Sprint("owner", i), "user")
			user.Connect("resource.gadget", "open", nil)
			user.Connect("im.telegram", "telegram_bot_binding", input)
			play(func(model.Request) model.Reply { return model.Use("gadget_write", padded(`{"pad":"…"}`, 8*kib+i)) })
			phone.Say("Go")
			harness.Eventually(t, words, func() bool {
				return strings.Contains(strings.Join(phone.Texts(), ""), words)
			})
		}
	})
	s.try(t, "32 turns of a user, 256 in all, and 1,000 messages behind one", func(t *testing.T) {
		var thinking atomic.Int32
		play(func(model.Request) model.Reply { thinking.Add(1); return model.Reply{Stall: true} })
		think := func(user *harness.Client, turns int) (sessions []string) {
			for range turns {
				session := user.NewSession()
				user.Post(session, "Think")
				sessions = append(sessions, session)
			}
			return sessions
		}
		await := func(turns int32) {
			harness.Eventually(t, fmt.Sprint(turns, " turns"), func() bool { return thinking.Load() >= turns })
		}

		running := think(s.Client, 32)
		await(32)
		think(s.Client, 1)
		fill(t, 1000, "already wait", func(int) error {
			return s.post("/sessions/"+running[0]+"/messages", object{"text": "Next"})
		})
		harness.Must(t, expect("one user's turns at once", thinking.Load(), 32))

		for i := range 5 {
			think(s.started.AddUser(fmt.Sprint("busy", i), "user"), 32)
		}
		await(192)
		// The last 64 places go only to users who have none.
		for i := range 68 {
			think(s.started.AddUser(fmt.Sprint("quiet", i), "user"), 1)
		}
		await(256)
		harness.Must(t, expect("turns at once", thinking.Load(), 256))
	})
}
