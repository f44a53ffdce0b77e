package connector

import (
	"io"
	"strings"
	"sync/atomic"
	"time"
)

// maxParentWord bounds what is read of a parent's last word.
const maxParentWord = 64

// parentProcess is the process that started a connector with --exit-with-stdin. Before it closes the pipe,
// it may write a duration such as "3.5s", which is the time that running calls have left.
type parentProcess struct {
	timeLeft atomic.Pointer[time.Duration]
}

// await calls stop when the parent closes the pipe, or dies.
func (p *parentProcess) await(pipe io.Reader, stop func()) {
	defer stop()
	word, _ := io.ReadAll(io.LimitReader(pipe, maxParentWord)) // a broken pipe is an end too
	_, _ = io.Copy(io.Discard, pipe)
	left, err := time.ParseDuration(strings.TrimSpace(string(word)))
	if err == nil {
		p.timeLeft.Store(&left)
	}
}

// drainTime is how long running calls may go on.
func (p *parentProcess) drainTime() time.Duration {
	left := p.timeLeft.Load()
	if left == nil {
		return drainTime
	}
	return min(*left, drainTime)
}
