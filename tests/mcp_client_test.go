package tests

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// nodeMCP is the official TypeScript client, in a process of its own.
type nodeMCP struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

// startNodeMCP also returns what the handshake told.
func startNodeMCP(t *testing.T, baseURL, token string) (*nodeMCP, string) {
	t.Helper()
	if _, err := os.Stat("testdata/mcpclient/node_modules"); err != nil {
		t.Fatal("the MCP client is missing: run make test, " +
			"or npm ci in tests/testdata/mcpclient (Debian's package npm)")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, "node", "testdata/mcpclient/client.js", baseURL+"/mcp")
	cmd.Env, cmd.Stderr = []string{"TOKEN=" + token}, os.Stderr
	in, err := cmd.StdinPipe()
	harness.Must(t, err)
	out, err := cmd.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	c := &nodeMCP{t, in, bufio.NewReader(out)}
	return c, c.line()
}

func (c *nodeMCP) line() string {
	c.t.Helper()
	line, err := c.out.ReadString('\n')
	harness.Must(c.t, err)
	return line
}

// send asks for a call, or with no name for the list of tools.
func (c *nodeMCP) send(name, arguments string) *nodeMCP {
	fmt.Fprintf(c.in, "{\"name\":%q,\"arguments\":%s}\n", name, arguments)
	return c
}

type mcpOutcome struct {
	Content           []struct{ Type, Text string }
	IsError           bool
	StructuredContent struct {
		Status, ID  string
		ApprovalID  string `json:"approval_id"`
		ApprovalURL string `json:"approval_url"`
		Error       struct{ Code string }
	}
}

func (c *nodeMCP) outcome() (o mcpOutcome) {
	c.t.Helper()
	if line := c.line(); json.Unmarshal([]byte(line), &o) != nil || len(o.Content) != 1 || o.Content[0].Type != "text" {
		c.t.Fatalf("got %s, want one text", line)
	}
	return o
}

func TestMCPWithTheTypeScriptClient(t *testing.T) {
	r := startAPIRig(t)
	addGadget(t, r.Server)
	r.ann.Connect("device.gadget", "open", nil)
	r.Admin.Must("DELETE", "/models/"+harness.List[struct{ ID string }](r.Admin, "/models")[0].ID, nil, nil)
	tools, token := apiToken(r.ann, "tools")
	c, handshake := startNodeMCP(t, r.URL, tools.Token)
	apiHolds(t, handshake, `"name":"xagent"`, "waiting_approval")

	var listed struct {
		Tools []struct {
			Name        string
			Annotations struct{ ReadOnlyHint, DestructiveHint bool }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(c.send("", "{}").line()), &listed))
	apiHolds(t, fmt.Sprint(listed.Tools), "{db_query {true false}}",
		"{db_execute_sql {false true}}", "{gadget_tell {false false}}", "{call_result {true false}}")
	apiHolds(t, c.send("db_query", `{"sql":"SELECT 9007199254740993, '<数\">'"}`).outcome().Content[0].Text,
		"9007199254740993", `"<数\">"`)
	apiEqual(t, "a device's answer", c.send("gadget_look", "{}").line(),
		`{"content":[{"type":"text","text":"{\"seen\":\"a page\"}"}]}`+"\n")
	failed := c.send("db_query", "{}").outcome()
	apiEqual(t, "bad arguments", fmt.Sprint(failed.IsError, failed.StructuredContent.Error), "true {invalid_arguments}")
	apiHolds(t, c.send("nothing", "{}").line(), `"code":-32602`)

	first := c.send("db_execute_sql", raiseCounter).outcome()
	waiting := first.StructuredContent
	apiEqual(t, "a write", fmt.Sprint(waiting.Status, " ", first.IsError), "waiting_approval false")
	apiEqual(t, "the link", waiting.ApprovalURL, r.URL+"/approvals/"+r.ann.AwaitApproval().ID)
	apiEqual(t, "an identical call", c.send("db_execute_sql",
		`{"sql":"UPDATE counter SET n = n + 1","resource_key":"red"}`).outcome().StructuredContent, waiting)
	apiEqual(t, "a wait that ends first", c.send("call_result",
		`{"id":"`+waiting.ApprovalID+`","wait_seconds":0.1}`).outcome().StructuredContent, waiting)
	r.wantCounter(0)

	// The server keeps no session, so the client does not notice a restart.
	r.Crash()
	c.send("call_result", `{"id":"`+waiting.ID+`","wait_seconds":50}`)
	r.ann.Decide(waiting.ApprovalID, "approve")
	apiHolds(t, c.outcome().Content[0].Text, `"rows_affected":1`)
	r.wantCounter(1)
	apiWant(r.ann, "GET", "/audit?action=tool.call&decision=approved", nil, 200, `"source":"mcp"`)

	waiting = c.send("db_execute_sql", raiseCounter).outcome().StructuredContent
	r.ann.Decide(waiting.ApprovalID, "reject")
	rejected := c.send("call_result", `{"id":"`+waiting.ID+`"}`).outcome()
	apiEqual(t, "a rejected call",
		fmt.Sprint(rejected.IsError, rejected.StructuredContent.Error), "true {approval_rejected}")
	apiHolds(t, c.send("call_result", "{}").outcome().Content[0].Text, "takes id")

	r.ann.Must("DELETE", "/tokens/"+token, nil, nil)
	apiHolds(t, c.send("db_query", readCounter).line(), `"code":401`)
}

