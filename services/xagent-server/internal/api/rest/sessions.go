package rest

import (
	"context"
	"encoding/json"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
)

func (s *server) sessionRoutes() {
	answer(s, route{pattern: "GET /sessions", id: "listSessions", summary: "List your sessions, the most recently used first"}, s.listSessions)
	answer(s, route{pattern: "POST /sessions", id: "createSession", summary: "Open a session", optionalBody: true}, s.createSession)
	answer(s, route{pattern: "GET /sessions/{id}", id: "getSession", summary: "Get a session"}, s.getSession)
	answer(s, route{pattern: "PATCH /sessions/{id}", id: "renameSession", summary: "Rename a session"}, s.renameSession)
	act(s, route{pattern: "DELETE /sessions/{id}", id: "deleteSession", summary: "Delete a session with its messages and files"}, s.deleteSession)
	act(s, route{pattern: "POST /sessions/{id}/stop", id: "stopSession", summary: "Stop the running turn"}, s.stopSession)
	answer(s, route{pattern: "GET /sessions/{id}/messages", id: "listMessages", summary: "List the newest messages, oldest first; next leads to older ones"}, s.listMessages)
	answer(s, route{pattern: "POST /sessions/{id}/messages", id: "postMessage", summary: "Send a message or a command; the answer follows as events",
		maxBody: maxLargeBodyBytes}, s.postMessage)
	act(s, route{pattern: "POST /sessions/{id}/messages/{seq}/resend", id: "resendMessage", summary: "Try again to deliver a failed reply to its chat"}, s.resendMessage)
	act(s, route{pattern: "POST /sessions/{id}/messages/{seq}/cancel", id: "cancelMessage",
		summary: "Take back a message whose turn has not begun"}, s.cancelMessage)
}

type sessionView struct {
	ID           core.SessionID    `json:"id"`
	Title        string            `json:"title"`
	Kind         string            `json:"kind" doc:"console, direct, group or agent."`
	State        core.SessionState `json:"state" doc:"idle, queued, running or waiting_approval."`
	Connector    core.ConnectorID  `json:"connector,omitempty"`
	ConnectionID core.ConnectionID `json:"connection_id,omitempty"`
	Shared       bool              `json:"shared" doc:"Someone else has written here, so every call asks."`
	LastSeq      int64             `json:"last_seq"`
	CreatedAt    int64             `json:"created_at"`
	UpdatedAt    int64             `json:"updated_at"`
}

func viewSession(s core.Session) sessionView {
	return sessionView{ID: s.ID, Title: s.Title, Kind: s.Kind, State: s.State, Connector: s.ConnectorID, ConnectionID: s.ConnectionID,
		Shared: s.Shared, LastSeq: s.LastSeq, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt}
}

func (s *server) listSessions(ctx context.Context, c *caller, in *struct {
	Paging
	Query string `query:"query" doc:"Words that must each be in the title or in a message, in any letter case."`
}) (list[sessionView], error) {
	page, err := s.services.Sessions.Find(ctx, c.user, in.Query, in.paging())
	return listOf(page, viewSession), err
}

func (s *server) createSession(ctx context.Context, c *caller, in *struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key returns the first session, for 7 days."`
	Body           struct {
		Title string `json:"title,omitempty" doc:"By default it is taken from the first message."`
	}
}) (sessionView, error) {
	session, err := s.services.Sessions.Create(ctx, c.user, in.Body.Title, in.IdempotencyKey)
	return viewSession(session), err
}

func (s *server) getSession(ctx context.Context, c *caller, in *Path) (sessionView, error) {
	session, err := s.services.Sessions.Get(ctx, c.user, core.SessionID(in.ID))
	return viewSession(session), err
}

func (s *server) renameSession(ctx context.Context, c *caller, in *struct {
	Path
	Body struct {
		Title string `json:"title"`
	}
}) (sessionView, error) {
	if err := s.services.Sessions.Rename(ctx, c.user, core.SessionID(in.ID), in.Body.Title); err != nil {
		return sessionView{}, err
	}
	return s.getSession(ctx, c, &in.Path)
}

func (s *server) deleteSession(ctx context.Context, c *caller, in *Path) error {
	return s.services.Sessions.Delete(ctx, c.user, core.SessionID(in.ID))
}

func (s *server) stopSession(ctx context.Context, c *caller, in *Path) error {
	return s.services.Sessions.Stop(ctx, c.user, core.SessionID(in.ID))
}

