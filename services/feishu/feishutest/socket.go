package feishutest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/protobuf/encoding/protowire"
)

const serviceID = 33554678

// event is pushed until a client acks it in time.
type event struct {
	payload []byte
	once    bool // a button press is never pushed again

	frameID  string
	link     *link // that has it now
	due      time.Time
	acked    bool
	response []byte
}

type link struct {
	out   chan []byte
	close context.CancelFunc
}

type frame struct {
	varints [5]uint64 // by field number: 1 SeqID, 2 LogID, 3 service, 4 method
	headers map[string]string
	payload []byte
}

// Connections counts the app's long connections.
func (a *App) Connections() int { return read(a.s, func() int { return len(a.links) }) }

// WaitConnected waits until the app has a long connection.
func (a *App) WaitConnected() {
	a.s.t.Helper()
	a.s.wait("a long connection", func() bool { return len(a.links) > 0 })
}

// Disconnect cuts the app's long connections.
func (a *App) Disconnect() {
	a.s.change(func() {
		for _, l := range a.links {
			l.close()
		}
		a.links = nil
	})
}

// WaitAcked waits until every event so far has been acked with code 200.
func (a *App) WaitAcked() {
	a.s.t.Helper()
	a.s.wait("every event to be acked", func() bool {
		return !slices.ContainsFunc(a.events, func(e *event) bool { return !e.acked })
	})
}

// Raise pushes an event of any type, whether or not the app subscribes to it.
func (a *App) Raise(eventType string, body map[string]any) {
	a.s.change(func() { a.raise(eventType, body, false) })
}

func (a *App) raise(eventType string, body object, once bool) *event {
	e := &event{
		once: once,
		payload: []byte(jsonText(object{
			"schema": "2.0",
			"event":  body,
			"header": object{
				"event_id": newID(""), "event_type": eventType, "app_id": a.ID,
				"create_time": fmt.Sprint(a.s.now().UnixMilli())},
		})),
	}
	if len(a.links) > 0 || !a.s.rules.DropOffline {
		a.events = append(a.events, e)
		a.push()
	}
	return e
}

// push gives each event that is due to one connection, at random.
func (a *App) push() {
	rules := a.s.rules
	a.events = slices.DeleteFunc(a.events, func(e *event) bool { return e.acked })
	for _, e := range a.events {
		if len(a.links) == 0 ||
			(e.link != nil && (e.once || (slices.Contains(a.links, e.link) && time.Now().Before(e.due)))) {
			continue
		}
		pause := rules.AckTimeout + rules.Redeliver
		e.link = a.links[rand.N(len(a.links))]
		e.frameID = newID("")
		e.due = time.Now().Add(pause)
		time.AfterFunc(pause, func() { a.s.change(a.push) })
		parts := [][]byte{e.payload}
		if rules.FrameBytes > 0 {
			parts = slices.Collect(slices.Chunk(e.payload, rules.FrameBytes))
		}
		for seq, part := range slices.Backward(parts) {
			e.link.send(frame{
				varints: [5]uint64{1: rand.Uint64(), 2: rand.Uint64(), 3: serviceID, 4: 1},
				payload: part,
				headers: map[string]string{
					"type": "event", "message_id": e.frameID, "trace_id": newID(""),
					"sum": strconv.Itoa(len(parts)), "seq": strconv.Itoa(seq)},
			})
		}
	}
}

func (l *link) send(f frame) {
	select {
	case l.out <- f.encode():
	default: // a client that does not read misses the event, and gets it again
	}
}

func (s *Server) clientConfig() object {
	return object{
		"ReconnectCount":    -1,
		"ReconnectInterval": 1,
		"ReconnectNonce":    1,
		"PingInterval":      s.rules.PingSeconds,
	}
}

func (s *Server) endpoint(c *call) answer {
	var r struct{ AppID, AppSecret string }
	if !c.decode(&r) || s.apps[r.AppID] == nil || s.apps[r.AppID].secret != r.AppSecret {
		return answer{status: http.StatusOK, body: object{"code": 1000040345, "msg": "app_id or app_secret is invalid"}}
	}
	ticket := newID("")
	s.tickets[ticket] = s.apps[r.AppID]
	return ok(object{
		"ClientConfig": s.clientConfig(),
		"URL": fmt.Sprintf("ws%s/ws/v2?device_id=%d&service_id=%d&ticket=%s",
			strings.TrimPrefix(s.URL, "http"), rand.Int64(), serviceID, ticket),
	})
}

