package protocol

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Type is the kind of a packet.
type Type string

// Packet types. The answer to a request has the type that Ack returns.
const (
	TypeHello          Type = "connector.hello"
	TypeChannelOpen    Type = "channel.open"
	TypeChannelClose   Type = "channel.close"
	TypeAuthStart      Type = "auth.start"
	TypeAuthStatus     Type = "auth.status"
	TypeAuthCancel     Type = "auth.cancel"
	TypeAuthLogout     Type = "auth.logout"
	TypeDescriptorGet  Type = "connection.descriptor.get"
	TypeDescriptorPush Type = "connection.descriptor.push"
	TypeInvoke         Type = "tool.invoke"
	TypeDescribe       Type = "tool.describe"
	TypeProgress       Type = "tool.progress.push"
	TypeCancel         Type = "tool.cancel"
	TypeChatMessage    Type = "chat.message"
	TypeChatDelta      Type = "chat.message.delta"
	TypeChatActivity   Type = "chat.activity"
	TypePing           Type = "ping"
	TypePong           Type = "pong"
	TypeError          Type = "error"
)

// Ack is the type of the answer to t.
func (t Type) Ack() Type {
	if t == TypePing {
		return TypePong
	}
	return t + ".ack"
}

// IsAnswer reports whether t answers another packet, and so gets no answer itself.
func (t Type) IsAnswer() bool {
	return t == TypeError || t == TypePong || strings.HasSuffix(string(t), ".ack")
}

// Packet is one WebSocket text frame. Routing uses these fields, never the payload.
type Packet struct {
	Schema      string          `json:"schema"`
	ID          string          `json:"packet_id"`
	Type        Type            `json:"type"`
	RequestID   string          `json:"request_id,omitempty"`
	ReplyTo     string          `json:"reply_to,omitempty"`
	ChannelID   string          `json:"connector_channel_id,omitempty"`
	ResourceKey string          `json:"resource_key,omitempty"`
	Time        int64           `json:"time,omitempty"`
	Error       *Error          `json:"error,omitempty"`
	Payload     json.RawMessage `json:"payload,omitempty"`
}

// lenient reads what encoding/json reads, in one pass.
var lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// NewID returns a random id of 130 bits, such as "pkt_3k…".
func NewID(prefix string) string {
	var id [26]byte
	_, _ = rand.Read(id[:]) // it never fails
	for i, b := range id {
		id[i] = "abcdefghijklmnopqrstuvwxyz234567"[b%32]
	}
	return prefix + "_" + string(id[:])
}

// NewPacket makes a packet with a fresh id. A nil payload is left out,
// and a json.RawMessage is taken as it is.
func NewPacket(t Type, channelID string, payload any) (Packet, error) {
	p := Packet{Schema: PacketSchema, ID: NewID("pkt"), Type: t, ChannelID: channelID, Time: time.Now().UnixMilli()}
	var err error
	switch v := payload.(type) {
	case nil:
	case json.RawMessage:
		p.Payload = v
	case Invoke:
		if p.Payload = v.layOut(); len(v.Arguments) > 0 && !jsontext.Value(v.Arguments).IsValid(lenient) {
			err = errors.New("the arguments are not JSON")
		}
	case InvokeAck:
		p.Payload = v.layOut()
	default:
		p.Payload, err = json.Marshal(payload)
	}
	if err != nil {
		return p, fmt.Errorf("encode the payload of %s: %w", t, err)
	}
	return p, nil
}

// Encode returns the packet's frame.
func (p Packet) Encode() ([]byte, error) {
	if p.Error == nil {
		return p.layOut(), nil
	}
	payload := p.Payload
	p.Payload = nil
	out, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return appendLast(out[:len(out)-1], `"payload":`, payload), nil
}

// DecodePacket reads a frame. With an error it still returns the ids that it
// could read, so that the refusal can name the packet.
func DecodePacket(data []byte) (Packet, error) {
	p, ok := readPacket(data)
	if !ok {
		var other Packet // taking the address of p would put every packet on the heap
		err := jsonv2.Unmarshal(data, &other, lenient)
		if p = other; err != nil {
			return p, Errorf(CodeInvalidPacket, "the frame is not a JSON packet, or one of its fields has the wrong type")
		}
	}
	if string(p.Payload) == "null" {
		p.Payload = nil
	}
	switch {
	case p.Schema != PacketSchema:
		return p, Errorf(CodeInvalidPacket, "the packet's schema must be %q", PacketSchema)
	case p.ID == "" || p.Type == "":
		return p, Errorf(CodeInvalidPacket, "the packet needs a packet_id and a type")
	case len(p.Payload) > 0 && p.Payload[0] != '{':
		return p, Errorf(CodeInvalidPacket, "the payload must be an object")
	case tooDeep(data):
		return p, Errorf(CodeInvalidPacket, "the packet is nested deeper than %d levels", MaxDepth)
	}
	return p, nil
}

// Decode reads the payload into v, which may then share its bytes. An absent payload leaves v as it is.
func (p Packet) Decode(v any) error {
	if laidOut, ok := v.(interface{ read([]byte) bool }); len(p.Payload) == 0 || ok && laidOut.read(p.Payload) {
		return nil
	}
	if err := jsonv2.Unmarshal(p.Payload, v, lenient); err != nil {
		// The decoder's own text may quote a value, and a login's payload holds passwords.
		field := "a field"
		if semantic, ok := err.(*jsonv2.SemanticError); ok { //nolint:errorlint // never wrapped
			field = string(semantic.JSONPointer)
		}
		return Errorf(CodeInvalidPacket, "in the payload of %s, %.100s has the wrong type", p.Type, field)
	}
	return nil
}

// tooDeep reports whether valid JSON is nested beyond MaxDepth.
func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}
