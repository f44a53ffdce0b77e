package planner

import (
	"encoding/json"
	"slices"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

// minResponseTokens is the lowest output limit that the Responses API takes.
const minResponseTokens = 16

type responsesRequest struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	// Store is always sent, and false: by default the service keeps the conversation.
	Store           bool            `json:"store"`
	Include         []string        `json:"include,omitempty"`
	MaxOutputTokens int32           `json:"max_output_tokens,omitempty"`
	Tools           []responsesTool `json:"tools,omitempty"`
	Instructions    string          `json:"instructions"`
	Input           []inputItem     `json:"input"`
}

type responsesTool struct {
	Type        string                     `json:"type"`
	Name        string                     `json:"name"`
	Description string                     `json:"description,omitempty"`
	Parameters  map[string]json.RawMessage `json:"parameters"`
	// Strict is always sent, and false: by default every optional argument becomes required.
	Strict bool `json:"strict"`
}

// inputItem is a message, reasoning, a call or its output. Only reasoning has an id: with one, the service
// would look for the item in its store, or insist on the reasoning that came before it.
type inputItem struct {
	Type string `json:"type"`

	Role    string `json:"role,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Content any    `json:"content,omitempty"`

	ID        string          `json:"id,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func newResponsesRequest(model string, q question) responsesRequest {
	r := responsesRequest{Model: model, Stream: true, Instructions: q.system}
	if !q.noEncryption {
		r.Include = []string{"reasoning.encrypted_content"}
	}
	if q.model.GetMaxOutputTokens() > 0 {
		r.MaxOutputTokens = max(q.model.GetMaxOutputTokens(), minResponseTokens)
	}
	for _, f := range q.tools {
		tool := responsesTool{Type: "function", Name: f.name, Description: f.description, Parameters: f.schema}
		r.Tools = append(r.Tools, tool)
	}
	for _, e := range q.history {
		if e.role == roleUser {
			content := inputContent(e.text, e.images)
			r.Input = append(r.Input, inputItem{Type: "message", Role: roleUser, Content: content})
			continue
		}
		r.Input = append(r.Input, assistantItems(e)...)
		for _, c := range e.calls {
			output := inputContent(c.markedResult(), c.images)
			r.Input = append(r.Input, inputItem{Type: "function_call_output", CallID: c.id, Output: output})
		}
	}
	return r
}

// inputContent is a string, or a list of parts if there are images.
func inputContent(text string, images []*pb.Image) any {
	if len(images) == 0 {
		return text
	}
	var parts []inputPart
	if text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return parts
}

// assistantItems puts the reasoning back where it stood. None comes last, which the API refuses.
func assistantItems(e entry) []inputItem {
	var items []inputItem
	if e.text != "" {
		items = append(items, inputItem{Type: "message", Role: roleAssistant, Phase: e.state.Phase, Content: e.text})
	}
	for _, c := range e.calls {
		item := inputItem{Type: "function_call", CallID: c.id, Name: c.name, Arguments: string(c.arguments)}
		items = append(items, item)
	}
	last := len(items) - 1
	for _, b := range slices.Backward(e.state.Blocks) {
		// No summary of the reasoning is asked for, but the field is required.
		item := inputItem{Type: "reasoning", ID: b.ID, Summary: json.RawMessage(`[]`), Encrypted: b.Data}
		items = slices.Insert(items, max(0, min(b.After, last)), item)
	}
	return items
}
