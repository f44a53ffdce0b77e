package planner

import (
	"encoding/json"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

func askAnthropic(x *exchange, to endpoint, q question, a *answer) error {
	// NewClient would take a URL, credentials and headers from the environment and from files.
	client := anthropic.Client{Options: []option.RequestOption{
		option.WithBaseURL(to.base.String()), option.WithHTTPClient(x), option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), option.WithStreamIdleTimeout(0),
	}}
	if to.key != "" {
		client.Options = append(client.Options, option.WithAPIKey(to.key))
		if !to.hostIn("anthropic.com") { // the SDK sends a bearer token, and many gateways read only the older header
			client.Options = append(client.Options, option.WithHeader("X-Api-Key", to.key))
		}
	}
	for name, values := range to.query {
		for _, value := range values {
			client.Options = append(client.Options, option.WithQueryAdd(name, value))
		}
	}
	// Other makers' models behind this API bind nothing, and want all of their reasoning back.
	if isClaude(q.model) {
		a.state.Prefix = bindBlocks(q)
	}
	var res *http.Response
	if err := client.Post(x.ctx, "v1/messages", newMessagesRequest(q), &res); err != nil {
		return err
	}
	return readMessages(res, a)
}

type messagesEvent struct {
	Index   int
	Message struct{ Usage messagesUsage }
	Usage   messagesUsage
	Block   struct {
		Type, ID, Text, Name, Thinking, Signature, Data string
		Input                                           json.RawMessage
	} `json:"content_block"`
	Delta struct {
		Type, Text, Thinking, Signature string
		PartialJSON                     string `json:"partial_json"`
		StopReason                      string `json:"stop_reason"`
	}
}

type messagesUsage struct {
	Input        int64 `json:"input_tokens"`
	CacheWritten int64 `json:"cache_creation_input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	Output       int64 `json:"output_tokens"`
}

// openBlock is a content block that deltas may still add to. The stream's index counts blocks of all kinds.
type openBlock struct {
	signedBlock
	thinking []byte
	call     *draft
	input    json.RawMessage // some gateways send the whole input at the start
}

// messagesReader follows one stream of the Messages API.
type messagesReader struct {
	*answer
	blocks  []*openBlock
	byIndex map[int]*openBlock
	reason  string
}

func readMessages(res *http.Response, a *answer) error {
	events := ssestream.NewDecoder(res)
	defer events.Close()
	r := messagesReader{answer: a, byIndex: map[int]*openBlock{}}
	for events.Next() {
		event := events.Event()
		if event.Type == "" { // some gateways name the event only in its data
			var named struct{ Type string }
			_ = json.Unmarshal(event.Data, &named)
			event.Type = named.Type
		}
		switch event.Type {
		case "error":
			return apiFailure(http.StatusOK, nil, event.Data)
		case "message_stop":
			return r.stop()
		case "message_start", "message_delta", "content_block_start", "content_block_delta":
			var e messagesEvent
			if json.Unmarshal(event.Data, &e) != nil {
				return errGarbled
			}
			if err := r.take(event.Type, &e); err != nil {
				return err
			}
		}
	}
	return broken(events.Err())
}

func (r *messagesReader) take(kind string, e *messagesEvent) error {
	for _, u := range []messagesUsage{e.Message.Usage, e.Usage} {
		r.inputTokens, r.outputTokens = max(r.inputTokens, u.Input+u.CacheWritten+u.CacheRead), max(r.outputTokens, u.Output)
	}
	switch d := e.Delta; kind {
	case "message_delta":
		if d.StopReason != "" {
			r.reason = d.StopReason
		}
	case "content_block_start":
		in := e.Block
		b := &openBlock{signedBlock: signedBlock{Type: in.Type, Signature: in.Signature, Data: in.Data}, thinking: []byte(in.Thinking), input: in.Input}
		b.After = r.position()
		r.blocks, r.byIndex[e.Index] = append(r.blocks, b), b
		switch in.Type {
		case "text":
			r.text.write(in.Text)
		case "tool_use":
			b.call = &draft{id: in.ID, name: in.Name}
			r.calls = append(r.calls, b.call)
		}
		return r.grow(blockOverhead + len(in.Text) + len(in.Thinking) + len(in.Signature) + len(in.Data) + len(in.Input))
	case "content_block_delta":
		switch b := r.byIndex[e.Index]; {
		case d.Type == "text_delta":
			r.text.write(d.Text)
		case b == nil:
			return errGarbled
		case d.Type == "thinking_delta":
			b.thinking = append(b.thinking, d.Thinking...)
		case d.Type == "signature_delta":
			b.Signature += d.Signature
		case d.Type == "input_json_delta" && b.call != nil:
			b.call.arguments = append(b.call.arguments, d.PartialJSON...)
		}
		return r.grow(len(d.Text) + len(d.Thinking) + len(d.Signature) + len(d.PartialJSON))
	}
	return nil
}

func (r *messagesReader) stop() error {
	switch r.reason {
	case "", "schema_enforcement_failed":
		return errCutOff
	case "max_tokens", "model_context_window_exceeded":
		r.finish = finishLimit
	case "refusal":
		r.finish = finishFiltered
	default:
		r.finish = finishClean
	}
	for _, b := range r.blocks {
		switch {
		case b.call != nil && len(b.call.arguments) == 0 && present(b.input):
			b.call.arguments = b.input
		// Thinking that the token limit cut off has no signature, and would be refused.
		case b.Type == "thinking" && (b.Signature != "" || r.finish == finishClean), b.Type == "redacted_thinking":
			b.Thinking = string(b.thinking)
			r.state.Blocks = append(r.state.Blocks, b.signedBlock)
		}
	}
	return nil
}
