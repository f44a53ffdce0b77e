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
	defaultCols, defaultRows = 200, 50
	maxInputBytes            = 1 << 20
	inputTime                = 30 * time.Second

	defaultWait = time.Second
	maxWait     = time.Minute
	// A read goes on until the output pauses for settlePause, but no longer than settleTime,
	// so that the echo of a command does not come back without its answer.
	settlePause, settleTime = 100 * time.Millisecond, time.Second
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
	sh := &shell{id: protocol.NewID("shell"), owner: call.Binding, opened: time.Now(), gone: make(chan struct{}),
		text: core.NewTranscript(s.targets.Limits().ShellBuffer)}
	r := NewRecord(call.Binding, "ssh_shell_open")
	r.ShellID = sh.id
	return shellResult{sh.id, call.Binding.Resource}, s.audited(call, &r, func() error {
		const late = "the host is too busy with other calls, so no shell was opened"
		host, err := s.hostToStartOn(ctx, call.Binding)
		if err != nil {
			return err
		}
		queued, cancel := context.WithTimeout(ctx, queueTime)
		defer cancel()
		cols, rows := cmp.Or(in.Cols, defaultCols), cmp.Or(in.Rows, defaultRows)
		sh.text.Resize(cols, rows)
		sh.output = newOutput(sh.text)
		sh.terminal, err = host.OpenTerminal(queued, owner(call.Binding), cols, rows, sh.output)
		if err != nil {
			return unchanged(err, late)
		}
		if err := s.add(sh); err != nil {
			sh.terminal.Close()
			return err
		}
		go sh.answerQueries()
		// A logout or a revocation while the shell was opening did not see it.
		if _, err = s.targets.Host(call.Binding); err != nil || ctx.Err() != nil {
			s.closeWhere("canceled", func(other *shell) bool { return other == sh })
		}
		return cmp.Or(err, unchanged(ctx.Err(), late))
	})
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

func (s *Set) signalShell(ctx context.Context, call *tool.Call, in signalArgs) (shellResult, error) {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(in.Signal)), "SIG")
	if !slices.Contains(driver.Signals, name) {
		return shellResult{}, invalid("signal must be one of %s", strings.Join(driver.Signals, ", "))
	}
	r := NewRecord(call.Binding, "ssh_shell_signal")
	r.ShellID, r.Signal = in.ID, name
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
	Cursor *int `json:"cursor,omitempty" min:"0" jsonschema:"Where to read from: 0, or the cursor of an earlier read. By default, after the last read."`
	Wait   *int `json:"wait_ms,omitempty" min:"0" jsonschema:"How long to wait for output; 1000 by default, and at most 60000."`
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

func (s *Set) readShell(ctx context.Context, call *tool.Call, in readArgs) (readResult, error) {
	sh, done, err := s.use(call, in.ID)
	if err != nil {
		return readResult{}, err
	}
	defer done()
	cursor, end, _ := sh.text.Position()
	if in.Cursor != nil {
		cursor = *in.Cursor
	}
	if cursor > end {
		return readResult{}, invalid("cursor %d is past the end of the output, which is at %d", cursor, end)
	}
	wait := defaultWait
	if in.Wait != nil {
		wait = time.Duration(min(*in.Wait, int(maxWait.Milliseconds()))) * time.Millisecond
	}
	if sh.await(ctx, cursor, wait); ctx.Err() != nil {
		return readResult{}, ctx.Err() // what nobody receives must stay unread
	}
	ended := sh.ended() // asked first, so that no output can follow a read that says closed
	piece := sh.text.Read(cursor, s.targets.Limits().MaxOutputBytes, maxOutputJSON)
	out := readResult{ID: sh.id, Output: piece.Text, Cursor: piece.Next, Dropped: piece.Dropped, More: piece.More, Closed: ended && !piece.More}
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
	for exited, drained := sh.terminal.Exited(), sh.terminal.Drained(); !sh.ended(); {
		_, end, changed := sh.text.Position()
		if end > cursor {
			if pause = time.After(settlePause); settled == nil {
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
