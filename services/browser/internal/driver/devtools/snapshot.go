package devtools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
	"golang.org/x/sync/errgroup"
)

const (
	// maxFields is how many text fields of a frame are examined. The values of any more are withheld.
	maxFields = 2000
	maxDepth  = 1000
	parallel  = 16
)

// axNode has only what is used of a node, since a long page has a hundred thousand.
type axNode struct {
	ID         string   `json:"nodeId"`
	Ignored    bool     `json:"ignored"`
	Role       axText   `json:"role"`
	Name       axText   `json:"name"`
	Value      axValue  `json:"value"`
	Children   []string `json:"childIds"`
	DOMNode    int64    `json:"backendDOMNodeId"`
	Properties []struct {
		Name  string  `json:"name"`
		Value axValue `json:"value"`
	} `json:"properties"`
}

type axText struct {
	Text string `json:"value"`
}

type axValue struct {
	Value any `json:"value"`
}

func (v axValue) String() string {
	if v.Value == nil {
		return ""
	}
	return fmt.Sprint(v.Value)
}

var getTree = cdp.Command[accessibility.GetFullAXTreeParams, struct {
	Nodes []*axNode `json:"nodes"`
}]{Method: accessibility.CommandGetFullAXTree}

func (b *Browser) Snapshot(ctx context.Context, id driver.TabID) (*driver.Snapshot, error) {
	t, info, err := b.open(ctx, id)
	if err != nil {
		return nil, err
	}
	snap := &driver.Snapshot{URL: info.URL, Title: info.Title}
	// A page that is replaced while it is read makes the browser refuse; the new one is then read.
	for range 3 {
		if !t.await(ctx, busyLimit, func(s *tabState) bool { return !s.navigating || s.blocked() != nil }) {
			snap.Problem = "The page is still loading. Use browser_wait, or go elsewhere with browser_navigate."
			return snap, ctx.Err()
		}
		err = t.read(ctx, snap)
		if !refused(err) {
			break
		}
	}
	snap.Dialog = look(t, func(s *tabState) *core.Dialog { return s.dialog })
	if snap.Dialog != nil {
		snap.Root = nil
		return snap, nil
	}
	return snap, err
}

func (t *tab) read(ctx context.Context, snap *driver.Snapshot) error {
	frames, err := t.frames(ctx)
	if err != nil {
		return err
	}
	main := frames[0]
	snap.URL = cmp.Or(main.Unreachable, main.URL+main.Fragment)
	if main.Unreachable != "" {
		reason := cmp.Or(t.transport.Explain(main.Unreachable), "the site gave no answer, or an error without a page")
		snap.Problem = "The page could not be loaded: " + reason + "."
		return nil
	}
	if main.MIMEType == "application/pdf" {
		snap.Problem = "This tab shows a PDF in the browser's own viewer, which cannot be read. " +
			"The user can attach the file instead."
		return nil
	}
	snap.Root, err = main.tree(ctx, frames)
	if err != nil {
		return err
	}
	snap.Title = snap.Root.Name
	snap.Root.Name = ""
	// Node ids start anew in another process, so a tree must not be taken for that of the document before it.
	now, err := main.session.frames(ctx)
	if err != nil {
		return err
	}
	if len(now) == 0 || now[0].Document != main.Document {
		return CommandError("the page was replaced")
	}
	return nil
}

// tree reads a frame, with the frames inside it.
func (f *frame) tree(ctx context.Context, frames []*frame) (*driver.Node, error) {
	answer, err := call(ctx, f.session, getTree, accessibility.GetFullAXTreeParams{FrameID: cdp.FrameID(f.ID)})
	if err != nil {
		return nil, err
	}
	nodes := slices.DeleteFunc(answer.Nodes, func(n *axNode) bool { return n == nil })
	if len(nodes) == 0 {
		return nil, CommandError("the frame has no document")
	}
	c := converter{
		frame:     f,
		nodes:     make(map[string]*axNode, len(nodes)),
		clickable: f.clickables(ctx),
		holders:   map[int64]*driver.Node{},
	}
	for _, n := range nodes {
		c.nodes[n.ID] = n
	}
	root := cmp.Or(c.convert(nodes[0].ID, 0), &driver.Node{})
	root.Role = ""
	root.Focused = false
	root.Operable = false
	root.URL = cmp.Or(f.Unreachable, f.URL)

	f.markSecrets(ctx, c.fields)

	var g errgroup.Group
	g.SetLimit(parallel)
	for _, child := range frames {
		if child.parent == f {
			g.Go(func() error { return child.graft(ctx, c.holders, frames) })
		}
	}
	err = g.Wait()
	for _, holder := range c.holders {
		// A frame that was past the limit must not pass for an empty one.
		if len(frames) == maxFrames && holder.URL == "" {
			holder.States = append(holder.States, "unavailable")
		}
	}
	return root, err
}

