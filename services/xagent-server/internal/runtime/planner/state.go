package planner

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const stateVersion = 1

// providerState is Step.provider_state: what a provider wants back with its message. The server stores it.
type providerState struct {
	Version int `json:"v"`
	// Model is the provider and name. An admin may change them and keep the row's id.
	Model string `json:"model"`

	ReasoningContent string            `json:"reasoning_content,omitempty"` // DeepSeek, Moonshot and others
	Reasoning        string            `json:"reasoning,omitempty"`         // vLLM, Ollama, OpenRouter
	Details          []json.RawMessage `json:"details,omitempty"`           // OpenRouter's signed reasoning_details
	Inline           string            `json:"inline,omitempty"`            // from <think> tags
	// Extra is each call's extra_content, by position (Gemini).
	Extra  map[int]json.RawMessage `json:"extra,omitempty"`
	Blocks []signedBlock           `json:"blocks,omitempty"` // Anthropic, and the Responses API
	// Prefix is the digest of the request that Blocks were made for.
	Prefix []byte `json:"prefix,omitempty"`

	// CallIDs is the provider's id of each call, by position. It is empty where there was no usable one.
	CallIDs []string `json:"call_ids,omitempty"`
	// Phase tells commentary from a final answer, in the Responses API.
	Phase string `json:"phase,omitempty"`
	// Count is the size of the request that this message answered.
	Count tokenCount `json:"count,omitzero"`
}

// blockEncrypted is the type of a signedBlock that holds a reasoning item of the Responses API.
const blockEncrypted = "reasoning"

// signedBlock is a thinking or redacted_thinking block or a reasoning item, and its place in the message.
type signedBlock struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
	// After counts what came before the block: one for the text, if there was any yet, and one for each call.
	After int `json:"after,omitempty"`
}

func stateOwner(m *pb.Model) string { return providerOf(m) + "/" + tidy(m.GetName()) }

func isClaude(m *pb.Model) bool { return strings.Contains(stateOwner(m), "claude") }

func replayMode(m *pb.Model) string { return strings.ToLower(tidy(m.GetReplayReasoning())) }

func (s providerState) encode(m *pb.Model) []byte {
	if reflect.ValueOf(s).IsZero() {
		return nil
	}
	s.Version = stateVersion
	s.Model = stateOwner(m)
	data, _ := json.Marshal(s) // its raw parts came out of a JSON decoder
	return data
}

// replayable returns the part of a message's state that may go back to the model.
// State in a newer format is left out, as that of another model is.
func replayable(msg *pb.Message, m *pb.Model) providerState {
	if len(msg.GetProviderState()) == 0 || msg.GetModelId() != m.GetId() {
		return providerState{}
	}
	var s providerState
	if err := json.Unmarshal(msg.GetProviderState(), &s); err != nil {
		return providerState{}
	}
	if s.Version != stateVersion || s.Model != stateOwner(m) {
		return providerState{}
	}
	if replayMode(m) == "never" {
		s = providerState{CallIDs: s.CallIDs, Phase: s.Phase, Count: s.Count}
	}
	if msg.GetPredatesSummary() {
		s.Blocks = nil
		s.Details = nil
	}
	return s
}

// bindBlocks returns the digest of the whole question, and drops the signed blocks that no longer fit it.
// Claude refuses a block if anything before it has changed since the block was made. That is common: the date,
// the tools on offer and the screenshot of an earlier step all change in the life of a session.
func bindBlocks(q question) []byte {
	h := sha256.New()
	content := func(text string, images []*pb.Image) {
		fmt.Fprintln(h, len(text), text)
		for _, image := range images {
			h.Write(image.Data)
		}
	}
	content(q.system, nil)
	for _, f := range q.tools {
		content(f.name+" "+f.description, nil)
		_ = json.NewEncoder(h).Encode(f.schema)
	}
	for i := range q.history {
		e := &q.history[i]
		if e.state.Blocks != nil && !bytes.Equal(e.state.Prefix, h.Sum(nil)) {
			e.state.Blocks = nil
		}
		for _, b := range e.state.Blocks {
			content(b.Signature+b.Data, nil)
		}
		content(e.text, e.images)
		for _, c := range e.calls {
			fmt.Fprintf(h, "%s %s %s %t", c.id, c.name, c.arguments, c.isError)
			content(c.result, c.images)
		}
	}
	return h.Sum(nil)
}
