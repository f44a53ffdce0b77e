package tools

import (
	"context"
	"sync"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

// maxWaitingReplies bounds the answers to a program that asks its terminal faster than it reads.
const maxWaitingReplies = 16

// output takes a terminal's raw bytes to its transcript.
type output struct {
	text    *core.Transcript
	replies chan []byte

	mu      sync.Mutex
	decoder core.Decoder
}

func newOutput(text *core.Transcript) *output {
	return &output{text: text, replies: make(chan []byte, maxWaitingReplies)}
}

func (o *output) Write(raw []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, err := o.text.Write(o.decoder.Decode(raw, true))
	if replies := o.text.Replies(); len(replies) > 0 {
		select {
		case o.replies <- replies:
		default:
		}
	}
	return len(raw), err
}

func (o *output) note() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.decoder.Note()
}

// answerQueries tells programs what they ask of the terminal, such as where its cursor is, until the shell is gone.
func (sh *shell) answerQueries() {
	for {
		select {
		case <-sh.gone:
			return
		case reply := <-sh.output.replies:
			ctx, cancel := context.WithTimeout(context.Background(), inputTime)
			_ = sh.terminal.Write(ctx, reply) // a lost connection shows at the next read
			cancel()
		}
	}
}
