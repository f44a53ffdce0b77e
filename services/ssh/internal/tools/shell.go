package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

const (
	defaultCols   = 200
	defaultRows   = 50
	maxInputBytes = 1 << 20
	inputTime     = 30 * time.Second

	defaultWait = time.Second
	maxWait     = time.Minute
	// A read goes on until the output pauses for settlePause, but no longer than settleTime,
	// so that the echo of a command does not come back without its answer.
	settlePause = 100 * time.Millisecond
	settleTime  = time.Second
)

type shellRef struct {
	ID string `json:"shell_id" jsonschema:"What ssh_shell_open returned."`
}

type shellResult struct {
	ID       string `json:"shell_id"`
	Resource string `json:"resource_key"`
}

type openArgs struct {
	Cols int `json:"cols,omitempty" min:"1" max:"1000" jsonschema:"The terminal's width; 200 by default."`
	Rows int `json:"rows,omitempty" min:"1" max:"1000" jsonschema:"The terminal's height; 50 by default."`
}

func (s *Set) openShell(ctx context.Context, call *tool.Call, in openArgs) (shellResult, error) {
	cols := cmp.Or(in.Cols, defaultCols)
	rows := cmp.Or(in.Rows, defaultRows)
	text := core.NewTranscript(s.targets.Limits().ShellBuffer)
	text.Resize(cols, rows)
	sh := &shell{
		id:     protocol.NewID("shell"),
		owner:  call.Binding,
		opened: time.Now(),
		text:   text,
		output: newOutput(text),
		gone:   make(chan struct{}),
	}
	r := NewRecord(call.Binding, "ssh_shell_open")
	r.ShellID = sh.id
	err := s.audited(call, &r, func() error { return unchanged(s.start(ctx, sh, cols, rows), "busy.shell") })
	return shellResult{sh.id, call.Binding.Resource}, err
}

// start gives a new shell its terminal, and keeps it.
func (s *Set) start(ctx context.Context, sh *shell, cols, rows int) error {
	host, err := s.hostToStartOn(ctx, sh.owner)
	if err != nil {
		return err
	}
	// Adding checks this too, but only after a wait for a session and a login on the host.
	if err := s.checkRoom(sh.owner); err != nil {
		return err
	}
	queued, cancel := context.WithTimeout(ctx, driver.QueueTime)
	defer cancel()
	sh.terminal, err = host.OpenTerminal(queued, owner(sh.owner), cols, rows, sh.output)
	if err != nil {
		return err
	}
	if err := s.add(sh); err != nil {
		sh.terminal.Close()
		return err
	}
	go sh.answerQueries()

	// A logout or a revocation while the shell was opening did not see it.
	_, err = s.targets.Host(sh.owner)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		s.closeWhere("canceled", func(other *shell) bool { return other == sh })
	}
	return err
}

// act does something to a shell that is still running.
func (s *Set) act(ctx context.Context, call *tool.Call, id string, do func(context.Context, *shell) error) error {
	sh, done, err := s.use(call, id)
	if err != nil {
		return err
	}
	defer done()
	if isClosed(sh.terminal.Exited()) {
		return tool.Failf("the shell has ended; ssh_shell_read still has its last output")
	}
	ctx, cancel := context.WithTimeout(ctx, inputTime)
	defer cancel()
	return do(ctx, sh)
}

type signalArgs struct {
	shellRef
	Signal string `json:"signal" jsonschema:"INT, QUIT, TSTP, TERM, KILL, HUP, USR1 or USR2."`
}

func signalName(given string) (string, error) {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(given)), "SIG")
	if !slices.Contains(driver.Signals, name) {
		return "", invalid("signal must be one of %s", strings.Join(driver.Signals, ", "))
	}
	return name, nil
}

func (s *Set) signalShell(ctx context.Context, call *tool.Call, in signalArgs) (shellResult, error) {
	name, err := signalName(in.Signal)
	if err != nil {
		return shellResult{}, err
	}
	r := NewRecord(call.Binding, "ssh_shell_signal")
	r.ShellID = in.ID
	r.Signal = name
	return shellResult{in.ID, call.Binding.Resource}, s.audited(call, &r, func() error {
		return s.act(ctx, call, in.ID, func(ctx context.Context, sh *shell) error {
			sh.keyboard.interrupt()
			return sh.terminal.Signal(ctx, name)
		})
	})
}