// graft puts a frame's tree under the node that holds it. A hidden frame has no such node.
func (f *frame) graft(ctx context.Context, holders map[int64]*driver.Node, frames []*frame) error {
	owner, err := f.ownerNode(ctx)
	if err == nil && holders[owner] != nil {
		err = f.fill(ctx, holders[owner], frames)
	}
	// Any other failure of one frame does not spoil the page.
	if isAny(err, ErrLost, errDialog) {
		return err
	}
	return ctx.Err()
}

// fill gives a holder the frame's content, or marks it as unavailable.
func (f *frame) fill(ctx context.Context, holder *driver.Node, frames []*frame) error {
	holder.URL = cmp.Or(f.Unreachable, f.URL)
	readable := core.IsWebPage(f.URL) || f.URL == "about:srcdoc" || strings.HasPrefix(f.URL, "data:")
	if f.Unreachable != "" || !readable {
		holder.States = append(holder.States, "unavailable")
		return nil
	}
	tree, err := f.tree(ctx, frames)
	if err != nil {
		holder.States = append(holder.States, "unavailable")
		return err
	}
	holder.Name = cmp.Or(holder.Name, tree.Name)
	holder.Children = tree.Children
	return nil
}

// converter turns one frame's nodes into those of the contract.
type converter struct {
	frame     *frame
	nodes     map[string]*axNode
	clickable map[int64]bool
	fields    []*driver.Node
	holders   map[int64]*driver.Node
}

// roles renames the browser's own roles. An empty name only groups.
var roles = map[string]string{
	"StaticText":                driver.RoleText,
	"LineBreak":                 "",
	"Iframe":                    driver.RoleFrame,
	"IframePresentational":      driver.RoleFrame,
	"generic":                   "",
	"none":                      "",
	"LabelText":                 "",
	"MenuListPopup":             "",
	"DisclosureTriangle":        "button",
	"DisclosureTriangleGrouped": "button",
	"Date":                      "date",
	"DateTime":                  "datetime",
	"InputTime":                 "timefield",
	"ColorWell":                 "color",
	"LayoutTable":               "",
	"LayoutTableRow":            "row",
	"LayoutTableCell":           "cell",
}

func (c *converter) convert(id string, depth int) *driver.Node {
	ax := c.nodes[id]
	delete(c.nodes, id) // so that a malformed tree cannot loop
	if ax == nil || depth > maxDepth || ax.Role.Text == "InlineTextBox" || ax.Role.Text == "ListMarker" {
		return nil
	}
	n := &driver.Node{Element: driver.Element{
		Tab:      c.frame.session.tab.id,
		Frame:    c.frame.ID,
		Document: c.frame.Document,
		Node:     ax.DOMNode,
	}}
	if !ax.Ignored {
		role, renamed := roles[ax.Role.Text]
		if !renamed {
			role = ax.Role.Text
		}
		n.Role = role
		n.Name = ax.Name.Text
		n.Value = ax.Value.String()
		describe(n, ax)
	}
	switch {
	case n.Role == driver.RoleFrame:
		c.holders[ax.DOMNode] = n
		return n
	case n.Editable && ax.DOMNode != 0:
		c.fields = append(c.fields, n)
	}
	for _, childID := range ax.Children {
		if child := c.convert(childID, depth+1); child != nil {
			n.Children = append(n.Children, child)
		}
	}
	if ax.Ignored && len(n.Children) == 0 {
		return nil
	}
	n.Operable = n.Operable || c.clickable[ax.DOMNode]
	return n
}

func describe(n *driver.Node, ax *axNode) {
	var focusable, editable bool
	for _, p := range ax.Properties {
		value := p.Value.String()
		on := value != "false" && value != ""
		switch p.Name {
		case "focusable":
			focusable = on
		case "editable":
			editable = on
		case "focused":
			n.Focused = on
		case "url":
			if n.Role == "link" {
				n.URL = value
			}
		case "level":
			if n.Role == "heading" {
				n.States = append(n.States, "level="+value)
			}
		case "expanded":
			if on {
				n.States = append(n.States, "expanded")
			} else {
				n.States = append(n.States, "collapsed")
			}
		case "checked", "pressed", "selected", "disabled", "required",
			"readonly", "invalid", "multiselectable", "modal":
			if value == "mixed" {
				n.States = append(n.States, value)
			} else if on {
				n.States = append(n.States, p.Name)
			}
		}
	}
	n.Editable = editable && (focusable || n.Role == "textbox" || n.Role == "searchbox")
	n.Operable = n.Editable
}
