package openssh

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const maxMarkerTail = 16

// marker learns the id of a remote shell, which SSH does not tell. The shell prints it
// before the command runs, and marker takes that line out of the stream.
type marker struct {
	to    io.Writer
	tag   []byte
	held  []byte
	found chan struct{}
	pid   int
}

func newMarker(to io.Writer) *marker {
	return &marker{to: to, tag: []byte("xagent-" + rand.Text()[:12] + ":"), found: make(chan struct{})}
}

// prefix goes before a command. It reads the same in sh, bash, zsh, csh and fish, and keeps
// the command's line numbers. If nobody listens any more, it stops the command from starting.
// It also sets the owner's mark, for which csh has a word of its own.
func (m *marker) prefix(owner string) string {
	const prefix = `/bin/sh -c 'trap "" PIPE; echo %[1]s$PPID >&2 || kill -9 $PPID; ` +
		`case $SHELL in *csh) exit 1;; esac' && export %[2]s=%[3]s || setenv %[2]s %[3]s; `
	return fmt.Sprintf(prefix, m.tag, ownerVariable, owner)
}

func (m *marker) Write(p []byte) (int, error) {
	if isClosed(m.found) {
		return m.to.Write(p)
	}
	m.held = append(m.held, p...)
	for from := 0; ; {
		i := bytes.Index(m.held[from:], m.tag)
		if i < 0 {
			keep := min(len(m.tag)-1, len(m.held))
			for !bytes.HasPrefix(m.tag, m.held[len(m.held)-keep:]) {
				keep--
			}
			return len(p), m.pass(len(m.held) - keep)
		}
		start := from + i
		from = start + len(m.tag)
		line, rest, whole := bytes.Cut(m.held[from:], []byte("\n"))
		if !whole && len(line) <= maxMarkerTail {
			return len(p), m.pass(start)
		}
		// Ids 0 and 1 would make kill reach far more than the command.
		if pid, err := strconv.Atoi(strings.TrimRight(string(line), "\r")); whole && err == nil && pid > 1 {
			m.held = append(m.held[:start], rest...)
			m.pid = pid
			close(m.found)
			return len(p), m.flush()
		}
	}
}

func (m *marker) pass(n int) error {
	_, err := m.to.Write(m.held[:n])
	m.held = m.held[n:]
	return err
}

// flush passes on what looked like the start of the line.
func (m *marker) flush() error { return m.pass(len(m.held)) }

// wait returns the id, or 0 if ctx ends or the process exits before it is known.
func (m *marker) wait(ctx context.Context, exited <-chan struct{}) int {
	select {
	case <-m.found:
	case <-exited:
	case <-ctx.Done():
	}
	if isClosed(m.found) {
		return m.pid
	}
	return 0
}

// unprefixed takes the prefix out of a stream, since a shell quotes its command line in a syntax error.
type unprefixed struct {
	to     io.Writer
	prefix []byte
}

func (u unprefixed) Write(p []byte) (int, error) {
	_, err := u.to.Write(bytes.ReplaceAll(p, u.prefix, nil))
	return len(p), err
}
