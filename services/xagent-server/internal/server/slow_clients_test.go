package server_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/console"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/mcp"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/rest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

const (
	// socketBytes is the size of the sockets' buffers, so that a client soon holds up the server.
	socketBytes = 32 << 10
	// bulkBytes is far more than those buffers hold.
	bulkBytes = 2 << 20
	// slowHeader marks the requests of slow clients.
	slowHeader = "X-Slow-Client"

	formType = "multipart/form-data; boundary=b"
	formFile = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n"
	formEnd  = "\r\n--b--\r\n"
)

// slowSite serves a server's services on loopback, with a patience of its own.
type slowSite struct {
	*servertest.Server
	t     *testing.T
	front *httptest.Server
	// ended gets the path of each slow request whose handler has returned.
	ended chan string
}

func startSlowSite(t *testing.T, patience web.Patience) *slowSite {
	t.Parallel()
	s := &slowSite{Server: servertest.Start(t), t: t, ended: make(chan string, 1000)}
	options := web.Options{Patience: patience}
	mux := http.NewServeMux()
	mux.Handle("/", console.New(s.Services, options))
	mux.Handle("/api/v1/", rest.New(s.Services, options))
	mux.Handle("/mcp", mcp.New(s.Services, options))
	s.front = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(slowHeader) != "" {
			defer func() { s.ended <- r.URL.Path }()
		}
		mux.ServeHTTP(w, r)
	}))
	s.front.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		shrinkBuffers(conn)
		return ctx
	}
	s.front.Start()
	t.Cleanup(s.front.Close)
	return s
}

func shrinkBuffers(conn net.Conn) {
	_ = conn.(*net.TCPConn).SetReadBuffer(socketBytes)
	_ = conn.(*net.TCPConn).SetWriteBuffer(socketBytes)
}

func (s *slowSite) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// bulkUser has a file and an audit log of bulkBytes each.
type bulkUser struct {
	token  string
	fileID string
	// formToken is the part that starts a form of the console.
	formToken string
}

func (s *slowSite) addBulkUser(name string) bulkUser {
	user, token := s.AddUser(name, core.RoleUser)
	file, err := s.Files.Save(s.t.Context(), user, "bulk.bin", "", bytes.NewReader(make([]byte, bulkBytes)))
	s.check(err)
	const rowBytes = 15 << 10
	arguments := fmt.Appendf(nil, `{"file_ref":%q}`, strings.Repeat("x", rowBytes))
	for range bulkBytes / rowBytes {
		direct := call.Direct{ToolID: "file_read", Arguments: arguments, Source: core.SourceREST}
		_, err := s.Calls.Run(s.t.Context(), user, direct)
		s.check(err)
	}
	csrf := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(s.fetch(token, "GET", "/account", ""))
	return bulkUser{
		token:     token,
		fileID:    string(file.ID),
		formToken: "--b\r\nContent-Disposition: form-data; name=\"csrf\"\r\n\r\n" + csrf[1] + "\r\n",
	}
}

// downloads lists every way to get the user's file and audit log.
func (u bulkUser) downloads() []string {
	return []string{"/api/v1/files/" + u.fileID, "/downloads/" + u.fileID, "/api/v1/audit/export", "/audit/export"}
}

// fetch makes an ordinary request, which must succeed. A body is a form.
func (s *slowSite) fetch(token, method, path, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.front.URL+path, strings.NewReader(body))
	s.check(err)
	request.Header.Set("Content-Type", formType)
	request.Header.Set("Authorization", "Bearer "+token)
	request.AddCookie(&http.Cookie{Name: "xagent_login", Value: token})
	response, err := s.front.Client().Do(request)
	s.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	s.check(err)
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s %s: %s %.300s", method, path, response.Status, answer)
	}
	return string(answer)
}

// open sends the head of a slow request.
func (s *slowSite) open(token, method, path, contentType string, length int) net.Conn {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.front.Listener.Addr().String())
	s.check(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	shrinkBuffers(conn)
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: site\r\n%s: yes\r\n"+
		"Authorization: Bearer %s\r\nCookie: xagent_login=%s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
		method, path, slowHeader, token, token, contentType, length)
	s.check(err)
	return conn
}

// stallUpload sends half of a file. It returns once the server is storing that half.
func (s *slowSite) stallUpload(u bulkUser, path string) {
	s.t.Helper()
	conn := s.open(u.token, "POST", path, formType, 2*bulkBytes)
	_, err := io.WriteString(conn, u.formToken+formFile+strings.Repeat("x", bulkBytes))
	s.check(err)
}

