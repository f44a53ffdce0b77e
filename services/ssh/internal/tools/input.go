package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shellops"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
)

// repeatTime is how long a program may take to ask for a password again.
const repeatTime = 10 * time.Second

type writeArgs struct {
	shellRef
	Input string `json:"input" jsonschema:"The keys to type. A newline is Enter, and \\u0004 is Ctrl-D."`
}

// input is keys for a shell, as they would be taken now.
type input struct {
	keys   string
	prompt core.Prompt
	// before is the start of the command that keys go on with.
	before string
	// answers are the lines at the start of keys that answer prompts for a password.
	answers []shelltext.Span
	// marked are the passwords that the syntax of the other lines marks.
	marked    []shelltext.Span
	passwords []string
	// guard names what hiding them relies on. It is empty if nothing is hidden.
	guard string
}

func (in input) hidden() string {
	return shelltext.Hide(shelltext.Hide(in.keys, in.marked), in.answers)
}

// commandsAt is where the keys that follow the answers begin.
func (in input) commandsAt() int {
	if len(in.answers) == 0 {
		return 0
	}
	return in.answers[len(in.answers)-1].To
}

func checkInput(keys string) error {
	if keys == "" || len(keys) > maxInputBytes {
		return invalid("input must have 1 to %d bytes", maxInputBytes)
	}
	return nil
}

func (sh *shell) judge(ctx context.Context, keys string) (input, error) {
	typed := sh.keyboard.state()
	prompt, asks, err := sh.look(ctx, typed.enteredAt.Add(promptTime))
	if err != nil {
		return input{}, err
	}
	// A terminal would read CRLF as Enter twice.
	in := input{keys: strings.ReplaceAll(keys, "\r\n", "\n"), prompt: prompt}
	if asks {
		in.answers = prompt.Answers(in.keys)
	} else {
		in.before = typed.before(prompt)
	}
	found := shelltext.InKeys(in.before + in.keys[in.commandsAt():])
	shift := in.commandsAt() - len(in.before)
	for _, span := range found.Command {
		if span.To > len(in.before) {
			from := max(span.From, len(in.before))
			in.marked = append(in.marked, shelltext.Span{From: from + shift, To: span.To + shift})
		}
	}
	if len(in.marked) > 0 {
		in.passwords = found.Values
		in.guard = fmt.Sprintf("a command, after %d bytes", len(in.before))
	}
	if len(in.answers) > 0 {
		in.guard = fmt.Sprintf("the prompt at %d, after %d inputs", prompt.At, typed.count)
	}
	return in, nil
}

func (s *Set) describeWrite(ctx context.Context, call *tool.Call, args writeArgs) (protocol.Description, error) {
	var d protocol.Description
	if err := checkInput(args.Input); err != nil {
		return d, err
	}
	err := s.act(ctx, call, args.ID, func(ctx context.Context, sh *shell) error {
		in, err := sh.judge(ctx, args.Input)
		if err != nil {
			return err
		}
		if in.guard == "" {
			if in.before == "" { // or the keys would only end a line that began earlier
				d.Verbatim = shellops.Typed(in.keys).Verbatim
			}
			return nil
		}
		if len(in.answers) > 0 {
			d.Summary = core.Texts.English("summary.password", strings.TrimSpace(in.prompt.Text))
		}
		d.Guard = in.guard
		d.Spellings = in.passwords
		d.Arguments, err = call.ArgumentsWith(map[string]any{"input": in.hidden()})
		return err
	})
	return d, err
}

func (s *Set) writeShell(ctx context.Context, call *tool.Call, args writeArgs) (shellResult, error) {
	if err := checkInput(args.Input); err != nil {
		return shellResult{}, err
	}
	r := NewRecord(call.Binding, "ssh_shell_write")
	r.ShellID = args.ID
	var in input
	// Input that could not be judged may be a password, so the record then has none of it.
	refusal := s.act(ctx, call, args.ID, func(ctx context.Context, sh *shell) (err error) {
		in, err = sh.judge(ctx, args.Input)
		return err
	})
	r.SetInput(in.hidden(), s.targets.Limits().AuditInput)
	if refusal == nil && call.Context.Guard != "" && call.Context.Guard != in.guard {
		r.Input = ""
		r.InputHash = ""
		refusal = core.Failure(protocol.CodeTargetChanged, "shell.prompt_gone")
	}
	err := s.audited(call, &r, func() error {
		if refusal != nil {
			return refusal
		}
		return s.act(ctx, call, args.ID, func(ctx context.Context, sh *shell) error { return sh.enter(ctx, in) })
	})
	return shellResult{args.ID, call.Binding.Resource}, err
}

// enter types each answer at a prompt of its own, and then the rest.
func (sh *shell) enter(ctx context.Context, in input) error {
	for _, span := range in.marked {
		sh.text.Conceal(in.before+in.keys[:span.From], in.keys[span.From:span.To])
	}
	for _, password := range in.passwords {
		sh.text.Conceal("", password)
	}
	done := 0
	for i, span := range in.answers {
		if i > 0 {
			if err := sh.awaitRepeat(ctx); err != nil {
				return err
			}
		}
		sh.text.Conceal(sh.text.Prompt().Text, in.keys[span.From:span.To])
		done = min(span.To+1, len(in.keys))
		sh.keyboard.note("", in.keys[span.To:done])
		if err := sh.send(ctx, in.keys[span.From:done]); err != nil {
			return err
		}
	}
	if done == len(in.keys) {
		return nil
	}
	sh.keyboard.note(in.before, in.keys[done:])
	return sh.send(ctx, in.keys[done:])
}

func (sh *shell) awaitRepeat(ctx context.Context) error {
	_, asks, err := sh.look(ctx, time.Now().Add(repeatTime))
	if err != nil || !asks {
		return tool.Failf("a password was typed, but the program did not ask again, " +
			"so the rest was not; read the shell")
	}
	return nil
}

func (sh *shell) send(ctx context.Context, keys string) error {
	if strings.ContainsAny(keys, "\r\n") {
		sh.text.Enter()
	}
	// The Enter key sends CR, and some programs know no other. Lines that are typed ahead keep their LF,
	// because a shell that is reading leaves a CR as it is, and the next program would wait for the line's end.
	if strings.Count(keys, "\n") == 1 || sh.text.Prompt().FullScreen {
		keys = strings.ReplaceAll(keys, "\n", "\r")
	}
	return sh.terminal.Write(ctx, []byte(keys))
}
