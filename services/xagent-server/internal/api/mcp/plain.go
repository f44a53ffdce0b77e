package mcp

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// A plain call is a well-formed tools/call of a known revision of MCP. It is answered here, because the
// SDK opens a session for each request and encodes a result four times, which takes longer than a query
// (see BenchmarkCall). Any other request is the SDK's, and a test holds both to the same answers.

// selfContained is the revision in which each request says what a handshake said before.
const selfContained = "2026-07-28"

var handshakeRevisions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

type plainCall struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      struct {
			Revision     string                  `json:"io.modelcontextprotocol/protocolVersion"`
			Client       *sdk.Implementation     `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities *sdk.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

func readPlainCall(r *http.Request, body []byte) (call plainCall, ok bool) {
	accept := r.Header.Get("Accept")
	if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Last-Event-Id") != "" ||
		!strings.Contains(accept, "application/json") || !strings.Contains(accept, "text/event-stream") {
		return call, false
	}
	if jsonv2.Unmarshal(body, &call) != nil || call.JSONRPC != "2.0" || call.Method != "tools/call" || call.Params.Name == "" {
		return call, false
	}
	if _, err := strconv.ParseInt(string(call.ID), 10, 64); err != nil && call.ID.Kind() != '"' {
		return call, false
	}
	revision, meta := r.Header.Get("Mcp-Protocol-Version"), call.Params.Meta
	if revision == selfContained {
		return call, meta.Revision == revision && meta.Capabilities != nil && r.Header.Get("Mcp-Method") == call.Method && r.Header.Get("Mcp-Name") == call.Params.Name
	}
	return call, meta.Revision == "" && slices.Contains(handshakeRevisions, revision)
}

func (h *handler) answerPlainCall(w http.ResponseWriter, c caller, in plainCall) {
	call, failure := h.run(c, in.Params.Name, json.RawMessage(in.Params.Arguments))
	out := make([]byte, 0, len(call.Result)+len(call.Result)/4+512)
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), in.ID...)
	code := http.StatusOK
	if failure == nil {
		out = h.appendResult(append(out, `,"result":`...), c, call, in.Params.Meta.Revision)
	} else {
		encoded, _ := json.Marshal(failure) // a number and a string
		out = append(append(out, `,"error":`...), encoded...)
		if in.Params.Meta.Revision == selfContained && failure.Code == jsonrpc.CodeInvalidParams {
			code = http.StatusBadRequest
		}
	}
	out = append(out, '}')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(out)))
	w.WriteHeader(code)
	_, _ = w.Write(out)
}

func (h *handler) appendResult(out []byte, c caller, call core.Call, revision string) []byte {
	text, isError := h.textOf(c, call)
	out, _ = jsontext.AppendQuote(append(out, `{"content":[{"type":"text","text":`...), text) // it has replaced what is not UTF-8
	out = append(out, "}]"...)
	if call.Status != core.CallOK {
		out = append(append(out, `,"structuredContent":`...), text...)
	}
	if isError {
		out = append(out, `,"isError":true`...)
	}
	if revision == selfContained {
		out = append(append(out, `,"resultType":"complete","_meta":`...), h.resultMeta...)
	}
	return append(out, '}')
}
