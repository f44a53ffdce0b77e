package core

import (
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// Kinds of Session.
const (
	KindConsole = "console"
	KindDirect  = protocol.KindDirect
	KindGroup   = protocol.KindGroup
	// KindAgent is a session that another server opened with agent_ask.
	KindAgent = "agent"
)

// SessionState says what a session is doing.
type SessionState string

// Session states.
const (
	StateIdle    SessionState = "idle"
	StateQueued  SessionState = "queued"
	StateRunning SessionState = "running"
	// StateWaiting means that the turn waits for an approval, and holds no lease.
	StateWaiting SessionState = "waiting_approval"
)

// Session is one conversation with the agent.
type Session struct {
	ID     SessionID
	UserID UserID
	Title  string
	Kind   string
	// ConnectionID, ConnectorID and Conversation locate a chat. An agent session has only a Conversation.
	ConnectionID ConnectionID
	ConnectorID  ConnectorID
	Conversation string
	// Shared is set for good once someone other than the owner has written here.
	Shared bool
	// LastSeq is the Seq of the newest message.
	LastSeq int64

	State SessionState
	// Epoch rises whenever the lease changes hands. Every step of a turn checks it.
	Epoch      int64
	LeaseUntil int64
	// Turn is the Seq of the user message being answered, or 0.
	Turn int64
	// Stopping asks the running turn to end.
	Stopping bool

	// Summary stands, for the model, for the turns up to SummaryThrough. It was written when LastSeq was SummaryAt.
	Summary        string
	SummaryThrough int64
	SummaryAt      int64

	// Sender holds the outbox until SenderUntil. With no Sender, that is the time of the next attempt.
	Sender      string
	SenderUntil int64
	// Inbound counts the chat's messages, each of which releases held replies.
	Inbound int64

	CreatedAt int64
	UpdatedAt int64
}

// SessionRef names a session with its owner, which is what its lock and its share of any limit need.
type SessionRef struct {
	UserID UserID
	ID     SessionID
}

// Ref names the session.
func (s Session) Ref() SessionRef { return SessionRef{UserID: s.UserID, ID: s.ID} }

// IsChat reports whether the session mirrors a conversation on a chat platform.
func (s Session) IsChat() bool { return s.ConnectionID != "" }

// Roles of a Message.
const (
	FromUser      = "user"
	FromAssistant = "assistant"
	FromTool      = "tool"
)

// Origins of a user's Message.
const (
	OriginConsole = "console"
	OriginChat    = "chat"
	OriginAgent   = "agent"
)

// Delivery is the state of a reply in a chat's outbox. It is empty for a message that stays on the server.
type Delivery string

// Delivery states.
const (
	DeliveryPending     Delivery = "pending"
	DeliveryHeld        Delivery = "held"
	DeliveryDelivered   Delivery = "delivered"
	DeliveryUnconfirmed Delivery = "unconfirmed"
	DeliveryFailed      Delivery = "failed"
)

// Message is one entry of a session.
type Message struct {
	ID        MessageID
	SessionID SessionID
	// Seq counts from 1 in the order of arrival.
	Seq int64
	// Turn is the Seq of the user message that this belongs to. The model reads by Turn, then Seq.
	Turn int64
	Role string
	// Text is Markdown from the assistant, and the result's JSON or the error's message from a tool.
	Text string
	// Aside keeps a message from the model: a command, its result, or a notice of the server.
	Aside bool
	// Queued marks a user message whose turn has not begun.
	Queued bool

	Delivery       Delivery
	DeliveryReason string
	// DeliverBy is when the outbox gives up on a pending reply.
	DeliverBy int64

	Detail
	CreatedAt int64
}

// MaxRequestImageBytes bounds all the images of one request to a model.
const MaxRequestImageBytes = 15 << 20

// Detail is what only some messages have. It is stored as JSON.
type Detail struct {
	Files []File `json:"files,omitempty"`

	// Of a user message.
	Origin   string   `json:"origin,omitempty"`
	Sender   string   `json:"sender,omitempty"`
	Stranger bool     `json:"stranger,omitempty"`
	Indirect bool     `json:"indirect,omitempty"`
	Quote    string   `json:"quote,omitempty"`
	Via      []string `json:"via,omitempty"`
	// Canceled marks a message that was taken back before its turn began.
	Canceled bool `json:"canceled,omitempty"`

	// Of an assistant message.
	Calls         []PlannedCall `json:"calls,omitempty"`
	ModelID       ModelID       `json:"model_id,omitempty"`
	ProviderState []byte        `json:"provider_state,omitempty"`
	// ApprovalID marks an approval's prompt, and Actions are its buttons in a chat.
	ApprovalID ApprovalID        `json:"approval_id,omitempty"`
	Actions    []protocol.Action `json:"actions,omitempty"`
	// Failed marks the notice of a turn that could not finish. With Stopped, that was asked for, and is no fault.
	Failed  bool `json:"failed,omitempty"`
	Stopped bool `json:"stopped,omitempty"`

	// Of a tool message. Status is ok, error or denied.
	CallID    CallID     `json:"call_id,omitempty"`
	ToolID    string     `json:"tool_id,omitempty"`
	Resource  string     `json:"resource,omitempty"`
	Status    CallStatus `json:"status,omitempty"`
	ErrorCode string     `json:"error_code,omitempty"`
	// Scene marks a device's result, of which only the newest stays whole for the model.
	Scene bool `json:"scene,omitempty"`
}

// MaxMessageBytes bounds the text of a message from the console, REST or agent_ask.
const MaxMessageBytes = 1 << 20

// Types of Event.
const (
	// EventMessage says that the message Seq is new, or that its delivery, queueing or text has changed.
	EventMessage = "message"
	// EventDelta carries the next Text of the answer MessageID. A new id replaces the preview before it.
	EventDelta = "delta"
	// EventProgress says, in Text, why the turn has no answer yet, such as a slow model or a new attempt.
	// The next delta, message or state ends it.
	EventProgress = "progress"
	// EventState carries a session's State.
	EventState = "state"
	// EventChanged says that something under the topic has changed, or that events were missed: read it again.
	EventChanged = "changed"
)

// Event is a hint that something happened. Events can be lost; the store has the truth.
type Event struct {
	Type      string    `json:"type"`
	MessageID MessageID `json:"message_id,omitempty"`
	Seq       int64     `json:"seq,omitempty"`
	Text      string    `json:"text,omitempty"`
	// Offset is where a delta's Text begins in its answer, in bytes.
	Offset int          `json:"offset,omitempty"`
	State  SessionState `json:"state,omitempty"`
}
