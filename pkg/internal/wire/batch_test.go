package wire

import (
	"errors"
	"io"
	"slices"
	"testing"
)

type writes struct {
	seen []string
	err  error
}

func (w *writes) Write(p []byte) (int, error) {
	w.seen = append(w.seen, string(p))
	return len(p), w.err
}

func TestHeldFramesShareAWriteAndOthersLeaveAtOnce(t *testing.T) {
	var b batch
	var conn writes
	b.attach(&conn)
	b.hold()
	b.hold()
	_, _ = io.WriteString(&b, "a")
	_, _ = io.WriteString(&b, "b")
	if err := b.flush(); err != nil || !slices.Equal(conn.seen, []string{"ab"}) {
		t.Fatalf("the first flush wrote %q, %v", conn.seen, err)
	}
	_ = b.flush()
	if _, _ = io.WriteString(&b, "pong"); !slices.Equal(conn.seen, []string{"ab", "pong"}) {
		t.Fatalf("wrote %q", conn.seen)
	}
}

func TestEachSenderOfABatchLearnsThatItFailed(t *testing.T) {
	var b batch
	b.attach(&writes{err: io.ErrClosedPipe})
	b.hold()
	b.hold()
	_, _ = io.WriteString(&b, "ab")
	for range 2 {
		if err := b.flush(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}
