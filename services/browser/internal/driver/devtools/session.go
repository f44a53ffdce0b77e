package devtools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"golang.org/x/sync/errgroup"
)

const (
	commandTimeout = 30 * time.Second
	// frameTimeout is shorter, so that a hung advertisement does not hold up its page.
	frameTimeout = 10 * time.Second
)

// Lenient is for the JSON of a browser. It takes the lone surrogates that a page's text may hold.
var Lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// session is a tab's own session, or that of a cross-site frame in it.
type session struct {
	tab *tab
	id  string
}

func (t *tab) root() session { return session{tab: t} }

// direct runs a command that the browser answers by itself, whatever state the page is in.
func direct[P, R any](ctx context.Context, s session, cmd cdp.Command[P, R], params P) (result R, err error) {
	raw, err := jsonv2.Marshal(params, Lenient)
	if err != nil {
		return result, err
	}
	limit := commandTimeout
	if s.id != "" {
		limit = frameTimeout
	}
	if cmd.Method == getTree.Method {
		limit *= 3 // a long table takes the browser many seconds
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errUnresponsive)
	defer cancel()
	answer, err := s.tab.transport.Send(ctx, s.tab.id, s.id, cmd.Method, raw)
	if err != nil {
		return result, cmp.Or(context.Cause(ctx), err)
	}
	if len(answer) == 0 {
		return result, nil
	}
	if err := jsonv2.Unmarshal(answer, &result, Lenient); err != nil {
		// The decoder's own text may quote the page.
		return result, fmt.Errorf("the answer to %s is malformed", cmd.Method)
	}
	return result, nil
}

// call runs a command in the page. It returns early if a dialog opens, since the answer would wait for that.
func call[P, R any](ctx context.Context, s session, cmd cdp.Command[P, R], params P) (result R, err error) {
	if err := look(s.tab, (*tabState).blocked); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go s.tab.await(ctx, time.Hour, func(state *tabState) bool {
		err := state.blocked()
		if _, attached := state.sessions[s.id]; !attached {
			err = CommandError("the frame is gone")
		}
		if err != nil {
			cancel(err)
		}
		return err != nil
	})
	return direct(ctx, s, cmd, params)
}

// do is call for a command whose result is of no use.
func do[P, R any](ctx context.Context, s session, cmd cdp.Command[P, R], params P) error {
	_, err := call(ctx, s, cmd, params)
	return err
}

// setUp prepares a session once.
func (s session) setUp(ctx context.Context) error {
	if look(s.tab, func(state *tabState) bool { return state.sessions[s.id] }) {
		return nil
	}
	var g errgroup.Group
	g.Go(func() error { return do(ctx, s, page.Enable, page.EnableParams{}) })
	g.Go(func() error {
		// Only the events are wanted, so the browser need keep no bodies.
		return do(ctx, s, network.Enable, network.EnableParams{
			MaxTotalBufferSize:    new(int64(1)),
			MaxResourceBufferSize: new(int64(1)),
			MaxPostDataSize:       new(int64(1)),
		})
	})
	g.Go(func() error {
		// Switching it off first makes the browser announce the frames that an earlier connection had attached.
		if err := do(ctx, s, target.SetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)}); err != nil {
			return err
		}
		return do(ctx, s, target.SetAutoAttach, target.SetAutoAttachParams{
			AutoAttach: true,
			Flatten:    new(true),
			Filter:     target.Filter{{Type: "iframe"}},
		})
	})
	if s.id == "" {
		// A tab in the background then goes on painting and taking input.
		g.Go(func() error {
			return do(ctx, s, emulation.SetFocusEmulationEnabled,
				emulation.SetFocusEmulationEnabledParams{Enabled: true})
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	s.tab.update(func(state *tabState) {
		if _, attached := state.sessions[s.id]; attached {
			state.sessions[s.id] = true
		}
	})
	return nil
}

// frame is a document in a tab.
type frame struct {
	session  session
	parent   *frame
	ID       string `json:"id"`
	ParentID string `json:"parentId"`
	Document string `json:"loaderId"`
	URL      string `json:"url"`
	Fragment string `json:"urlFragment"`
	MIMEType string `json:"mimeType"`
	// Unreachable is the address that an error page stands for.
	Unreachable string `json:"unreachableUrl"`
}

type frameTree struct {
	Frame    *frame      `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

var getFrameTree = cdp.Command[struct{}, struct {
	Tree frameTree `json:"frameTree"`
}]{Method: page.CommandGetFrameTree}

// frames lists the tab's frames, the main one first. It is where every read and action
// checks what the tab shows now.
func (t *tab) frames(ctx context.Context) ([]*frame, error) {
	all, err := t.framesOfAllSessions(ctx)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, CommandError("the tab has no frame")
	}
	all = all[:min(len(all), maxFrames)]
	for _, f := range all[1:] {
		i := slices.IndexFunc(all, func(p *frame) bool { return p.ID == f.ParentID })
		if i >= 0 && !all[i].within(f) {
			f.parent = all[i]
		}
	}
	t.update(func(s *tabState) { s.mainFrame = all[0].ID })
	if all[0].Unreachable == "" && !core.IsWebPage(all[0].URL) {
		return nil, core.Fail("page.not_web")
	}
	return all, nil
}

// framesOfAllSessions works in rounds, because setting a session up announces the sessions of the frames in it.
func (t *tab) framesOfAllSessions(ctx context.Context) ([]*frame, error) {
	var all []*frame
	seen := map[string]bool{}
	for {
		ids := look(t, func(s *tabState) []string { return slices.Sorted(maps.Keys(s.sessions)) })
		ids = slices.DeleteFunc(ids, func(id string) bool { return seen[id] })
		if len(ids) == 0 {
			return all, nil
		}
		found := make([][]*frame, len(ids))
		var g errgroup.Group
		for i, id := range ids {
			seen[id] = true
			g.Go(func() error {
				frames, err := session{tab: t, id: id}.frames(ctx)
				found[i] = frames
				if id == "" { // the page can be read without a cross-site frame, but not without its own
					return err
				}
				return nil
			})
		}
		if err := g.Wait(); err != nil {
			return nil, err
		}
		all = append(all, slices.Concat(found...)...)
	}
}

// within reports whether f is other, or is inside it.
func (f *frame) within(other *frame) bool {
	return f != nil && (f == other || f.parent.within(other))
}

func (s session) frames(ctx context.Context) ([]*frame, error) {
	if err := s.setUp(ctx); err != nil {
		return nil, err
	}
	answer, err := call(ctx, s, getFrameTree, struct{}{})
	if err != nil {
		return nil, err
	}
	var list []*frame
	queue := []frameTree{answer.Tree}
	for len(queue) > 0 {
		tree := queue[0]
		queue = append(queue[1:], tree.Children...)
		if tree.Frame != nil {
			tree.Frame.session = s
			list = append(list, tree.Frame)
		}
	}
	return list, nil
}