func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	var a *App
	var full bool
	s.change(func() {
		ticket := r.URL.Query().Get("ticket")
		a = s.tickets[ticket]
		full = a != nil && len(a.links) >= s.rules.MaxConnections
		delete(s.tickets, ticket)
	})
	if a == nil || full {
		w.Header().Set("Handshake-Status", "403")
		if full {
			w.Header().Set("Handshake-Status", "514")
			w.Header().Set("Handshake-Autherrcode", "1000040350")
		}
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	l := &link{make(chan []byte, 4096), cancel}
	s.change(func() { a.links = append(a.links, l); a.push() })
	defer s.change(func() { a.links = slices.DeleteFunc(a.links, func(x *link) bool { return x == l }); a.push() })
	go func() {
		defer cancel()
		for {
			kind, data, err := conn.Read(ctx)
			f, valid := decodeFrame(data)
			if err != nil || kind != websocket.MessageBinary || !valid || f.varints[3] != serviceID {
				return
			}
			s.change(func() { a.receive(l, f) })
		}
	}()
	for err == nil {
		select {
		case data := <-l.out:
			err = conn.Write(ctx, websocket.MessageBinary, data)
		case <-ctx.Done():
			return
		case <-s.closing:
			return
		}
	}
}

func (a *App) receive(l *link, f frame) {
	rules := a.s.rules
	if f.varints[4] == 0 {
		if f.headers["type"] == "ping" && !rules.NoPong {
			l.send(frame{
				varints: f.varints,
				headers: map[string]string{"type": "pong"},
				payload: []byte(jsonText(a.s.clientConfig())),
			})
		}
		return
	}
	var ack struct {
		Code int    `json:"code"`
		Data []byte `json:"data"`
	}
	if json.Unmarshal(f.payload, &ack) != nil || ack.Code != http.StatusOK ||
		f.headers["biz_rt"] == "" || f.headers["type"] != "event" {
		return
	}
	for _, e := range a.events {
		if e.frameID == f.headers["message_id"] && (e.once || time.Until(e.due) > rules.Redeliver) {
			e.acked = true
			e.response = ack.Data
		}
	}
}

func (f frame) encode() (b []byte) {
	field := func(b []byte, n protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(b, n, protowire.BytesType), value)
	}
	for n := protowire.Number(1); n <= 4; n++ {
		b = protowire.AppendVarint(protowire.AppendTag(b, n, protowire.VarintType), f.varints[n])
	}
	for _, key := range slices.Sorted(maps.Keys(f.headers)) {
		b = field(b, 5, field(field(nil, 1, []byte(key)), 2, []byte(f.headers[key])))
	}
	return field(field(b, 8, f.payload), 9, []byte("log-id"))
}

// decodeFrame refuses a frame that lacks one of the four required fields.
func decodeFrame(b []byte) (f frame, valid bool) {
	f.headers = map[string]string{}
	required := 0
	valid = eachField(b, func(n protowire.Number, number uint64, value []byte) {
		switch {
		case n <= 4:
			f.varints[n] = number
			required = required | 1<<n
		case n == 5:
			pair := map[protowire.Number]string{}
			eachField(value, func(n protowire.Number, _ uint64, value []byte) { pair[n] = string(value) })
			f.headers[pair[1]] = pair[2]
		case n == 8:
			f.payload = value
		}
	})
	return f, valid && required == 0b11110
}

func eachField(b []byte, visit func(protowire.Number, uint64, []byte)) bool {
	for len(b) > 0 {
		n, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			return false
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		if kind == protowire.VarintType {
			number, _ := protowire.ConsumeVarint(b[tagSize:])
			visit(n, number, nil)
		} else {
			value, _ := protowire.ConsumeBytes(b[tagSize:])
			visit(n, 0, value)
		}
		b = b[size:]
	}
	return true
}
