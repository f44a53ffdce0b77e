package bench

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// query is a statement with the proof that it was answered in full.
type query struct {
	name, sql string
	rows      int
	// last is text from the end of the result.
	last string
}

// caller runs one query at a time.
type caller func(query) error

func (q query) check(answer []byte) error {
	if bytes.Contains(answer[max(0, len(answer)-1024):], []byte(q.last)) {
		return nil
	}
	return fmt.Errorf("%s gave %.500s", q.sql, answer)
}

func (q query) arguments() string { return fmt.Sprintf(`{"sql":%q}`, q.sql) }

// floorCaller is pgx with one round trip for each query and no statement cache, decoding every row.
func floorCaller(b *testing.B, databaseURL string) caller {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL+"&default_query_exec_mode=exec")
	harness.Must(b, err)
	b.Cleanup(func() { _ = conn.Close(ctx) })
	return func(q query) error {
		rows, _ := conn.Query(ctx, q.sql)
		all, err := pgx.CollectRows(rows, func(r pgx.CollectableRow) ([]any, error) { return r.Values() })
		if err == nil && len(all) != q.rows {
			err = fmt.Errorf("%s gave %d rows", q.sql, len(all))
		}
		return err
	}
}

// linkCaller logs in to a database connector. All its calls share one link, as those of a server do.
func linkCaller(b *testing.B, d *harness.Database, toolID string) caller {
	ctx := context.Background()
	c, err := client.New(d.URL, harness.ConnectorKey)
	harness.Must(b, err)
	card, err := c.Card(ctx)
	harness.Must(b, err)
	link, err := c.Dial(ctx, card, client.Host{})
	harness.Must(b, err)
	b.Cleanup(link.Close)
	channel, _, err := link.OpenChannel(ctx, "")
	harness.Must(b, err)
	input := map[string]string{}
	for name, value := range d.Login {
		input[name] = value.(string)
	}
	_, err = link.StartAuth(ctx, channel, "database_login", input)
	harness.Must(b, err)
	return func(q query) error {
		ack, err := link.Invoke(ctx, channel, "sales",
			protocol.Invoke{ToolID: toolID, Arguments: json.RawMessage(q.arguments())})
		if err != nil {
			return err
		}
		return q.check(ack.Result)
	}
}

// endpoint is an MCP server's tool that takes the argument sql.
type endpoint struct{ addr, token, tool string }

// mcpCaller is the one client of every MCP endpoint: a kept-alive connection, on which it writes a request and
// reads the answer to its end.
func mcpCaller(b *testing.B, e endpoint) caller {
	conn, err := net.Dial("tcp", e.addr)
	harness.Must(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	in := bufio.NewReaderSize(conn, 64<<10)
	headers := ""
	if e.token != "" {
		headers = "Authorization: Bearer " + e.token + "\r\n"
	}
	var answer bytes.Buffer
	post := func(body string) error {
		_, err := fmt.Fprintf(conn,
			"POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
				"Accept: application/json, text/event-stream\r\n"+
				"Mcp-Protocol-Version: 2025-06-18\r\n%sContent-Length: %d\r\n\r\n%s",
			e.addr, headers, len(body), body)
		if err != nil {
			return err
		}
		resp, err := http.ReadResponse(in, nil)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if id := resp.Header.Get("Mcp-Session-Id"); id != "" && answer.Cap() == 0 {
			headers += "Mcp-Session-Id: " + id + "\r\n"
		}
		answer.Reset()
		_, err = answer.ReadFrom(resp.Body)
		if err == nil && resp.StatusCode/100 != 2 {
			err = fmt.Errorf("%s: %.500s", resp.Status, answer.Bytes())
		}
		return err
	}
	harness.Must(b,
		post(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
			`"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	harness.Must(b, post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	id := 0
	return func(q query) error {
		id++
		err := post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`,
			id, e.tool, q.arguments()))
		if err != nil {
			return err
		}
		return q.check(answer.Bytes())
	}
}

// serverEndpoint connects a server to a database, and returns its /mcp with a token of the scope tools.
func serverEndpoint(s *harness.Server, d *harness.Database) endpoint {
	d.Connect(s)
	var made struct{ Token string }
	s.Admin.Must("POST", "/tokens", harness.Object{"name": "bench", "scope": "tools"}, &made)
	return endpoint{s.Addr, made.Token, "db_query"}
}
