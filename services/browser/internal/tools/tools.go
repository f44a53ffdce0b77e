package tools

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
)

// All returns the tools. They must run in a context from With.
func All() []tool.Tool {
	return []tool.Tool{
		read("browser_tabs", "tool.tabs.title", "tool.tabs.description", (*Session).tabs),
		read("browser_scene", "tool.scene.title", "tool.scene.description", (*Session).scene),
		read("browser_wait", "tool.wait.title", "tool.wait.description", (*Session).wait),
		read("browser_scroll", "tool.scroll.title", "tool.scroll.description", (*Session).scroll),
		write("browser_navigate", "tool.navigate.title", "tool.navigate.description", (*Session).planNavigate),
		write("browser_click", "tool.click.title", "tool.click.description", (*Session).planClick),
		write("browser_type", "tool.type.title", "tool.type.description", (*Session).planType),
		write("browser_select", "tool.select.title", "tool.select.description", (*Session).planSelect),
		write("browser_press", "tool.press.title", "tool.press.description", (*Session).planPress),
		write("browser_dialog", "tool.dialog.title", "tool.dialog.description", (*Session).planDialog),
		write("browser_upload", "tool.upload.title", "tool.upload.description", (*Session).planUpload),
		write("browser_tab", "tool.tab.title", "tool.tab.description", (*Session).planTab),
	}
}

func spec(id string, title, description locale.Code, effect protocol.Effect) tool.Spec {
	return tool.Spec{
		ID:          id,
		Title:       core.Texts.English(title),
		Description: core.Texts.English(description),
		Effect:      effect,
		Profile:     protocol.ProfileDevice,
	}
}

func read[In, Out any](id string, title, description locale.Code, run method[In, Out]) tool.Tool {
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

// write makes a tool from a planner, so that what a person approves and what then runs come from the same code.
func write[In any](id string, title, description locale.Code, makePlan method[In, plan]) tool.Tool {
	declared := spec(id, title, description, protocol.EffectWrite)
	declared.Plain = plainArguments[id]
	declared.Traits = protocol.Traits{ReportsOperations: true, PreviewReadsAs: "browser_scene"}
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
		if p.check != nil && !call.Context.Brief {
			if err := p.check(ctx); err != nil {
				return protocol.Description{}, err
			}
		}
		s.guarded = &p
		d := protocol.Description{Summary: s.Perception.Redact(p.summary), Guard: p.guard, Spellings: p.passwords}
		p.deed.describe(&d)
		if len(p.hidden) > 0 {
			d.Arguments, err = call.ArgumentsWith(p.hidden)
		}
		return d, err
	}
	return tool.Describable(tool.New(declared, onSession(run)), onSession(describe))
}
