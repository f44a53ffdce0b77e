package model

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"regexp"
	"slices"
)

// Request is what a client asked, in the same shape for every format.
type Request struct {
	Format    string // OpenAI, Responses or Anthropic
	Model     string
	MaxTokens int
	System    string
	Messages  []Message
	Tools     []Tool
	Header    http.Header
	Body      []byte

	ctx           context.Context
	wantUsage     bool
	wantEncrypted bool
	bound         bool
}

// Message has the role "user", "assistant" or "tool". The results of one
// assistant message are together in one tool message, along with their images.
type Message struct {
	Role      string
	Text      string
	Reasoning string
	// Phase is set in the Responses format alone.
	Phase   string
	Images  []Image
	Calls   []Call
	Results []Result
}

// Image is a decoded picture.
type Image struct {
	MimeType string
	Data     []byte
}

// Call is a tool call, in a Reply or in the history.
type Call struct {
	Name string
	// Arguments is JSON text. In a Reply it is sent as it is, so it can be broken on purpose.
	Arguments string
	// Extra is the JSON of extra_content, where Gemini keeps its state. OpenAI format only.
	Extra string
	// ID is set in a Request. In a Reply it replaces the id that the fake would give.
	ID string
}

// Result answers the call with the same ID, whose tool is Name.
type Result struct {
	ID, Name, Text string
	// IsError is set only in the Anthropic format: the others have no such mark.
	IsError bool
}

// Tool is a tool on offer.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Context ends when the client has gone.
func (r Request) Context() context.Context { return r.ctx }

// LastUser returns the text of the last user message.
func (r Request) LastUser() string {
	if i := r.lastUser(); i >= 0 {
		return r.Messages[i].Text
	}
	return ""
}

func (r Request) lastUser() int {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return i
		}
	}
	return -1
}

// Results returns the tool results since the last user message, oldest first.
func (r Request) Results() []Result {
	var out []Result
	for _, m := range r.Messages[r.lastUser()+1:] {
		out = append(out, m.Results...)
	}
	return out
}

// Images returns every picture in the request.
func (r Request) Images() []Image {
	var out []Image
	for _, m := range r.Messages {
		out = append(out, m.Images...)
	}
	return out
}

// HasTool reports whether a tool is on offer.
func (r Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == name })
}

// results returns the tool message that a result belongs in.
func (r *Request) results() *Message {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != "tool" {
		r.Messages = append(r.Messages, Message{Role: "tool"})
	}
	return &r.Messages[len(r.Messages)-1]
}

// result makes a Result for the tool message that r ends in.
func (r *Request) result(id, text string, isError bool) Result {
	result := Result{ID: id, Text: text, IsError: isError}
	if n := len(r.Messages); n > 1 {
		for _, c := range r.Messages[n-2].Calls {
			if c.ID == id {
				result.Name = c.Name
			}
		}
	}
	return result
}

var (
	toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	callID   = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
	shortID  = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
)

func (s *Server) callIDs() *regexp.Regexp {
	switch {
	case s.shortIDs:
		return shortID
	case s.kimiIDs:
		return kimiID
	}
	return callID
}

// check applies the rules that the formats share.
func (s *Server) check(r Request) error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("model and at least one message are required")
	}
	if err := checkTools(r.Tools); err != nil {
		return err
	}
	used := map[string]bool{}
	open := map[string]string{}
	for i, m := range r.Messages {
		for _, result := range m.Results {
			if _, ok := open[result.ID]; !ok {
				return fmt.Errorf("messages.%d: the result %q answers no call of the message before it", i, result.ID)
			}
			delete(open, result.ID)
		}
		if len(open) > 0 {
			break
		}
		for _, c := range m.Calls {
			var arguments map[string]json.RawMessage
			switch {
			case !s.callIDs().MatchString(c.ID):
				return fmt.Errorf("messages.%d: invalid call id %q", i, c.ID)
			case used[c.ID]:
				return fmt.Errorf("messages.%d: call ids must be unique: %q", i, c.ID)
			case !toolName.MatchString(c.Name):
				return fmt.Errorf("messages.%d: the tool name %q does not match %s", i, c.Name, toolName)
			case json.Unmarshal([]byte(c.Arguments), &arguments) != nil || arguments == nil:
				return fmt.Errorf("messages.%d: the arguments of %q are not a JSON object", i, c.ID)
			}
			used[c.ID] = true
			open[c.ID] = c.Name
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("calls were found without results directly after them: %v", open)
	}
	return nil
}

func checkTools(tools []Tool) error {
	names := map[string]bool{}
	for i, t := range tools {
		var schema struct {
			Type                            string
			Properties, OneOf, AnyOf, AllOf json.RawMessage
		}
		switch {
		case !toolName.MatchString(t.Name):
			return fmt.Errorf("tools.%d: the tool name %q does not match %s", i, t.Name, toolName)
		case names[t.Name]:
			return fmt.Errorf("tools.%d: tool names must be unique: %q", i, t.Name)
		case json.Unmarshal(t.Schema, &schema) != nil || schema.Type != "object" || schema.Properties == nil:
			return fmt.Errorf("tools.%d: the schema must have the type object, and properties", i)
		case schema.OneOf != nil || schema.AnyOf != nil || schema.AllOf != nil:
			return fmt.Errorf("tools.%d: the schema may not have oneOf, anyOf or allOf at the top level", i)
		}
		names[t.Name] = true
	}
	return nil
}

func decodeImage(mimeType, encoded string) (Image, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return Image{}, errors.New("the image is not base64")
	}
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mimeType) ||
		http.DetectContentType(data) != mimeType {
		return Image{}, fmt.Errorf("the image is not a supported one of the type %q", mimeType)
	}
	if mimeType == "image/webp" { // the standard library cannot look inside
		return Image{mimeType, data}, nil
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Image{}, errors.New("could not process image")
	}
	if max(picture.Bounds().Dx(), picture.Bounds().Dy()) > 8000 {
		return Image{}, errors.New("at least one of the image dimensions exceed max allowed size: 8000 pixels")
	}
	return Image{mimeType, data}, nil
}