// The proxy sends another Host, and each request to the other replica.
func TestMCPThroughAProxyToReplicas(t *testing.T) {
	t.Parallel()
	pg := harness.Postgres(t)
	options := harness.ServerOptions{DatabaseURL: pg.URL(pg.NewDatabase(t))}
	replicas := []*harness.Server{harness.StartServer(t, options), harness.StartServer(t, options)}
	addGadget(t, replicas[0])
	ann := replicas[0].AddUser("ann", "user")
	ann.Connect("device.gadget", "open", nil)
	ann.At(replicas[1]).Call("gadget_look", nil)

	var token atomic.Pointer[string]
	var turn atomic.Int64
	token.Store(&ann.Token)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(&url.URL{Scheme: "http", Host: replicas[turn.Add(1)%2].Addr})
		p.Out.Host = "xagent.example"
		p.Out.Header.Set("Authorization", "bearer "+*token.Load())
	}})
	t.Cleanup(proxy.Close)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &mcp.StreamableClientTransport{
			Endpoint:   proxy.URL + "/mcp",
			HTTPClient: http.DefaultClient,
		}, nil)
	harness.Must(t, err)
	defer session.Close()
	apiEqual(t, "the revision", session.InitializeResult().ProtocolVersion, "2026-07-28")
	call := func(name string, arguments harness.Object) string {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		harness.Must(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	listed := func() (names []string) {
		result, err := session.ListTools(t.Context(), nil)
		harness.Must(t, err)
		for _, tool := range result.Tools {
			names = append(names, tool.Name)
		}
		return names
	}
	apiEqual(t, "ann's tools", strings.Join(listed(), " "), "gadget_look gadget_tell call_result")
	waiting := call("gadget_tell", nil)
	approval := ann.AwaitApproval().ID
	apiHolds(t, waiting, `"approval_url":"http://xagent.example/approvals/`+approval)
	apiEqual(t, "the same call at the other replica", call("gadget_tell", harness.Object{}), waiting)
	ann.Decide(approval, "approve")
	var status struct{ ID string }
	harness.Must(t, json.Unmarshal([]byte(waiting), &status))
	apiEqual(t, "the result",
		call("call_result", harness.Object{"id": status.ID, "wait_seconds": 50}), `{"seen":"a page"}`)

	token.Store(&replicas[0].Admin.Token)
	apiEqual(t, "another user's tools", strings.Join(listed(), " "), "call_result")
	apiHolds(t, call("call_result", harness.Object{"id": status.ID}), "there is no such")
	apiHolds(t, call("gadget_look", nil), "connection_not_authenticated")
}
