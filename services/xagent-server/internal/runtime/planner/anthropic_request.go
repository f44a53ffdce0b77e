package planner

import (
	"encoding/json"
	"slices"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
)

const (
	// defaultMaxTokens leaves room for thinking, which counts as output. Every Claude model since 3.7 takes it.
	defaultMaxTokens = 32000
	// smallMaxTokens is for a model that refuses the default.
	smallMaxTokens = 8192
)

type messagesRequest struct {
	Model     string            `json:"model"`
	Stream    bool              `json:"stream"`
	MaxTokens int32             `json:"max_tokens"`
	Thinking  thinkingMode      `json:"thinking,omitzero"`
	Tools     []messagesTool    `json:"tools,omitempty"`
	System    []block           `json:"system"`
	Messages  []messagesMessage `json:"messages"`
}

type thinkingMode struct {
	Type string `json:"type"`
}

type messagesTool struct {
	Name        string                     `json:"name"`
	Description string                     `json:"description,omitempty"`
	InputSchema map[string]json.RawMessage `json:"input_schema"`
}

type messagesMessage struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // required in its block, even when empty
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Cache     cacheControl    `json:"cache_control,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// cached marks the end of a prefix that the provider should keep for the next request.
var cached = cacheControl{Type: "ephemeral"}

func newMessagesRequest(q question) messagesRequest {
	r := messagesRequest{
		Model:     tidy(q.model.GetName()),
		Stream:    true,
		MaxTokens: maxTokens(q),
		System:    []block{{Type: "text", Text: q.system, Cache: cached}},
	}
	if q.noThinking {
		r.Thinking.Type = "disabled"
	}
	for _, f := range q.tools {
		r.Tools = append(r.Tools, messagesTool{Name: f.name, Description: f.description, InputSchema: f.schema})
	}
	for _, e := range q.history {
		r.addEntry(e)
	}
	if len(q.tools) > 0 { // the next step of the turn starts with all of this
		last := r.Messages[len(r.Messages)-1].Content
		last[len(last)-1].Cache = cached
	}
	return r
}

func maxTokens(q question) int32 {
	switch {
	case q.smallOutput:
		return smallMaxTokens
	case q.model.GetMaxOutputTokens() <= 0:
		return defaultMaxTokens
	}
	return q.model.GetMaxOutputTokens()
}

func (r *messagesRequest) addEntry(e entry) {
	if e.role == roleUser {
		r.addBlocks(roleUser, contentBlocks(e.text, e.images)...)
		return
	}
	r.addBlocks(roleAssistant, assistantBlocks(e)...)
	for _, c := range e.calls {
		r.addBlocks(roleUser, block{
			Type:      "tool_result",
			ToolUseID: c.id,
			IsError:   c.isError,
			Content:   contentBlocks(c.result, c.images),
		})
	}
}

// addBlocks extends the last message if it has the same role, because the API wants the roles to alternate.
func (r *messagesRequest) addBlocks(role string, blocks ...block) {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role {
		r.Messages = append(r.Messages, messagesMessage{Role: role})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

func contentBlocks(text string, images []*pb.Image) []block {
	var blocks []block
	if text != "" {
		blocks = append(blocks, block{Type: "text", Text: text})
	}
	for _, image := range images {
		source := &imageSource{Type: "base64", MediaType: image.MimeType, Data: image.Data}
		blocks = append(blocks, block{Type: "image", Source: source})
	}
	return blocks
}

// assistantBlocks puts the signed blocks back where they stood. None comes last, which the API refuses.
func assistantBlocks(e entry) []block {
	blocks := contentBlocks(e.text, nil)
	for _, c := range e.calls {
		blocks = append(blocks, block{Type: "tool_use", ID: c.id, Name: c.name, Input: c.arguments})
	}
	last := len(blocks) - 1
	for _, s := range slices.Backward(e.state.Blocks) {
		b := block{Type: s.Type, Signature: s.Signature, Data: s.Data}
		if s.Type == "thinking" {
			b.Thinking = &s.Thinking
		}
		blocks = slices.Insert(blocks, max(0, min(s.After, last)), b)
	}
	return blocks
}
