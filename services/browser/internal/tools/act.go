package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const maxTextBytes = 1 << 20

// commits is the guard of an action that may send what the page holds: any change of its words or fields voids it.
func (t Target) commits() string { return t.Identity + t.Text + t.Values }

// fills is the guard of an action on one field. The other fields may be filled meanwhile.
func (t Target) fills() string { return t.Identity + t.Text }

func quote(text string) string { return `"` + core.Clip(core.Flatten(text), 200) + `"` }

type clickArgs struct {
	Ref    string `json:"ref" jsonschema:"The element's ref in the newest scene, such as e7."`
	Double bool   `json:"double,omitempty" jsonschema:"Double-click."`
}

func (s *Session) planClick(ctx context.Context, _ *tool.Call, in clickArgs) (plan, error) {
	t, err := s.Perception.Resolve(ctx, in.Ref)
	if err != nil {
		return plan{}, err
	}
	verb := "click"
	count := 1
	if in.Double {
		verb = "double-click"
		count = 2
	}
	return plan{
		summary: fmt.Sprintf("%s %s on %s", verb, t.Label, t.Site),
		guard:   t.commits(),
		on:      t.Element,
		deed:    does("click", t.Addresses...),
		check:   func(ctx context.Context) error { return s.Browser.CheckClick(ctx, t.Element) },
		run:     func(ctx context.Context) error { return s.Browser.Click(ctx, t.Element, count) },
	}, nil
}

type typeArgs struct {
	Ref    string `json:"ref" jsonschema:"The field's ref in the newest scene, such as e7."`
	Text   string `json:"text,omitempty" jsonschema:"The new text. Empty clears the field."`
	Append bool   `json:"append,omitempty" jsonschema:"Add to the end, and keep what is there."`
	Submit bool   `json:"submit,omitempty" jsonschema:"Press Enter afterwards."`
}

func (s *Session) planType(ctx context.Context, _ *tool.Call, in typeArgs) (plan, error) {
	if len(in.Text) > maxTextBytes {
		return plan{}, core.Invalid("typing.too_long", maxTextBytes)
	}
	t, err := s.Perception.Resolve(ctx, in.Ref)
	if err != nil {
		return plan{}, err
	}
	what := quote(s.Perception.Redact(in.Text))
	if t.Secret && in.Text != "" {
		what = "a password"
	}
	p := plan{summary: fmt.Sprintf("type %s into %s on %s", what, t.Label, t.Site), guard: t.fills(), on: t.Element}
	p.deed = does("type", t.Addresses...)
	p.check = func(ctx context.Context) error { return s.Browser.CheckType(ctx, t.Element, in.Text, in.Append) }
	if in.Text == "" && !in.Append {
		p.summary = fmt.Sprintf("clear %s on %s", t.Label, t.Site)
	}
	s.hideText(&p, in.Text, t.Secret)
	if in.Submit {
		p.summary += ", then press Enter"
		p.guard = t.commits()
		p.deed.verbs = append(p.deed.verbs, "press")
	}
	p.run = func(ctx context.Context) error {
		if err := s.Browser.Type(ctx, t.Element, in.Text, in.Append); err != nil {
			return err
		}
		if in.Submit {
			return s.submit(ctx, t.Element)
		}
		return nil
	}
	return p, nil
}

// submit presses Enter in a field that has just been typed into.
func (s *Session) submit(ctx context.Context, field driver.Element) error {
	enter, err := core.ParseKey("Enter")
	if err != nil {
		return err
	}
	err = s.Browser.Press(ctx, field, enter)
	if kind := protocol.CodeOf(err); kind != "" {
		return core.FailAs(kind, "typing.enter_failed", err)
	}
	return err
}

type selectArgs struct {
	Ref    string   `json:"ref" jsonschema:"The list's ref in the newest scene, such as e7."`
	Value  string   `json:"value,omitempty" jsonschema:"The option's label or value."`
	Values []string `json:"values,omitempty" jsonschema:"Instead of value, for a list that takes several options."`
}

func (s *Session) planSelect(ctx context.Context, _ *tool.Call, in selectArgs) (plan, error) {
	if in.Value != "" {
		in.Values = append(in.Values, in.Value)
	}
	if in.Values == nil {
		return plan{}, core.Invalid("arguments.no_option")
	}
	t, err := s.Perception.Resolve(ctx, in.Ref)
	if err != nil {
		return plan{}, err
	}
	return plan{
		summary: fmt.Sprintf("choose %s in %s on %s", quote(strings.Join(in.Values, ", ")), t.Label, t.Site),
		guard:   t.fills(),
		on:      t.Element,
		deed:    does("select", t.Addresses...),
		check:   func(ctx context.Context) error { return s.Browser.CheckSelect(ctx, t.Element, in.Values) },
		run:     func(ctx context.Context) error { return s.Browser.Select(ctx, t.Element, in.Values) },
	}, nil
}

