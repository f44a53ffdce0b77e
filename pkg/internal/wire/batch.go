package wire

import (
	"bufio"
	"io"
	"sync"
)

const batchBytes = 16 << 10

// batch lies between the WebSocket and its connection, so that frames which are sent together share one
// system call. Between hold and flush it collects what is written; at other times it passes that on at once.
type batch struct {
	mu    sync.Mutex
	out   *bufio.Writer
	holds int
}

func (b *batch) attach(conn io.Writer) { b.out = bufio.NewWriterSize(conn, batchBytes) }

func (b *batch) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, err := b.out.Write(p)
	if b.holds == 0 {
		err = b.out.Flush()
	}
	return n, err
}

func (b *batch) hold() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holds++
}

// flush ends a hold. It fails if any write has, whoever made it.
func (b *batch) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holds--
	return b.out.Flush()
}
