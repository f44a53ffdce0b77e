package planner

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

func askChat(x *exchange, to endpoint, q question, a *answer) error {
	res, err := postOpenAI(x, to, "chat/completions", newChatRequest(to, q))
	if err != nil {
		return err
	}
	return readChat(res, a)
}

func postOpenAI(x *exchange, to endpoint, route string, body any) (*http.Response, error) {
	// NewClient would take a URL, keys and headers from the environment.
	client := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(to.base.String()), option.WithAPIKey(to.key), option.WithHTTPClient(x), option.WithMaxRetries(0),
	}}
	if to.key != "" && (to.onAzure() || strings.Contains(to.base.Path, azureDeployments)) {
		client.Options = append(client.Options, option.WithHeader("Api-Key", to.key))
	}
	for name, values := range to.query {
		for _, value := range values {
			client.Options = append(client.Options, option.WithQueryAdd(name, value))
		}
	}
	var res *http.Response
	err := client.Post(x.ctx, route, body, &res)
	return res, err
}

type chatChunk struct {
	Error       json.RawMessage
	Fingerprint string `json:"system_fingerprint"`
	Usage       *chatUsage
	Choices     []struct {
		FinishReason string `json:"finish_reason"`
		Usage        *chatUsage
		Delta        struct {
			Content          chatContent
			Refusal          string
			Reasoning        string
			ReasoningContent string            `json:"reasoning_content"`
			ReasoningDetails []json.RawMessage `json:"reasoning_details"`
			ToolCalls        []fragment        `json:"tool_calls"`
		}
	}
}

type chatUsage struct {
	Input  int64 `json:"prompt_tokens"`
	Output int64 `json:"completion_tokens"`
}

// chatContent is a string, or Mistral's list of parts, of which the text is kept.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		if p.Type == "text" {
			*c += chatContent(p.Text)
		}
	}
	return err
}

func readChat(res *http.Response, a *answer) error {
	events := ssestream.NewDecoder(res)
	defer events.Close()
	var reasoning, reasoningContent strings.Builder
	for events.Next() {
		event := events.Event()
		data := bytes.TrimSpace(event.Data)
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			break
		}
		if event.Type == "error" {
			return apiFailure(http.StatusOK, nil, data)
		}
		if !isObject(data) {
			continue
		}
		var chunk chatChunk
		if err := json.Unmarshal(data, &chunk); err != nil {
			if event.Type != "" && event.Type != "message" {
				continue
			}
			return errGarbled // it may have held a part of some arguments
		}
		if present(chunk.Error) {
			return apiFailure(http.StatusOK, nil, data)
		}
		a.fromOllama = a.fromOllama || chunk.Fingerprint == "fp_ollama"
		a.useChatUsage(chunk.Usage)
		for _, choice := range chunk.Choices {
			d := choice.Delta
			a.useChatUsage(choice.Usage)
			a.text.write(string(d.Content) + d.Refusal)
			reasoningContent.WriteString(d.ReasoningContent)
			if d.ReasoningContent == "" { // some send the same text under both names
				reasoning.WriteString(d.Reasoning)
			}
			size := len(d.Content) + len(d.Refusal) + len(d.ReasoningContent) + len(d.Reasoning)
			for _, detail := range d.ReasoningDetails {
				a.state.Details = append(a.state.Details, detail)
				size += len(detail)
			}
			for _, f := range d.ToolCalls {
				a.addFragment(f)
				size += len(f.Function.Arguments) + len(f.Extra)
			}
			if err := a.grow(size); err != nil {
				return err
			}
			if err := a.useChatFinish(choice.FinishReason); err != nil {
				return err
			}
		}
	}
	if a.finish == finishNone {
		return broken(events.Err())
	}
	a.state.Reasoning, a.state.ReasoningContent = reasoning.String(), reasoningContent.String()
	return nil
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (a *answer) useChatUsage(u *chatUsage) {
	if u != nil {
		a.inputTokens, a.outputTokens = max(a.inputTokens, u.Input), max(a.outputTokens, u.Output)
	}
}

func (a *answer) useChatFinish(reason string) error {
	switch strings.ToLower(reason) {
	case "", "null":
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		a.finish = finishLimit
	case "content_filter", "safety", "sensitive":
		a.finish = finishFiltered
	case "error", "network_error", "abort", "insufficient_system_resource", "malformed_function_call":
		return errCutOff
	default:
		a.finish = max(a.finish, finishClean) // a router's own "stop" does not undo "length"
	}
	return nil
}