type pressArgs struct {
	Key string `json:"key" jsonschema:"A character or a name, with any modifiers: Enter, ArrowDown, Control+A."`
	Ref string `json:"ref,omitempty" jsonschema:"The element to focus first."`
}

func (s *Session) planPress(ctx context.Context, _ *tool.Call, in pressArgs) (plan, error) {
	key, err := core.ParseKey(in.Key)
	if err != nil {
		return plan{}, err
	}
	var t Target
	if in.Ref != "" {
		t, err = s.Perception.Resolve(ctx, in.Ref)
	} else {
		t, err = s.focus(ctx, "")
	}
	if err != nil {
		return plan{}, err
	}
	what := key.String()
	var hidden map[string]any
	if t.Secret && key.Text != "" && key.Name != "Enter" {
		what = "a key"
		hidden = map[string]any{"key": protocol.Hidden}
	}
	if t.Label != "" {
		what += " in " + t.Label
	}
	return plan{
		summary: fmt.Sprintf("press %s on %s", what, t.Site),
		guard:   t.commits(),
		on:      t.Element,
		deed:    does("press", t.Addresses...),
		hidden:  hidden,
		run:     func(ctx context.Context) error { return s.Browser.Press(ctx, t.Element, key) },
	}, nil
}

func (s *Session) focus(ctx context.Context, named string) (Target, error) {
	tab, err := s.choose(ctx, named, false)
	if err != nil {
		return Target{}, err
	}
	return s.Perception.Focus(ctx, tab.ID)
}

type dialogArgs struct {
	Accept bool   `json:"accept" jsonschema:"True for OK, false for Cancel."`
	Text   string `json:"text,omitempty" jsonschema:"The answer to a prompt."`
	Tab    string `json:"tab,omitempty" jsonschema:"A tab's id. Default: the present tab."`
}

func (s *Session) planDialog(ctx context.Context, _ *tool.Call, in dialogArgs) (plan, error) {
	t, err := s.focus(ctx, in.Tab)
	if err != nil {
		return plan{}, err
	}
	if t.Dialog == nil {
		return plan{}, core.FailAs(protocol.CodeTargetChanged, "dialog.none")
	}
	verb := "dismiss"
	switch {
	case in.Accept && in.Text != "" && t.Secret:
		verb = "answer a password to"
	case in.Accept && in.Text != "":
		verb = "answer " + quote(s.Perception.Redact(in.Text)) + " to"
	case in.Accept:
		verb = "accept"
	}
	p := plan{
		summary: fmt.Sprintf("%s the %s dialog %s on %s", verb, t.Dialog.Type, quote(t.Dialog.Message), t.Site),
		guard:   t.Identity,
		deed:    does("answer", t.Addresses...),
		on:      t.Element,
		run: func(ctx context.Context) error {
			return s.Browser.AnswerDialog(ctx, t.Element.Tab, in.Accept, in.Text)
		},
	}
	s.hideText(&p, in.Text, t.Secret)
	return p, nil
}

type uploadArgs struct {
	Ref  string `json:"ref" jsonschema:"The ref of the file field, or of the button that opens the file chooser."`
	File string `json:"file_ref" jsonschema:"The file to upload."`
}

func (s *Session) planUpload(ctx context.Context, call *tool.Call, in uploadArgs) (plan, error) {
	// A host may ask for the description before it has sent the file, so neither name nor content is in the guard.
	what := "a file"
	if f, err := call.Files.Open(in.File); err == nil {
		what = quote(f.Name)
		_ = f.Close()
	}
	t, err := s.Perception.Resolve(ctx, in.Ref)
	if err != nil {
		return plan{}, err
	}
	return plan{
		summary: fmt.Sprintf("upload %s to %s on %s", what, t.Label, t.Site),
		guard:   t.fills(),
		on:      t.Element,
		deed:    does("upload", t.Addresses...),
		run: func(ctx context.Context) error {
			f, err := call.Files.Open(in.File)
			if err != nil {
				return err
			}
			defer f.Close()
			return s.Browser.Upload(ctx, t.Element, driver.File{Name: f.Name, MIMEType: f.MIMEType, Content: f})
		},
	}, nil
}
