package tools

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

const (
	// promptTime is how long after Enter a program gets to show a prompt, before input is judged without one.
	promptTime = time.Second
	// maxRecentBytes bounds what a keyboard remembers.
	maxRecentBytes = 64 << 10
)

// keyboard remembers what was typed into a shell, since that decides what the next input means.
type keyboard struct {
	mu    sync.Mutex
	typed typed
}

type typed struct {
	// lines is what was entered since the last prompt that was not one for a continuation.
	lines string
	// begun is what was typed after the last Enter.
	begun     string
	enteredAt time.Time
	// count is the number of inputs and signals so far.
	count int
}

func (k *keyboard) state() typed {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.typed
}

// note takes input with the text before it that belongs to the same command.
func (k *keyboard) note(before, input string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	const interrupts = "\x03\x1a\x1c"
	all := before + input
	all = all[max(strings.LastIndexAny(all, interrupts)+1, len(all)-maxRecentBytes):]
	end := strings.LastIndexAny(all, "\r\n") + 1
	k.typed.lines = all[:end]
	k.typed.begun = all[end:]
	k.typed.count++
	if strings.ContainsAny(input, "\r\n") {
		k.typed.enteredAt = time.Now()
	}
}

func (k *keyboard) interrupt() { k.note("", "") }

// before returns the text that the next input goes on from.
func (t typed) before(prompt core.Prompt) string {
	if strings.HasSuffix(prompt.Text, "> ") {
		return t.lines + t.begun
	}
	return t.begun
}

// look returns a shell's prompt, and whether that asks for a password.
// It waits for a prompt until the deadline, and asks the host only if no line editor is reading.
func (sh *shell) look(ctx context.Context, deadline time.Time) (core.Prompt, bool, error) {
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		_, _, changed := sh.text.Position()
		if sh.text.Prompt().Open || waiting.Err() != nil {
			break
		}
		select {
		case <-changed:
		case <-waiting.Done():
		}
	}
	mode := core.ModeRaw
	if !sh.text.Prompt().Editor {
		var err error
		mode, err = sh.terminal.Mode(ctx)
		if err != nil {
			return core.Prompt{}, false, unchanged(err, "shell.no_answer")
		}
	}
	// The host's answer came after all that it had printed, so the prompt is read again.
	prompt, typed := sh.text.Prompt(), sh.keyboard.state()
	return prompt, prompt.AsksPassword(mode, typed.lines, typed.begun != ""), nil
}
