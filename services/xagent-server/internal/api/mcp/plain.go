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

// A plain call is a well-formed tools/call of a known revision of MCP. It is answered here, because the SDK
// encodes a result four times, which for 500 rows takes about as long as the query (see BenchmarkCall).
// Any other request is the SDK's, and a test holds both to the same answers.

// selfContained is the revision in which each request says what a handshake said before.
const selfContained = "2026-07-28"

// handshakeRevisions are the earlier ones. The first of them sent no header.
var handshakeRevisions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

type plainCall struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  plainParams    `json:"params"`
}

type plainParams struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Meta      plainMeta      `json:"_meta"`
}

// plainMeta holds the SDK's types, so that what the SDK would refuse does not decode.
type plainMeta struct {
	Revision     string                  `json:"io.modelcontextprotocol/protocolVersion"`
	Client       *sdk.Implementation     `json:"io.modelcontextprotocol/clientInfo"`
	Capabilities *sdk.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
}

// plainAnswer has either a result or an error.
type plainAnswer struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  *plainResult   `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

type plainResult struct {
	Content           []plainText    `json:"content"`
	StructuredContent jsontext.Value `json:"structuredContent,omitzero"`
	IsError           bool           `json:"isError,omitzero"`

	// Only the self-contained revision has these.
	ResultType string   `json:"resultType,omitzero"`
	Meta       sdk.Meta `json:"_meta,omitzero"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// readPlainCall decodes a request, and reports whether it is a plain call.
func readPlainCall(r *http.Request, body []byte) (plainCall, bool) {
	if !isOrdinaryPost(r) {
		return plainCall{}, false
	}
	var call plainCall
	if err := jsonv2.Unmarshal(body, &call); err != nil {
		return plainCall{}, false
	}
	return call, call.isWellFormed() && call.agreesWith(r.Header)
}

func isOrdinaryPost(r *http.Request) bool {
	accept := r.Header.Get("Accept")
	return r.Method == http.MethodPost &&
		r.Header.Get("Content-Type") == "application/json" &&
		r.Header.Get("Last-Event-Id") == "" &&
		strings.Contains(accept, "application/json") &&
		strings.Contains(accept, "text/event-stream")
}

func (c plainCall) isWellFormed() bool {
	if c.JSONRPC != "2.0" || c.Method != "tools/call" || c.Params.Name == "" {
		return false
	}
	// An id is a string or a whole number.
	if c.ID.Kind() == '"' {
		return true
	}
	_, err := strconv.ParseInt(string(c.ID), 10, 64)
	return err == nil
}

// agreesWith reports whether the headers name a known revision, and the call holds what that revision asks for.
func (c plainCall) agreesWith(header http.Header) bool {
	revision := header.Get("Mcp-Protocol-Version")
	meta := c.Params.Meta
	if revision != selfContained {
		return slices.Contains(handshakeRevisions, revision) && meta.Revision == ""
	}
	return meta.Revision == revision &&
		meta.Capabilities != nil &&
		header.Get("Mcp-Method") == c.Method &&
		header.Get("Mcp-Name") == c.Params.Name
}

func (c plainCall) isSelfContained() bool { return c.Params.Meta.Revision == selfContained }

func (h *handler) answerPlainCall(w http.ResponseWriter, c caller, in plainCall) {
	answer := plainAnswer{JSONRPC: "2.0", ID: in.ID}
	ran, failure := h.run(c, in.Params.Name, json.RawMessage(in.Params.Arguments))
	if failure == nil {
		answer.Result = h.plainResultOf(c, in, ran)
	} else {
		answer.Error = failure
	}
	// Like the SDK, this replaces bytes that are not UTF-8.
	encoded, err := jsonv2.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		h.refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	if failure != nil && failure.Code == jsonrpc.CodeInvalidParams && in.isSelfContained() {
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = w.Write(encoded)
}

// plainResultOf is what the SDK makes of the result of callTool.
func (h *handler) plainResultOf(c caller, in plainCall, ran core.Call) *plainResult {
	text, isError := h.textOf(c, ran)
	result := &plainResult{Content: []plainText{{Type: "text", Text: string(text)}}, IsError: isError}
	if ran.Status != core.CallOK {
		result.StructuredContent = text
	}
	if in.isSelfContained() {
		result.ResultType = "complete"
		result.Meta = sdk.Meta{sdk.MetaKeyServerInfo: h.self}
	}
	return result
}
