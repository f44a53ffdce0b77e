package model

import (
	"fmt"
	"net/http"
	"regexp"
)

// The options in this file make the fake behave as one particular service does.

// RefuseChatTools refuses tools on chat completions and points to the Responses API, as OpenAI's current models do.
func RefuseChatTools() Option { return func(s *Server) { s.noChatTools = true } }

// KimiCallIDs gives out ids such as functions.db_query:0, and fails the test on any other, as those mislead Kimi K2.
func KimiCallIDs() Option { return func(s *Server) { s.kimiIDs = true } }

// RequireSignatures refuses a call without Gemini's thought signature.
func RequireSignatures() Option { return func(s *Server) { s.needSignatures = true } }

// SmallContext cuts a request to a number of tokens without a word, as Ollama does. The oldest messages go first,
// and the handler sees what is left. Only the usage shows the loss.
func SmallContext(tokens int) Option { return func(s *Server) { s.context = tokens } }

var kimiID = regexp.MustCompile(`^functions\.[\w-]+:\d+$`)

// badRequest is a refusal that a client cannot foresee, and is expected to act on. It does not fail the test.
func badRequest(message string) *Error {
	return &Error{Status: http.StatusBadRequest, Type: "invalid_request_error", Message: message}
}

func chatToolsRefusal(model string) *Error {
	e := badRequest(
		fmt.Sprintf("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", model))
	e.Param = "reasoning_effort"
	return e
}

// fit drops the messages that a context has no room for, and returns the number of tokens that are read.
func (r *Request) fit(context int) int {
	for r.tokens() > context && len(r.Messages) > 1 {
		r.Messages = r.Messages[1:]
	}
	if r.tokens() > context {
		return context/2 + 2 // the prompt itself is cut
	}
	return r.tokens()
}

func (r *Request) tokens() int {
	size := len(r.System)
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range r.Messages {
		size += len(m.Text)
		for _, c := range m.Calls {
			size += len(c.Name) + len(c.Arguments)
		}
		for _, result := range m.Results {
			size += len(result.Text)
		}
	}
	return size / 4
}
