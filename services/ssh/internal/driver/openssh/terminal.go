package openssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/driver"
)

// terminalModes sets IUTF8, so that erasing takes a whole character, and ends the list.
const terminalModes = "\x2a\x00\x00\x00\x01\x00"

// loginShell starts the account's shell, in a UTF-8 locale if the host has set none.
// In the C locale a line editor takes the bytes of Chinese text for keys.
const loginShell = `exec /bin/sh -c 'if [ -z "$LC_ALL$LC_CTYPE$LANG" ]; then ` +
	`LANG=$(locale -a 2>/dev/null | grep -E -i "^(C|en_US)[.]utf-?8" | head -n 1); export LANG; fi; exec "$SHELL" -l'`

const noTerminal = "the host gives this account no terminal (PermitTTY); use ssh_exec"

type terminal struct {
	*process
	// writing keeps inputs whole, and the library's channel from concurrent writes.
	writing chan struct{}
}

// OpenTerminal implements driver.Host.
func (h *Host) OpenTerminal(
	ctx context.Context, owner string, cols, rows int, output io.Writer,
) (driver.Terminal, error) {
	ch, err := h.open(ctx, holder{owner: owner, purpose: forShell})
	if err != nil {
		return nil, err
	}
	p := &process{channel: ch, marker: newMarker(output), drained: make(chan struct{})}
	err = ch.requestTerminal(ctx, cols, rows)
	switch {
	case err != nil:
	case h.endpoint.Raw:
		err = ch.request(ctx, "shell", nil)
	default:
		err = ch.request(ctx, "exec", text{p.marker.prefix(owner) + loginShell})
	}
	if err != nil {
		ch.Close()
		return nil, harmless(ctx, err, noTerminal)
	}
	go p.drain(p.marker, io.Discard) // a terminal has one stream
	return &terminal{process: p, writing: make(chan struct{}, 1)}, nil
}

// CheckTerminal implements driver.Host.
func (h *Host) CheckTerminal(ctx context.Context, owner string) error {
	return harmless(ctx, h.tryTerminal(ctx, owner), noTerminal)
}

func (h *Host) tryTerminal(ctx context.Context, owner string) error {
	ch, err := h.open(ctx, holder{owner: owner, purpose: forHelper})
	if err != nil {
		return err
	}
	defer ch.Close()
	return ch.requestTerminal(ctx, 1, 1)
}

func (ch *channel) requestTerminal(ctx context.Context, cols, rows int) error {
	return ch.request(ctx, "pty-req", struct {
		Term                      string
		Cols, Rows, Width, Height uint32
		Modes                     string
	}{Term: "xterm", Cols: uint32(cols), Rows: uint32(rows), Modes: terminalModes})
}

func (t *terminal) Write(ctx context.Context, input []byte) error {
	select {
	case t.writing <- struct{}{}:
	case <-ctx.Done():
		return protocol.Busyf("the shell has not yet taken its earlier input, so this was not sent")
	}
	done := make(chan error, 1)
	go func() {
		_, err := t.raw.Write(input)
		<-t.writing
		done <- err
	}()
	select {
	case err := <-done:
		// A write into a dead link succeeds, so only an answer shows that it arrived.
		if err == nil && t.Ping(ctx) == nil {
			return nil
		}
	case <-ctx.Done():
	}
	return core.Failure(protocol.CodeOutcomeUnknown, "shell.input_unconfirmed")
}

func (t *terminal) Resize(ctx context.Context, cols, rows int) error {
	size := struct{ Cols, Rows, Width, Height uint32 }{Cols: uint32(cols), Rows: uint32(rows)}
	return harmless(ctx, t.notify(ctx, "window-change", size), "")
}

// readModes prints the settings of a process's terminal.
const readModes = `t=$(readlink /proc/%[1]d/fd/0); ` +
	`case $t in /dev/pts/*) ;; *) t=/dev/$(ps -o tty= -p %[1]d | tr -d ' ');; esac; stty -a <"$t"`

func (t *terminal) Mode(ctx context.Context) (core.Mode, error) {
	if !isClosed(t.marker.found) {
		return core.ModeUnknown, nil
	}
	sh, err := t.startHelper(ctx)
	var settings string
	if err == nil {
		defer sh.Close()
		settings, err = sh.run(ctx, fmt.Sprintf(readModes, t.marker.pid))
	}
	words := strings.Fields(settings)
	switch {
	case err != nil && !errors.Is(err, errNoHelper) && !errors.Is(err, errRefused):
		return core.ModeUnknown, harmless(ctx, err, "")
	case slices.Contains(words, "-icanon"):
		return core.ModeRaw, nil
	case slices.Contains(words, "-echo"):
		return core.ModeNoEcho, nil
	case slices.Contains(words, "echo"):
		return core.ModeEcho, nil
	}
	return core.ModeUnknown, nil
}

func (t *terminal) Signal(ctx context.Context, name string) error {
	if key, ok := driver.SignalKeys[name]; ok {
		return t.Write(ctx, []byte{key})
	}
	cannot := core.Failure(protocol.CodeToolFailed, "shell.only_key_signals")
	leader := t.leader(ctx)
	if leader == 0 || !slices.Contains(driver.Signals, name) {
		return cannot
	}
	sh, err := t.startHelper(ctx)
	if err != nil {
		return cannot
	}
	defer sh.Close()
	table, _ := sh.processes(ctx)
	i := slices.IndexFunc(table, func(p processInfo) bool { return p.pid == leader && p.foreground > 1 })
	if i < 0 {
		return cannot
	}
	switch out, err := sh.run(ctx, fmt.Sprintf("kill -%s -%d && echo sent", name, table[i].foreground)); {
	case err != nil:
		return protocol.Errorf(protocol.CodeOutcomeUnknown, "the host did not confirm the signal")
	case out != "sent":
		return failure("the signal was not delivered: the program has ended, or belongs to another account")
	}
	return nil
}
