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
	jsonv1 "github.com/go-json-experiment/json/v1"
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

// lenient accepts what encoding/json accepts.
var lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// encoding writes what encoding/json writes, but leaves HTML and the strings of raw JSON as they are.
var encoding = jsonv2.JoinOptions(
	lenient,
	jsontext.PreserveRawStrings(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
	jsonv2.FormatNilSliceAsNull(true),
	jsonv2.FormatNilMapAsNull(true),
	jsonv2.Deterministic(true),
)

// NewID returns a random id of 130 bits, such as "pkt_3k…".
func NewID(prefix string) string {
	return prefix + "_" + strings.ToLower(rand.Text())
}

// NewPacket makes a packet with a fresh id. A nil payload is left out.
func NewPacket(t Type, channelID string, payload any) (Packet, error) {
	p := Packet{Schema: PacketSchema, ID: NewID("pkt"), Type: t, ChannelID: channelID, Time: time.Now().UnixMilli()}
	if payload == nil {
		return p, nil
	}
	encoded, err := jsonv2.Marshal(payload, encoding)
	if err != nil {
		return p, fmt.Errorf("encode the payload of %s: %w", t, err)
	}
	p.Payload = encoded
	return p, nil
}

// Encode returns the packet's frame.
func (p Packet) Encode() ([]byte, error) {
	return jsonv2.Marshal(&p, encoding)
}

// EncodeWith returns the packet's frame with another payload, which may be nil.
// A large payload is then encoded once, where NewPacket and Encode would each pass over it.
func (p Packet) EncodeWith(payload any) ([]byte, error) {
	frame := struct {
		Packet
		Payload any `json:"payload,omitempty"`
	}{p, payload}
	return jsonv2.Marshal(&frame, encoding)
}

// DecodePacket reads a frame. With an error it still returns the ids that it
// could read, so that the refusal can name the packet.
func DecodePacket(data []byte) (Packet, error) {
	var p Packet
	if err := jsonv2.Unmarshal(data, &p, lenient); err != nil {
		return p, Errorf(CodeInvalidPacket, "the frame is not a JSON packet, or one of its fields has the wrong type")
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

// Decode reads the payload into v. An absent payload leaves v as it is.
func (p Packet) Decode(v any) error {
	if len(p.Payload) == 0 {
		return nil
	}
	err := jsonv2.Unmarshal(p.Payload, v, lenient)
	if err == nil {
		return nil
	}
	// The decoder's own text may quote a value, and a login's payload holds passwords.
	field := "a field"
	if semantic, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		field = string(semantic.JSONPointer)
	}
	return Errorf(CodeInvalidPacket, "in the payload of %s, %.100s has the wrong type", p.Type, field)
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
			i = closingQuote(data, i)
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// closingQuote returns where the JSON string that opens at start ends.
func closingQuote(data []byte, start int) int {
	i := start + 1
	for i < len(data) && data[i] != '"' {
		if data[i] == '\\' {
			i++
		}
		i++
	}
	return i
}
