package tools

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

// All returns the tools. They must run in a context from With.
func All() []tool.Tool {
	return []tool.Tool{
		read("browser_tabs", "List tabs", "Lists the tabs that you may use.", (*Session).tabs),
		read("browser_scene", "Read the page", "Reads a tab as a scene: its text, and its controls with the refs that actions take. A long page is cut: go on with offset, or use search.", (*Session).scene),
		read("browser_wait", "Wait for the page", "Waits until some text appears or goes, or a download ends, and returns the scene. With no condition it waits for the timeout.", (*Session).wait),
		read("browser_scroll", "Scroll", "Scrolls the page, or the area that holds an element. A scene covers the whole page anyway, so this is for pages that load more as they scroll.", (*Session).scroll),
		write("browser_navigate", "Open a page", "Opens an http or https address in the present tab, or moves through its history.", (*Session).planNavigate),
		write("browser_click", "Click", "Clicks an element.", (*Session).planClick),
		write("browser_type", "Type text", "Replaces the text of a field. A date takes 2025-12-31, and a time 23:59.", (*Session).planType),
		write("browser_select", "Choose an option", "Chooses from a list whose options the scene shows. For any other list, click it and then click the option.", (*Session).planSelect),
		write("browser_press", "Press a key", "Presses one key, on an element or wherever the focus is.", (*Session).planPress),
		write("browser_dialog", "Answer a dialog", "Accepts or dismisses the alert, confirm or prompt dialog that a scene reports.", (*Session).planDialog),
		write("browser_upload", "Upload a file", "Gives a file to a file field, or to a button that opens a file chooser.", (*Session).planUpload),
		write("browser_tab", "Open, switch or close a tab", "Opens a new tab, makes another tab the present one, or closes one.", (*Session).planTab),
	}
}

func spec(id, title, description string, effect protocol.Effect) tool.Spec {
	return tool.Spec{ID: id, Title: title, Description: description, Effect: effect, Profile: protocol.ProfileDevice}
}

func read[In, Out any](id, title, description string, run func(*Session, context.Context, *tool.Call, In) (Out, error)) tool.Tool {
	return tool.New(spec(id, title, description, protocol.EffectRead), onSession(run))
}

// plainArguments names, for each tool that acts, the arguments that never hold a password.
var plainArguments = map[string][]string{
	"browser_navigate": {"history", "tab"},
	"browser_click":    {"ref", "double"},
	"browser_type":     {"ref", "append", "submit"},
	"browser_select":   {"ref", "value", "values"},
	"browser_press":    {"ref"},
	"browser_dialog":   {"accept", "tab"},
	"browser_upload":   {"ref", "file_ref"},
	"browser_tab":      {"action", "tab"},
}

type planner[In any] func(*Session, context.Context, *tool.Call, In) (plan, error)

// write makes a tool from a planner, so that what a person approves and what then runs come from the same code.
func write[In any](id, title, description string, makePlan planner[In]) tool.Tool {
	declared := spec(id, title, description+" Returns the new scene.", protocol.EffectWrite)
	declared.Plain = plainArguments[id]
	run := func(s *Session, ctx context.Context, call *tool.Call, in In) (Result, error) {
		if s.guarded != nil {
			return s.carryOut(ctx, call, *s.guarded)
		}
		p, err := makePlan(s, ctx, call, in)
		if err != nil {
			return Result{}, err
		}
		return s.carryOut(ctx, call, p)
	}
	describe := func(s *Session, ctx context.Context, call *tool.Call, in In) (protocol.Description, error) {
		p, err := makePlan(s, ctx, call, in)
		if err != nil {
			return protocol.Description{}, err
		}
		s.guarded = &p
		d := protocol.Description{Summary: s.Perception.Redact(p.summary), Guard: p.guard, Spellings: p.passwords}
		if len(p.hidden) > 0 {
			d.Arguments, err = call.ArgumentsWith(p.hidden)
		}
		return d, err
	}
	return tool.Describable(tool.New(declared, onSession(run)), onSession(describe))
}
