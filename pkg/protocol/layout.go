package protocol

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The packets of a tool call are written without reflection, in one layout: no spaces, the members
// in a fixed order, and the one that holds other JSON last. A reader that meets exactly this layout,
// with nothing escaped before that last member, reads it directly. It leaves all else to the library.

const maxHeadBytes = 1 << 10

func (p Packet) layOut() []byte {
	out := appendText(append(make([]byte, 0, 320+len(p.Payload)), `{"schema":`...), p.Schema)
	out = appendText(append(out, `,"packet_id":`...), p.ID)
	out = appendText(append(out, `,"type":`...), string(p.Type))
	out = appendOptional(out, `"request_id":`, p.RequestID)
	out = appendOptional(out, `"reply_to":`, p.ReplyTo)
	out = appendOptional(out, `"connector_channel_id":`, p.ChannelID)
	out = appendOptional(out, `"resource_key":`, p.ResourceKey)
	if p.Time != 0 {
		out = strconv.AppendInt(append(out, `,"time":`...), p.Time, 10)
	}
	return appendLast(out, `"payload":`, p.Payload)
}

func readPacket(data []byte) (p Packet, ok bool) {
	h, payload := cutLast(data, `"payload":`)
	h.text(`"schema":`, &p.Schema)
	h.text(`"packet_id":`, &p.ID)
	h.text(`"type":`, (*string)(&p.Type))
	h.text(`"request_id":`, &p.RequestID)
	h.text(`"reply_to":`, &p.ReplyTo)
	h.text(`"connector_channel_id":`, &p.ChannelID)
	h.text(`"resource_key":`, &p.ResourceKey)
	h.number(`"time":`, &p.Time)
	if h != `"payload":` {
		return Packet{}, false
	}
	p.Payload = bytes.Clone(payload)
	return p, true
}

func (v Invoke) layOut() []byte {
	out := appendText(append(make([]byte, 0, 192+len(v.Arguments)), `{"tool_id":`...), v.ToolID)
	out = appendOptional(append(out, `,"context":{`...), `"session_id":`, v.Context.SessionID)
	out = appendOptional(out, `"tool_call_id":`, v.Context.CallID)
	out = appendOptional(out, `"guard":`, v.Context.Guard)
	if v.Context.Vision {
		out = appendName(out, `"vision":true`)
	}
	if len(v.Context.Via) > 0 {
		out = appendName(out, `"via":[`)
		for _, server := range v.Context.Via {
			out = append(appendText(out, server), ',')
		}
		out[len(out)-1] = ']'
	}
	return appendLast(append(out, '}'), `"arguments":`, v.Arguments)
}

func (v *Invoke) read(data []byte) bool {
	h, arguments := cutLast(data, `"arguments":`)
	got := *v
	h.text(`"tool_id":`, &got.ToolID)
	if h.take(`"context":{`) {
		h.text(`"session_id":`, &got.Context.SessionID)
		h.text(`"tool_call_id":`, &got.Context.CallID)
		h.text(`"guard":`, &got.Context.Guard)
		h.flag(`"vision":true`, &got.Context.Vision)
		h.texts(`"via":[`, &got.Context.Via)
		h.need("},")
	}
	if h != `"arguments":` {
		return false
	}
	got.Arguments = arguments
	*v = got
	return true
}

func (v InvokeAck) layOut() []byte {
	out := appendText(append(make([]byte, 0, 64+len(v.Result)), `{"tool_id":`...), v.ToolID)
	return appendLast(appendOptional(out, `"screenshot_ref":`, v.ScreenshotRef), `"result":`, v.Result)
}

func (v *InvokeAck) read(data []byte) bool {
	h, result := cutLast(data, `"result":`)
	got := *v
	h.text(`"tool_id":`, &got.ToolID)
	h.text(`"screenshot_ref":`, &got.ScreenshotRef)
	if h != `"result":` {
		return false
	}
	got.Result = result
	*v = got
	return true
}

func appendText(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // it has replaced what is not UTF-8
	return out
}

func appendName(out []byte, name string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(out, name...)
}

func appendOptional(out []byte, name, s string) []byte {
	if s == "" {
		return out
	}
	return appendText(appendName(out, name), s)
}

// appendLast closes an object after a member that is JSON already, so that a large result is copied, and not scanned.
func appendLast(out []byte, name string, raw json.RawMessage) []byte {
	if len(raw) > 0 {
		out = append(appendName(out, name), raw...)
	}
	return append(out, '}')
}

// head is what is left to read of an object, up to its last member's value. Once it leaves the layout it is empty.
type head string

// cutLast splits an object whose last member has this name and holds an object. The head starts after the brace.
func cutLast(data []byte, name string) (head, json.RawMessage) {
	i := bytes.Index(data[:min(len(data), maxHeadBytes)], []byte(name))
	if i < 0 || data[0] != '{' || !bytes.HasSuffix(data, []byte("}}")) {
		return "", nil
	}
	from, to := i+len(name), len(data)-1
	if data[from] != '{' || !jsontext.Value(data[from:to]).IsValid(lenient) {
		return "", nil
	}
	return head(data[1:from]), data[from:to:to]
}

func (h *head) take(prefix string) bool {
	rest, found := strings.CutPrefix(string(*h), prefix)
	*h = head(rest)
	return found
}

func (h *head) need(prefix string) {
	if !h.take(prefix) {
		*h = ""
	}
}

// next passes the comma before another member, or stops at the end of an object.
func (h *head) next() {
	if strings.HasPrefix(string(*h), `,"`) {
		*h = (*h)[1:]
	} else if !strings.HasPrefix(string(*h), "}") {
		*h = ""
	}
}

// until takes the bytes before the first for which stop is true.
func (h *head) until(stop func(byte) bool) string {
	s, n := string(*h), 0
	for n < len(s) && !stop(s[n]) {
		n++
	}
	*h = head(s[n:])
	return s[:n]
}

func (h *head) quoted() string {
	h.need(`"`)
	s := h.until(func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
	h.need(`"`)
	return s
}

func (h *head) text(name string, into *string) {
	if h.take(name) {
		*into = h.quoted()
		h.next()
	}
}

func (h *head) texts(name string, into *[]string) {
	if h.take(name) {
		for *into = []string{h.quoted()}; h.take(","); {
			*into = append(*into, h.quoted())
		}
		h.need("]")
		h.next()
	}
}

func (h *head) flag(member string, into *bool) {
	if h.take(member) {
		*into = true
		h.next()
	}
}

func (h *head) number(name string, into *int64) {
	if h.take(name) {
		digits := h.until(func(c byte) bool { return c < '0' || c > '9' })
		n, err := strconv.ParseInt(digits, 10, 64)
		if *into = n; err != nil || digits[0] == '0' {
			*h = ""
		}
		h.next()
	}
}
