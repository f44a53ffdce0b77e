package model

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	MaxOutputTokens     *int `json:"max_output_tokens"`
	Input               []json.RawMessage
	Tools               []struct {
		Type, Name, Description string
		Parameters              json.RawMessage
		Strict                  *bool
	}
}

func (s *Server) readResponses(r *Request) error {
	var in responsesRequest
	if err := strict(r.Body, &in); err != nil {
		return err
	}
	switch {
	case !in.Stream:
		return errors.New("this fake only streams")
	case in.Store == nil || *in.Store:
		return errors.New("store: this fake keeps nothing, and the service would keep the conversation")
	case in.MaxOutputTokens != nil && *in.MaxOutputTokens < 16:
		return errors.New("invalid 'max_output_tokens': integer below minimum value, expected a value >= 16")
	}
	r.Model = in.Model
	r.System = in.Instructions
	r.wantEncrypted = slices.Contains(in.Include, "reasoning.encrypted_content")
	if in.MaxOutputTokens != nil {
		r.MaxTokens = *in.MaxOutputTokens
	}
	for i, t := range in.Tools {
		if t.Type != "function" {
			return fmt.Errorf("tools[%d]: the type must be function", i)
		}
		if t.Strict == nil || *t.Strict {
			return fmt.Errorf("tools[%d]: without strict false, every optional argument becomes required", i)
		}
		r.Tools = append(r.Tools, Tool{t.Name, t.Description, t.Parameters})
	}
	items := itemReader{server: s, request: r}
	for i, item := range in.Input {
		if err := items.add(item); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return items.endReasoning()
}

// itemReader gathers the items of an input into messages.
type itemReader struct {
	server  *Server
	request *Request
	// open is the id of a reasoning item that no message or call has followed yet.
	open string
}

func (in *itemReader) add(item json.RawMessage) error {
	var head struct{ Type string }
	if err := json.Unmarshal(item, &head); err != nil {
		return err
	}
	switch head.Type {
	case "", "message":
		return in.addMessage(item)
	case "reasoning":
		return in.addReasoning(item)
	case "function_call":
		return in.addCall(item)
	case "function_call_output":
		return in.addOutput(item)
	}
	return fmt.Errorf("invalid value for type: %q", head.Type)
}

// assistant returns the message that an item of the model's belongs in.
func (in *itemReader) assistant() *Message {
	r := in.request
	n := len(r.Messages)
	if n == 0 || r.Messages[n-1].Role != "assistant" {
		r.Messages = append(r.Messages, Message{Role: "assistant"})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (in *itemReader) endReasoning() error {
	if in.open != "" {
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", in.open)
	}
	return nil
}

func (in *itemReader) addMessage(raw json.RawMessage) error {
	var item struct {
		Type, ID, Role, Status, Phase string
		Content                       json.RawMessage
	}
	if err := strict(raw, &item); err != nil {
		return err
	}
	content, err := responsesContent(item.Content, item.Role)
	if err != nil {
		return err
	}
	switch {
	case item.Role == "assistant" && slices.Contains([]string{"", "commentary", "final_answer"}, item.Phase):
		m := in.assistant()
		m.Text += content.Text
		m.Phase = item.Phase
		in.open = ""
		return nil
	case item.Role == "user" && item.Phase == "":
		in.request.Messages = append(in.request.Messages, content)
		return in.endReasoning()
	}
	return fmt.Errorf("invalid role %q or phase %q", item.Role, item.Phase)
}

func (in *itemReader) addReasoning(raw json.RawMessage) error {
	var item struct {
		Type, ID, Status string
		Summary          []struct{ Type, Text string }
		Encrypted        string `json:"encrypted_content"`
	}
	if err := strict(raw, &item); err != nil {
		return err
	}
	if item.ID == "" || item.Summary == nil {
		return errors.New("a reasoning item requires id and summary")
	}
	if item.Encrypted == "" {
		return fmt.Errorf("item with id '%s' not found: items are not persisted when `store` is set to false", item.ID)
	}
	plain, _ := base64.StdEncoding.DecodeString(item.Encrypted)
	text, _, _ := strings.Cut(string(plain), "\x00")
	if item.Encrypted != in.server.encrypt(in.request.Model, item.ID, text) {
		return &Error{
			Status:  http.StatusBadRequest,
			Type:    "invalid_request_error",
			Code:    "invalid_encrypted_content",
			Message: "The encrypted content for item " + item.ID + " could not be verified.",
		}
	}
	in.assistant().Reasoning += text
	in.open = item.ID
	return nil
}

// encrypt binds reasoning to its item, its model and this server, which stands for an organization.
func (s *Server) encrypt(model, id, reasoning string) string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Join([]string{reasoning, id, model, s.url}, "\x00")))
}

func (in *itemReader) addCall(raw json.RawMessage) error {
	var item struct {
		Type, ID, Name, Arguments, Status string
		CallID                            string `json:"call_id"`
	}
	if err := strict(raw, &item); err != nil {
		return err
	}
	m := in.assistant()
	if item.ID != "" && m.Reasoning == "" {
		return fmt.Errorf("item '%s' of type 'function_call' was provided without its required reasoning", item.ID)
	}
	m.Calls = append(m.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	in.open = ""
	return nil
}

func (in *itemReader) addOutput(raw json.RawMessage) error {
	var item struct {
		Type   string
		CallID string `json:"call_id"`
		Output json.RawMessage
	}
	if err := strict(raw, &item); err != nil {
		return err
	}
	content, err := responsesContent(item.Output, "tool")
	if err != nil {
		return err
	}
	m := in.request.results()
	m.Results = append(m.Results, in.request.result(item.CallID, content.Text, false))
	m.Images = append(m.Images, content.Images...)
	return in.endReasoning()
}

// responsesContent reads a string or a list of parts. The model's own text has a type apart from all other text.
func responsesContent(raw json.RawMessage, role string) (Message, error) {
	m := Message{Role: role}
	if json.Unmarshal(raw, &m.Text) == nil {
		return m, nil
	}
	var parts []struct {
		Type, Text, Detail    string
		ImageURL              string `json:"image_url"`
		Annotations, Logprobs []json.RawMessage
	}
	if err := strict(raw, &parts); err != nil {
		return m, fmt.Errorf("content: %w", err)
	}
	own := role == "assistant"
	for _, p := range parts {
		switch {
		case own && p.Type == "output_text", !own && p.Type == "input_text":
			m.Text += p.Text
		case !own && p.Type == "input_image" && p.Detail != "":
			mimeType, data, _ := strings.Cut(strings.TrimPrefix(p.ImageURL, "data:"), ";base64,")
			image, err := decodeImage(mimeType, data)
			if err != nil {
				return m, err
			}
			m.Images = append(m.Images, image)
		default:
			return m, fmt.Errorf("invalid value: a %s item cannot hold this part of the type %q", role, p.Type)
		}
	}
	return m, nil
}
