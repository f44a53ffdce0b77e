package planner

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

func askOpenAI(x *exchange, to endpoint, q question, a *answer) error {
	// NewClient would take a URL, keys and headers from the environment.
	client := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(to.base.String()), option.WithAPIKey(to.key), option.WithHTTPClient(x), option.WithMaxRetries(0),
	}}
	for name := range to.query {
		client.Options = append(client.Options, option.WithQuery(name, to.query.Get(name)))
	}
	var res *http.Response
	if err := client.Post(x.ctx, "chat/completions", newChatRequest(to, q), &res); err != nil {
		return err
	}
	return readChat(res, a)
}

type chatChunk struct {
	Error   json.RawMessage
	Usage   *chatUsage
	Choices []struct {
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

// fragment is a piece of a call. Index is a pointer because a missing one is not 0.
type fragment struct {
	Index    *int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage // a string of JSON text; some local servers send the object itself
	}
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

func (a *answer) addFragment(f fragment) {
	text := string(f.Function.Arguments)
	if !present(f.Function.Arguments) {
		text = ""
	} else if text[0] == '"' {
		_ = json.Unmarshal(f.Function.Arguments, &text) // the decoder has found it to be a string
	}
	i := a.owner(f, text)
	if i < 0 {
		if f.Function.Name == "" && text == "" && f.ID == "" {
			return
		}
		i = len(a.calls)
		a.calls = append(a.calls, &draft{id: f.ID, index: f.Index})
	}
	d := a.calls[i]
	if d.name == "" {
		d.name = f.Function.Name
	}
	d.arguments = append(d.arguments, text...)
	if present(f.Extra) {
		if a.state.Extra == nil {
			a.state.Extra = map[int]json.RawMessage{}
		}
		a.state.Extra[i] = f.Extra
	}
}

// owner finds the call that a fragment continues, or -1 if it starts one.
func (a *answer) owner(f fragment, text string) int {
	for i, d := range slices.Backward(a.calls) {
		if f.ID != "" && f.ID != d.id || f.Index != nil && d.index != nil && *f.Index != *d.index {
			continue
		}
		// Where neither id nor index tells calls apart, another name does, or a name after whole arguments.
		if name := f.Function.Name; name != "" && d.name != "" {
			if name != d.name {
				return -1
			}
			if f.ID == "" || strings.HasPrefix(text, "{") {
				if _, whole := parseArguments(d.arguments); whole && (text != "" || d.id == "" && f.Index == nil) {
					return -1
				}
			}
		}
		return i
	}
	if f.ID == "" && f.Function.Name == "" {
		return len(a.calls) - 1
	}
	return -1
}