// stallDownload reads no more than the head of the answer.
func (s *slowSite) stallDownload(u bulkUser, path string) io.Reader {
	s.t.Helper()
	conn := s.open(u.token, "GET", path, formType, 0)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // open's cleanup closes it
	s.check(err)
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %s", path, response.Status)
	}
	return response.Body
}

func (s *slowSite) awaitEnd(path string) {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(2 * time.Minute):
		s.t.Fatalf("the server still serves %s", path)
	}
}

func TestSlowClientsHoldUpNobodyElse(t *testing.T) {
	// With this patience, nothing is given back while the other user is served.
	s := startSlowSite(t, web.Patience{Pause: time.Hour, Body: time.Hour, Upload: time.Hour, Answer: time.Hour})
	other := s.addBulkUser("other")
	for name, uploadPath := range map[string]string{"slow-rest": "/api/v1/files", "slow-console": "/sessions"} {
		slow := s.addBulkUser(name)
		for range 4 {
			s.stallUpload(slow, uploadPath)
		}
		// Each kind of download has more clients than SQLite has connections.
		for range 6 {
			for _, path := range slow.downloads() {
				s.stallDownload(slow, path)
			}
		}
	}

	var uploaded struct{ ID string }
	answer := s.fetch(other.token, "POST", "/api/v1/files", formFile+"by REST"+formEnd)
	s.check(json.Unmarshal([]byte(answer), &uploaded))
	if got := s.fetch(other.token, "GET", "/api/v1/files/"+uploaded.ID, ""); got != "by REST" {
		t.Errorf("the upload reads %q", got)
	}
	page := s.fetch(other.token, "POST", "/sessions", other.formToken+formFile+"by the console"+formEnd)
	if !strings.Contains(page, "a.txt") {
		t.Error("the message shows no attachment")
	}
	for _, path := range other.downloads() {
		if size := len(s.fetch(other.token, "GET", path, "")); size < bulkBytes*9/10 {
			t.Errorf("%s has %d bytes", path, size)
		}
	}
	if len(s.ended) > 0 {
		t.Errorf("a slow request of %s was not held up", <-s.ended)
	}
}

func TestStalledDownloadsEndAndDoNotLookComplete(t *testing.T) {
	s := startSlowSite(t, web.Patience{Pause: 2 * time.Second, Body: time.Hour, Upload: time.Hour, Answer: time.Hour})
	slow := s.addBulkUser("slow")
	stalled := map[string]io.Reader{}
	for _, path := range slow.downloads() {
		stalled[path] = s.stallDownload(slow, path)
	}
	for path := range stalled {
		s.awaitEnd(path)
	}
	for path, body := range stalled {
		if size, err := io.Copy(io.Discard, body); err == nil {
			t.Errorf("%s looks complete at %d bytes", path, size)
		}
	}
}

// trickle sends a byte from time to time, until the connection is closed.
func (s *slowSite) trickle(conn net.Conn) {
	go func() {
		for {
			if _, err := io.WriteString(conn, "x"); err != nil {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
}

func TestTricklingUploadsEndAndGiveTheirPlacesBack(t *testing.T) {
	s := startSlowSite(t, web.Patience{Pause: time.Hour, Body: time.Hour, Upload: 3 * time.Second, Answer: time.Hour})
	slow := s.addBulkUser("slow")
	// These take the whole of the user's share.
	paths := []string{"/api/v1/files", "/api/v1/files", "/sessions", "/sessions"}
	for _, path := range paths {
		conn := s.open(slow.token, "POST", path, formType, bulkBytes)
		_, err := io.WriteString(conn, slow.formToken+formFile)
		s.check(err)
		s.trickle(conn)
	}
	for _, path := range paths {
		s.awaitEnd(path)
	}
	s.fetch(slow.token, "POST", "/api/v1/files", formFile+"in time"+formEnd)
}

func TestOtherTricklingBodiesEnd(t *testing.T) {
	s := startSlowSite(t, web.Patience{Pause: time.Hour, Body: time.Second, Upload: time.Hour, Answer: time.Hour})
	for path, contentType := range map[string]string{
		"/api/v1/login": "application/json",
		"/mcp":          "application/json",
		"/login":        "application/x-www-form-urlencoded",
	} {
		s.trickle(s.open(s.AdminToken, "POST", path, contentType, 10_000))
		s.awaitEnd(path)
	}
}
