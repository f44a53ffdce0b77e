package headless

import (
	"bufio"
	"context"
	"encoding/json"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver/devtools"
)

type request struct {
	ID      int64  `json:"id"`
	Session string `json:"sessionId,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type message struct {
	ID      int64           `json:"id"`
	Session string          `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (p *pipe) write(r request) error {
	data, err := jsonv2.Marshal(r, devtools.Lenient)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = p.process.commands.SetWriteDeadline(time.Now().Add(commandLimit))
	_, err = p.process.commands.Write(append(data, 0))
	return err
}

func (p *pipe) send(ctx context.Context, session, method string, params any) (json.RawMessage, error) {
	return p.pending.Do(ctx, func(id int64) error { return p.write(request{id, session, method, params}) })
}

// post sends a command whose answer nobody waits for.
func (p *pipe) post(session, method string, params any) {
	sent, done := context.WithCancel(context.Background())
	defer done()
	_, _ = p.pending.Do(sent, func(id int64) error {
		defer done()
		return p.write(request{id, session, method, params})
	})
}

// ask runs a command of the browser itself, and reads its answer into result.
func (p *pipe) ask(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	answer, err := p.send(ctx, "", method, params)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, result)
}

// read takes the browser's messages, each of which ends with a zero byte, until the browser has gone.
func (p *pipe) read() {
	defer close(p.ended)
	defer p.pending.Close()
	in := bufio.NewReaderSize(p.process.messages, 1<<20)
	for {
		data, err := in.ReadBytes(0)
		if err != nil {
			return
		}
		var m message
		if err := jsonv2.Unmarshal(data[:len(data)-1], &m, devtools.Lenient); err != nil {
			continue
		}
		switch {
		case m.Error != nil:
			p.pending.Answer(m.ID, nil, devtools.CommandError(m.Error.Message))
		case m.ID != 0:
			p.pending.Answer(m.ID, m.Result, nil)
		case strings.HasPrefix(m.Method, "Browser.download"):
			p.downloadEvent(m)
		default:
			p.event(m)
		}
	}
}
