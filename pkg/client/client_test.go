package client

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve puts a handler under a path prefix, and returns a client with a pasted key.
func serve(t *testing.T, h http.Handler) *Client {
	server := httptest.NewServer(http.StripPrefix("/prefix", h))
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/prefix/", "\ufeffkey\r\n")
	must(t, err)
	return c
}

// site serves bodies by path, and wants the key on /health alone.
type site map[string]string

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := s[r.URL.Path]
	status := 0
	_, _ = fmt.Sscanf(body, "HTTP %d", &status)
	switch key := r.Header.Get("Authorization"); {
	case r.URL.Path == "/health" && key != "Bearer key", r.URL.Path != "/health" && key != "":
		w.WriteHeader(http.StatusTeapot)
	case !ok:
		http.NotFound(w, r)
	case status != 0:
		w.WriteHeader(status)
	case strings.HasPrefix(body, "to "):
		http.Redirect(w, r, body[3:], http.StatusFound)
	default:
		_, _ = io.WriteString(w, body)
	}
}

func TestHealth(t *testing.T) {
	for body, want := range map[string]string{
		`{"status":"ok","future":1}`: "<nil>", `{"status":"starting"}`: `status is "starting"`, "<html>": "malformed",
		"HTTP 401": ErrWrongKey.Error(), "HTTP 403": ErrWrongKey.Error(),
		"HTTP 503": "HTTP 503", strings.Repeat(" ", maxDocumentBytes+1): "size limit",
	} {
		if _, err := serve(t, site{"/health": body}).Health(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v", body, err)
		}
	}
}

func TestADownloadAddressMustBeOnTheConnectorsOrigin(t *testing.T) {
	c, err := New("https://Connector.test/prefix", "")
	must(t, err)
	for address, want := range map[string]string{
		"":                                 "https://connector.test/prefix/files/refs/a%2Fb%3F",
		"/files/refs/x?sig=1":              "https://connector.test/prefix/files/refs/x?sig=1",
		"files/a%20b":                      "https://connector.test/prefix/files/a%20b",
		"https://CONNECTOR.test:443/x":     "https://CONNECTOR.test:443/x",
		"http://connector.test/x":          "",
		"https://connector.test:8443/x":    "",
		"https://connector.test.other/x":   "",
		"https://connector.test@other/x":   "",
		"https://user:pw@connector.test/x": "",
		"//other/x":                        "",
		"file:///x":                        "",
		"%zz":                              "",
	} {
		u, err := c.downloadURL(protocol.File{Ref: "a/b?", DownloadURL: address})
		if errors.Is(err, ErrFileGone) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%q: got %v, %v", address, u, err)
		}
	}
}

func TestDownloadTellsFinalFailuresFromPassingOnes(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect to another origin was followed")
	}))
	defer elsewhere.Close()
	c := serve(t, site{
		"/ok":    "12345",
		"/moved": "to /prefix/ok",
		"/away":  "to " + elsewhere.URL,
		"/loop":  "to /prefix/loop",
		"/big":   "123456",
		"/busy":  "HTTP 503",
	})
	for path, want := range map[string]error{
		"/ok":     nil,
		"/moved":  nil,
		"/away":   ErrFileGone,
		"/loop":   ErrFileGone,
		"/absent": ErrFileGone,
		"/big":    ErrTooLarge,
	} {
		_, data, err := c.Download(t.Context(), protocol.File{DownloadURL: path}, 5)
		if !errors.Is(err, want) || err == nil && string(data) != "12345" {
			t.Errorf("%s: got %q, %v", path, data, err)
		}
	}
	_, _, err := c.Download(t.Context(), protocol.File{DownloadURL: "/busy"}, 5)
	if err == nil || errors.Is(err, ErrFileGone) {
		t.Errorf("a 503 gave %v", err)
	}
}

func TestASkillComesWholeOrNotAtAll(t *testing.T) {
	entry := func(path, content string) string {
		return fmt.Sprintf(`{"path":%q,"sha256":"%X"}`, path, sha256.Sum256([]byte(content)))
	}
	manifest := `{"files":[` + entry("SKILL.md", "new") + "," + entry("a b/c.txt", "x\x00\xff") +
		"," + entry("run.sh", "") + "," + entry("../health.md", "") + `]}`
	whole := site{
		"/skill.md":        "old",
		"/skill.json":      manifest,
		"/skill/SKILL.md":  "new",
		"/skill/a b/c.txt": "x\x00\xff",
	}
	for _, c := range []struct {
		version string
		site    site
		want    string
	}{
		{"4.3", whole, "map[SKILL.md:new a b/c.txt:x\ufffd] <nil>"},
		{"4.2", whole, "map[SKILL.md:old] <nil>"},
		{"4.3", site{"/skill.md": "old"}, "map[SKILL.md:old] <nil>"},
		{"3.0", site{"/skill.md": "HTTP 204"}, "map[] <nil>"},
		{"4.3", site{}, "map[] <nil>"},
		{"4.3", site{"/skill.md": "old", "/skill.json": "HTTP 500"}, "map[] the connector answered HTTP 500"},
		{"4.3", site{"/skill.json": manifest, "/skill/SKILL.md": "new"},
			"map[] the Skill's file a b/c.txt: the connector answered HTTP 404"},
		{"4.3", site{"/skill.json": manifest, "/skill/SKILL.md": "newer"},
			"map[] the Skill's file SKILL.md does not match its sha256"},
	} {
		got := fmt.Sprint(serve(t, c.site).Skill(t.Context(), &protocol.Card{ProtocolVersion: c.version}))
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestDocumentsThatNotepadSavedAreRead(t *testing.T) {
	documents := map[string]string{
		"/connector-card.json": `{"schema":"xagent.connector/v1","protocol_version":"4.2","connector_card_id":"a",
			"connector":{"name":"A","version":"1"},"supports":{"profiles":["p"]}}`,
		"/health":   `{"status":"ok"}`,
		"/skill.md": "Hello.",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("\ufeff" + documents[r.URL.Path]))
	}))
	defer server.Close()
	c, err := New(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	card, err := c.Card(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Health(t.Context()); err != nil {
		t.Error(err)
	}
	if skill, err := c.Skill(t.Context(), card); skill[MainSkillFile] != "Hello." {
		t.Errorf("the Skill is %q, %v", skill, err)
	}
}
