package openssh

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
	"golang.org/x/crypto/ssh"
)

// signalNumbers has the signals whose numbers all Unix systems share.
var signalNumbers = map[string]int{
	"HUP": 1, "INT": 2, "QUIT": 3, "ILL": 4, "ABRT": 6, "FPE": 8,
	"KILL": 9, "SEGV": 11, "PIPE": 13, "ALRM": 14, "TERM": 15,
}

var (
	errRefused = errors.New("the request was refused")
	errLost    = unreachable(protocol.CodeToolFailed, core.Texts.English("host.connection_lost"))
)

// channel is a session. Unlike ssh.Session it tells the process's exit from the end of its output.
type channel struct {
	raw     ssh.Channel
	host    *Host
	conn    *conn
	holder  holder
	release sync.Once

	exited chan struct{}
	exit   driver.Exit
	known  bool
}

func newChannel(h *Host, c *conn, who holder, raw ssh.Channel, requests <-chan *ssh.Request) *channel {
	ch := &channel{raw: raw, host: h, conn: c, holder: who, exited: make(chan struct{})}
	go func() {
		for r := range requests {
			_ = r.Reply(false, nil)
			if exit, ok := parseExit(r); ok && !ch.known {
				ch.exit = exit
				ch.known = true
				close(ch.exited)
			}
		}
		h.adjust(c, who, 0, -1)
		if !ch.known {
			close(ch.exited)
		}
	}()
	return ch
}

func parseExit(r *ssh.Request) (driver.Exit, bool) {
	var status struct{ Code uint32 }
	var signal struct {
		Name string
		Rest []byte `ssh:"rest"`
	}
	switch {
	case r.Type == "exit-status" && ssh.Unmarshal(r.Payload, &status) == nil:
		return driver.Exit{Code: int(status.Code)}, true
	case r.Type == "exit-signal" && ssh.Unmarshal(r.Payload, &signal) == nil:
		const maxNameBytes = 32
		name := signal.Name[:min(len(signal.Name), maxNameBytes)]
		return driver.Exit{Code: 128 + signalNumbers[name], Signal: name}, true
	}
	return driver.Exit{}, false
}

func (ch *channel) Exited() <-chan struct{} { return ch.exited }

func (ch *channel) Exit() (driver.Exit, bool) { return ch.exit, ch.known }

func (ch *channel) Close() {
	ch.release.Do(func() {
		released := sync.OnceFunc(func() { ch.host.adjust(ch.conn, ch.holder, -1, 0) })
		timer := time.AfterFunc(time.Second, released) // the write blocks on a dead link
		go func() {
			_ = ch.raw.Close()
			timer.Stop()
			released()
		}()
	})
}

func (ch *channel) await(ctx context.Context, call func() error) error {
	return ch.host.await(ctx, ch.conn, ch.host.opts.ConnectTimeout(), call)
}

// request waits for the server to agree.
func (ch *channel) request(ctx context.Context, name string, payload any) error {
	return ch.await(ctx, func() error {
		var body []byte
		if payload != nil {
			body = ssh.Marshal(payload)
		}
		ok, err := ch.raw.SendRequest(name, true, body)
		if err == nil && !ok {
			return errRefused
		}
		return err
	})
}

// notify sends a request that has no answer.
func (ch *channel) notify(ctx context.Context, name string, payload any) error {
	return ch.await(ctx, func() error {
		_, err := ch.raw.SendRequest(name, false, ssh.Marshal(payload))
		return err
	})
}

// text is the payload of a request that takes one string.
type text struct{ Value string }

// harmless words the failure of a step that changes nothing on the host.
func harmless(ctx context.Context, err error, refusal string) error {
	switch {
	case err == nil, protocol.CodeOf(err) != "":
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errRefused):
		return failure("%s", refusal)
	}
	return errLost
}