type resizeArgs struct {
	shellRef
	Cols int `json:"cols" min:"1" max:"1000"`
	Rows int `json:"rows" min:"1" max:"1000"`
}

func (s *Set) resizeShell(ctx context.Context, call *tool.Call, in resizeArgs) (shellResult, error) {
	err := s.act(ctx, call, in.ID, func(ctx context.Context, sh *shell) error {
		sh.text.Resize(in.Cols, in.Rows)
		return sh.terminal.Resize(ctx, in.Cols, in.Rows)
	})
	return shellResult{in.ID, call.Binding.Resource}, err
}

func (s *Set) closeShell(_ context.Context, call *tool.Call, in shellRef) (shellResult, error) {
	sh, done, err := s.use(call, in.ID)
	if err != nil {
		return shellResult{}, err
	}
	defer done()
	s.closeWhere("ok", func(other *shell) bool { return other == sh })
	return shellResult{in.ID, call.Binding.Resource}, nil
}

type readArgs struct {
	shellRef
	Cursor *int `json:"cursor,omitempty" min:"0" jsonschema:"0, or an earlier cursor; by default, after the last read."`
	Wait   *int `json:"wait_ms,omitempty" min:"0" jsonschema:"The wait for output: 1000 by default, at most 60000."`
}

type readResult struct {
	ID     string `json:"shell_id"`
	Output string `json:"output"`
	Cursor int    `json:"cursor"`
	// Dropped counts the bytes between the cursor asked for and Cursor that are not in Output.
	Dropped  int    `json:"dropped_bytes,omitempty"`
	More     bool   `json:"more,omitempty"`
	Closed   bool   `json:"closed"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Note     string `json:"note,omitempty"`
}

// cursor is where a read starts: where it asks to, or else after the last read.
func (sh *shell) cursor(asked *int) (int, error) {
	cursor, end, _ := sh.text.Position()
	if asked != nil {
		cursor = *asked
	}
	if cursor > end {
		return 0, invalid("cursor %d is past the end of the output, which is at %d", cursor, end)
	}
	return cursor, nil
}

func (s *Set) readShell(ctx context.Context, call *tool.Call, in readArgs) (readResult, error) {
	sh, done, err := s.use(call, in.ID)
	if err != nil {
		return readResult{}, err
	}
	defer done()
	cursor, err := sh.cursor(in.Cursor)
	if err != nil {
		return readResult{}, err
	}
	wait := defaultWait
	if in.Wait != nil {
		wait = time.Duration(min(*in.Wait, int(maxWait.Milliseconds()))) * time.Millisecond
	}
	sh.await(ctx, cursor, wait)
	if ctx.Err() != nil {
		return readResult{}, ctx.Err() // what nobody receives must stay unread
	}
	ended := sh.ended() // asked first, so that no output can follow a read that says closed
	piece := sh.text.Read(cursor, s.targets.Limits().MaxOutputBytes, maxOutputJSON)
	out := readResult{
		ID:      sh.id,
		Output:  piece.Text,
		Cursor:  piece.Next,
		Dropped: piece.Dropped,
		More:    piece.More,
		Closed:  ended && !piece.More,
	}
	if piece.Text != "" {
		out.Note = sh.output.note()
	}
	if piece.Dropped > 0 {
		out.Note = joinNotes("Some output was dropped, because the shell's buffer was full.", out.Note)
	}
	if out.Closed && isClosed(sh.terminal.Exited()) {
		if exit, known := sh.terminal.Exit(); known {
			out.ExitCode = &exit.Code
		} else {
			out.Note = joinNotes(out.Note, "The connection to the host was lost.")
		}
	}
	return out, nil
}

// await returns when there is settled output after cursor, the shell has ended, or the wait is over.
func (sh *shell) await(ctx context.Context, cursor int, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var pause, settled <-chan time.Time
	exited := sh.terminal.Exited()
	drained := sh.terminal.Drained()
	for !sh.ended() {
		_, end, changed := sh.text.Position()
		if end > cursor {
			pause = time.After(settlePause)
			if settled == nil {
				settled = time.After(settleTime)
			}
		}
		select {
		case <-changed:
		case <-sh.gone:
		case <-exited:
			exited = nil
		case <-drained:
			drained = nil
		case <-pause:
			return
		case <-settled:
			return
		case <-ctx.Done():
			return
		}
	}
}