type messageView struct {
	ID        core.MessageID `json:"id"`
	Seq       int64          `json:"seq" doc:"Counts a session's messages from 1."`
	Turn      int64          `json:"turn,omitempty" doc:"The seq of the user message that this belongs to."`
	Role      string         `json:"role" doc:"user, assistant or tool."`
	Text      string         `json:"text" doc:"From the assistant, Markdown. From a tool, the result's JSON or the error's message."`
	Files     []fileView     `json:"files,omitempty"`
	Aside     bool           `json:"aside,omitempty" doc:"A command, its result or a notice, which the model does not see."`
	CreatedAt int64          `json:"created_at"`

	Queued   bool   `json:"queued,omitempty" doc:"Its turn has not begun."`
	Canceled bool   `json:"canceled,omitempty" doc:"It was taken back before its turn began."`
	Origin   string `json:"origin,omitempty" doc:"console, chat or agent."`
	Sender   string `json:"sender,omitempty"`
	Stranger bool   `json:"stranger,omitempty" doc:"The sender is not the connection's owner."`
	Quote    string `json:"quote,omitempty"`

	Calls          []plannedCallView `json:"calls,omitempty"`
	ApprovalID     core.ApprovalID   `json:"approval_id,omitempty"`
	Failed         bool              `json:"failed,omitempty" doc:"The text says why the turn could not finish."`
	Stopped        bool              `json:"stopped,omitempty" doc:"With failed: the turn was told to stop."`
	Delivery       core.Delivery     `json:"delivery,omitempty" doc:"Of a reply to a chat: pending, held, delivered, unconfirmed or failed."`
	DeliveryReason string            `json:"delivery_reason,omitempty"`

	CallID    core.CallID     `json:"call_id,omitempty"`
	ToolID    string          `json:"tool_id,omitempty"`
	Resource  string          `json:"resource_key,omitempty"`
	Status    core.CallStatus `json:"status,omitempty" doc:"Of a tool message: ok, error or denied."`
	ErrorCode string          `json:"error_code,omitempty"`
}

type plannedCallView struct {
	ID        core.CallID     `json:"id"`
	ToolID    string          `json:"tool_id"`
	Arguments json.RawMessage `json:"arguments"`
}

func viewMessage(m core.Message) messageView {
	return messageView{ID: m.ID, Seq: m.Seq, Turn: m.Turn, Role: m.Role, Text: m.Text, Files: views(m.Files, viewFile), Aside: m.Aside, CreatedAt: m.CreatedAt,
		Queued: m.Queued, Canceled: m.Canceled, Origin: m.Origin, Sender: m.Sender, Stranger: m.Stranger, Quote: m.Quote,
		Calls:      views(m.Calls, func(c core.PlannedCall) plannedCallView { return plannedCallView{c.ID, c.ToolID, c.Arguments} }),
		ApprovalID: m.ApprovalID, Failed: m.Failed, Stopped: m.Stopped, Delivery: m.Delivery, DeliveryReason: m.DeliveryReason,
		CallID: m.CallID, ToolID: m.ToolID, Resource: m.Resource, Status: m.Status, ErrorCode: m.ErrorCode}
}

func (s *server) listMessages(ctx context.Context, c *caller, in *listUnder) (list[messageView], error) {
	page, err := s.services.Sessions.Messages(ctx, c.user, core.SessionID(in.ID), in.paging())
	return listOf(page, viewMessage), err
}

func (s *server) postMessage(ctx context.Context, c *caller, in *struct {
	Path
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key returns the first message, for 7 days."`
	Body           struct {
		Text  string        `json:"text,omitempty" doc:"At most 1 MiB. It may be left out if there are files."`
		Files []core.FileID `json:"files,omitempty" doc:"Ids from POST /files."`
	}
}) (messageView, error) {
	posted, err := s.services.Sessions.Post(ctx, c.user, session.Posting{
		SessionID:      core.SessionID(in.ID),
		Text:           in.Body.Text,
		FileIDs:        in.Body.Files,
		IdempotencyKey: in.IdempotencyKey,
	})
	return viewMessage(posted.Message), err
}

// messagePath is the input of a route for one message.
type messagePath struct {
	Path
	Seq int64 `path:"seq"`
}

func (s *server) resendMessage(ctx context.Context, c *caller, in *messagePath) error {
	return s.services.Sessions.Resend(ctx, c.user, core.SessionID(in.ID), in.Seq)
}

func (s *server) cancelMessage(ctx context.Context, c *caller, in *messagePath) error {
	return s.services.Sessions.CancelMessage(ctx, c.user, core.SessionID(in.ID), in.Seq)
}
