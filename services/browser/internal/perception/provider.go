// Package perception turns a driver's accessibility tree into Scenes, and refs back into elements.
package perception

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"github.com/xagent-fleet/xagent/services/browser/internal/tools"
)

// Provider is the tools.PerceptionProvider.
type Provider struct {
	*Memory
	Reader driver.Reader
	// MaxBytes bounds a Scene as JSON. It is at least MinSceneBytes.
	MaxBytes int
}

var _ tools.PerceptionProvider = Provider{}

func (p Provider) read(ctx context.Context, tab driver.TabID) (*driver.Snapshot, *outline, error) {
	snap, err := p.Reader.Snapshot(ctx, tab)
	if err != nil {
		return nil, nil, err
	}
	if snap.Root != nil {
		p.guardSecrets(snap.Root)
	}
	return snap, newOutline(snap.Root), nil
}

func (p Provider) clean(text string, limit int) string {
	return core.Clip(core.Flatten(p.Redact(text)), limit)
}

func (p Provider) Perceive(ctx context.Context, tab driver.TabID, view tools.View) (*core.Scene, error) {
	snap, o, err := p.read(ctx, tab)
	if err != nil {
		return nil, err
	}
	scene := &core.Scene{
		Tab: string(tab),
		URL: p.clean(core.ShowURL(snap.URL), p.MaxBytes/12),
		// A page without a title has its address there.
		Title: p.clean(core.ShowURL(snap.Title), p.MaxBytes/32),
	}
	switch {
	case snap.Dialog != nil:
		scene.Dialog = p.dialog(snap.Dialog)
		scene.Text = scene.Dialog.Type + " dialog " + p.quote(scene.Dialog.Message, maxName) +
			"\n[The page waits until you answer with browser_dialog.]"
	case snap.Problem != "":
		scene.Text = "[" + snap.Problem + "]"
	default:
		err = p.render(scene, p.keep(tab, o), o, view, p.MaxBytes)
	}
	return scene, err
}

func (p Provider) dialog(d *core.Dialog) *core.Dialog {
	clean := &core.Dialog{
		Type:    p.clean(d.Type, 20),
		Message: p.clean(d.Message, p.MaxBytes/8),
		Default: p.clean(d.Default, p.MaxBytes/32),
	}
	if asksPassword.MatchString(d.Message) {
		clean.Default = ""
	}
	return clean
}

func (p Provider) Shows(ctx context.Context, tab driver.TabID, text string) (tools.Presence, error) {
	snap, o, err := p.read(ctx, tab)
	switch {
	case err != nil:
		return tools.Loading, err
	case snap.Dialog != nil:
		return tools.Blocked, nil
	case snap.Root == nil:
		return tools.Loading, nil
	}
	words := []string{snap.Title}
	for _, l := range o.lines {
		words = append(words, l.text)
		if l.node != nil && l.node.Value != "" {
			words = append(words, l.node.Value)
		}
	}
	if contains(p.Redact(strings.Join(words, " ")), strings.ToLower(core.Flatten(text))) {
		return tools.Present, nil
	}
	return tools.Absent, nil
}

var (
	refPattern   = regexp.MustCompile(`^\[?(?:ref ?= ?)?@?e?(\d{1,9})\]?$`)
	asksPassword = regexp.MustCompile(`(?i)password|passphrase|passcode|\b(pin|otp)\b|(verification|one-time) code|` +
		`密码|密碼|口令|验证码`)
)

func (p Provider) Resolve(ctx context.Context, ref string) (tools.Target, error) {
	match := refPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(ref)))
	if match == nil {
		return tools.Target{}, core.Invalid("element.not_a_ref", ref)
	}
	number, _ := strconv.Atoi(match[1]) // at most nine digits
	stale := core.FailAs(protocol.CodeTargetChanged, "element.stale_ref", number)
	tab, key := p.find(number)
	if key == "" {
		return tools.Target{}, stale
	}
	snap, o, err := p.read(ctx, tab)
	if err != nil {
		return tools.Target{}, err
	}
	if snap.Dialog != nil {
		return tools.Target{}, core.Fail("dialog.open")
	}
	i := slices.IndexFunc(o.lines, func(l *line) bool { return l.key == key })
	if i < 0 {
		return tools.Target{}, stale
	}
	return p.target(snap, o, o.lines[i]), nil
}

func (p Provider) Focus(ctx context.Context, tab driver.TabID) (tools.Target, error) {
	snap, o, err := p.read(ctx, tab)
	if err != nil {
		return tools.Target{}, err
	}
	for _, l := range slices.Backward(o.lines) {
		if l.control && l.node.Focused {
			return p.target(snap, o, l), nil
		}
	}
	t := tools.Target{Element: driver.Element{Tab: tab}, Site: core.Site(snap.URL)}
	t.Addresses = []string{snap.URL}
	t.Identity = core.Digest(string(tab), snap.URL)
	if d := snap.Dialog; d != nil {
		t.Dialog = p.dialog(d)
		t.Secret = asksPassword.MatchString(d.Message)
		t.Identity = core.Digest(t.Identity, d.Type, d.Message)
	} else if snap.Root != nil {
		t.Text, t.Values = o.digests(snap.Root.URL, "")
	}
	return t, nil
}

func (p Provider) target(snap *driver.Snapshot, o *outline, l *line) tools.Target {
	t := tools.Target{
		Element:  l.node.Element,
		Secret:   l.node.Secret,
		Site:     core.Site(snap.URL),
		Identity: core.Digest(l.key, snap.URL),
		Label:    cmp.Or(p.clean(l.text, 100), "an unnamed "+l.role),
	}
	if l.context != "" && l.context != l.text {
		t.Label += " (" + p.clean(l.context, 100) + ")"
	}
	t.Addresses = []string{snap.URL}
	if site := core.Site(l.frame); strings.Contains(l.frame, "://") && site != t.Site {
		t.Site = site + ", in a frame of " + t.Site
		t.Addresses = []string{l.frame, snap.URL}
	}
	t.Text, t.Values = o.digests(snap.Root.URL, l.frame)
	return t
}
