package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"testing"
	"time"
)

// Object is a JSON object in a request.
type Object = map[string]any

// Client is one user of the REST API.
type Client struct {
	T          testing.TB
	URL, Token string
}

var httpClient = &http.Client{
	Timeout:   2 * time.Minute,
	Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: 10 * time.Second},
}

// At returns the same user at another replica.
func (c *Client) At(s *Server) *Client { return &Client{T: c.T, URL: s.URL, Token: c.Token} }

// Try sends a request to a path under /api/v1. The body is marshalled, unless it is nil, a string or
// bytes. Headers come as name and value. It never fails the test, so any goroutine may call it.
func (c *Client) Try(method, path string, body any, headers ...string) (status int, answer []byte, err error) {
	var data []byte
	switch b := body.(type) {
	case nil:
	case string:
		data = []byte(b)
	case []byte:
		data = b
	default:
		data, err = json.Marshal(body)
		if err != nil {
			return 0, nil, err
		}
	}
	req, err := http.NewRequest(method, c.URL+"/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		return 0, nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for header := range slices.Chunk(headers, 2) {
		req.Header.Set(header[0], header[1])
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	answer, err = io.ReadAll(resp.Body)
	return resp.StatusCode, answer, err
}

// Fetch is Try with an error for any status but 2xx. It reads the answer into out, unless that is nil.
func (c *Client) Fetch(method, path string, body, out any, headers ...string) error {
	status, answer, err := c.Try(method, path, body, headers...)
	switch {
	case err != nil:
		return err
	case status/100 != 2:
		return fmt.Errorf("%s %s: %d %s", method, path, status, answer)
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}

// Must is Fetch that ends the test on an error.
func (c *Client) Must(method, path string, body, out any, headers ...string) {
	c.T.Helper()
	Must(c.T, c.Fetch(method, path, body, out, headers...))
}

// Status returns only the status of a request.
func (c *Client) Status(method, path string, body any) int {
	c.T.Helper()
	status, _, err := c.Try(method, path, body)
	Must(c.T, err)
	return status
}

// List returns the items of a list.
func List[T any](c *Client, path string) []T {
	c.T.Helper()
	var page struct{ Items []T }
	c.Must("GET", path, nil, &page)
	return page.Items
}

// Auth is the state of a login to a connector.
type Auth struct {
	ID, Status, Message string
	QRText              string `json:"qr_code_text"`
	PairingCode         string `json:"pairing_code"`
	Fields              []struct{ Name string }
}

// StartLogin begins a login flow.
func (c *Client) StartLogin(connector, flowID string, input Object) (a Auth) {
	c.T.Helper()
	body := Object{"connector": connector, "flow_id": flowID}
	if input != nil {
		body["input"] = input
	}
	c.Must("POST", "/connections", body, &a)
	return a
}

// AwaitLogin polls a login until it has authenticated, and returns the connection's id.
func (c *Client) AwaitLogin(a Auth) string {
	c.T.Helper()
	Eventually(c.T, "the login", func() bool {
		if a.Status == "pending" || a.Status == "scanned" {
			c.Must("POST", "/connections/"+a.ID+"/auth", Object{}, &a)
		}
		return a.Status != "pending" && a.Status != "scanned"
	})
	if a.Status != "authenticated" {
		c.T.Fatalf("the login is %s: %s", a.Status, a.Message)
	}
	return a.ID
}

// Connect logs in to a connector, and returns the connection's id.
func (c *Client) Connect(connector, flowID string, input Object) string {
	c.T.Helper()
	return c.AwaitLogin(c.StartLogin(connector, flowID, input))
}

// Call is a tool call.
type Call struct {
	ID, Status string
	Result     json.RawMessage
	Error      struct{ Code, Message string }
	ApprovalID string `json:"approval_id"`
}

// Call calls a tool, and returns its first status.
func (c *Client) Call(toolID string, arguments any, headers ...string) (call Call) {
	c.T.Helper()
	c.Must("POST", "/tools/"+toolID+"/call", Object{"arguments": arguments}, &call, headers...)
	return call
}

// AwaitCall polls a call until it has its outcome.
func (c *Client) AwaitCall(id string) (call Call) {
	c.T.Helper()
	Eventually(c.T, "the call's outcome", func() bool {
		c.Must("GET", "/calls/"+id, nil, &call)
		return call.Status != "running" && call.Status != "waiting_approval"
	})
	return call
}

// Approval is a pending approval.
type Approval struct {
	ID, Summary string
	ToolID      string `json:"tool_id"`
	SessionID   string `json:"session_id"`
	Arguments   json.RawMessage
}

// AwaitApproval waits for a pending approval, and returns the oldest.
func (c *Client) AwaitApproval() Approval {
	c.T.Helper()
	var pending []Approval
	Eventually(c.T, "an approval", func() bool {
		pending = List[Approval](c, "/approvals")
		return len(pending) > 0
	})
	return pending[0]
}

// Decide sends "approve" or "reject".
func (c *Client) Decide(approvalID, decision string) {
	c.T.Helper()
	c.Must("POST", "/approvals/"+approvalID+"/decision", Object{"decision": decision}, nil)
}

// Upload stores a file, and returns its id.
func (c *Client) Upload(name string, content []byte) string {
	c.T.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", name) // writes to a buffer cannot fail
	_, _ = part.Write(content)
	_ = form.Close()
	var file struct{ ID string }
	c.Must("POST", "/files", body.Bytes(), &file, "Content-Type", form.FormDataContentType())
	return file.ID
}
