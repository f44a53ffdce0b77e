package perception

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	controlRoles = set("button link textbox searchbox checkbox radio switch combobox listbox option " +
		"slider spinbutton tab menuitem menuitemcheckbox menuitemradio treeitem date datetime timefield color")
	// A container is a control that may hold others.
	containerRoles = set("treeitem link tab menuitem")
	inlineRoles    = set("strong emphasis code mark time subscript superscript deletion insertion Abbr Ruby term")
	cellRoles      = set("cell gridcell columnheader rowheader")
	recordRoles    = set("row listitem article")
	// regionRoles get a line of their own, with their content indented under it.
	regionRoles = set("dialog alertdialog alert frame radiogroup")
	// tickingRoles change by themselves, so they do not count as a change of the page.
	tickingRoles = set("timer marquee progressbar meter Video Audio")
)

// line is one line of a Scene: text, a heading or region, or a control.
type line struct {
	scope
	// node is nil for plain text.
	node    *driver.Node
	role    string
	text    string
	control bool
	options []string
	// context is the text of the control's row, if it has one or needs one to tell it from its namesakes.
	context string
	// key identifies a control: the node, and what it meant when it was read.
	key string
}

// scope is what a line inherits from the nodes around it.
type scope struct {
	depth   int
	frame   string // its address
	record  *driver.Node
	inRow   bool
	ticking bool
	dialog  bool
}

// outline is a page as lines.
type outline struct {
	lines   []*line
	parents map[*driver.Node]*driver.Node
	// dialogs counts the lines at the start that belong to the page's own dialogs.
	dialogs int
	words   strings.Builder
	wordsIn scope
}

func newOutline(root *driver.Node) *outline {
	o := &outline{parents: map[*driver.Node]*driver.Node{}}
	if root == nil {
		return o
	}
	o.children(root, scope{frame: root.URL})
	o.flush()
	o.identify()
	o.dropLabels()
	o.putDialogsFirst()
	return o
}

// dropLabels removes the lines of text that only repeat the name of the control beside them.
func (o *outline) dropLabels() {
	names := func(i int, text string) bool {
		return i >= 0 && i < len(o.lines) && o.lines[i].node != nil && o.lines[i].text == text
	}
	var kept []*line
	for i, l := range o.lines {
		isLabel := l.node == nil && l.record == nil && (names(i-1, l.text) || names(i+1, l.text))
		if !isLabel {
			kept = append(kept, l)
		}
	}
	o.lines = kept
}

// putDialogsFirst moves up the page's own dialogs, which matter most but are usually last in the document.
func (o *outline) putDialogsFirst() {
	var dialogs, rest []*line
	for _, l := range o.lines {
		if l.dialog {
			dialogs = append(dialogs, l)
		} else {
			rest = append(rest, l)
		}
	}
	o.dialogs = len(dialogs)
	o.lines = slices.Concat(dialogs, rest)
}

func (o *outline) write(text string, in scope) {
	if o.words.Len() == 0 {
		o.wordsIn = in
	}
	o.words.WriteString(text)
}

func (o *outline) flush() {
	if text := core.Flatten(o.words.String()); strings.Trim(text, "| ") != "" {
		if o.wordsIn.inRow {
			text = strings.TrimRight(text, "| ")
		}
		o.lines = append(o.lines, &line{scope: o.wordsIn, text: text})
	}
	o.words.Reset()
}

// gap ends a run of text. Inside a table's row it only parts words.
func (o *outline) gap(in scope) {
	if in.inRow {
		o.write(" ", in)
	} else {
		o.flush()
	}
}

func (o *outline) add(n *driver.Node, role, text string, in scope) *line {
	o.flush()
	l := &line{scope: in, node: n, role: role, text: core.Flatten(text)}
	o.lines = append(o.lines, l)
	return l
}

func (o *outline) children(n *driver.Node, in scope) {
	for _, child := range n.Children {
		o.parents[child] = n
		o.visit(child, in)
	}
}

func (o *outline) visit(n *driver.Node, in scope) {
	in.ticking = in.ticking || tickingRoles[n.Role]
	if recordRoles[n.Role] {
		o.flush()
		in.record = n
		in.inRow = n.Role == "row"
		defer o.flush()
	}
	switch {
	case n.Role == driver.RoleText:
		o.write(n.Name, in)
	case n.Element.Node != 0 && (controlRoles[n.Role] || n.Editable):
		o.visitControl(n, in)
	case regionRoles[n.Role]:
		if n.Role == "alert" && textOf(n, 1, true) == "" && !hasControl(n) {
			return
		}
		in.dialog = in.dialog || strings.HasSuffix(n.Role, "dialog")
		o.add(n, n.Role, n.Name, in)
		in.depth++
		in.inRow = false
		if n.Role == driver.RoleFrame {
			in.frame = n.URL
		}
		o.children(n, in)
		o.flush()
	case n.Operable && n.Element.Node != 0:
		text := core.Flatten(textOf(n, maxName+1, true))
		o.add(n, "clickable", cmp.Or(n.Name, core.Clip(text, maxName)), in).control = true
		if len(text) > maxName || hasControl(n) {
			in.depth++
			o.children(n, in)
			o.flush()
		}
	case n.Role == "heading":
		o.add(n, n.Role, n.Name, in)
		o.nestedControls(n, in)
	case n.Role == "image" || n.Role == "progressbar" || n.Role == "meter":
		if n.Name != "" || n.Value != "" {
			o.add(n, n.Role, n.Name, in)
		}
	case inlineRoles[n.Role]:
		o.children(n, in)
	case cellRoles[n.Role]:
		o.children(n, in)
		if in.inRow {
			o.write(" | ", in)
		}
	default:
		o.gap(in)
		o.children(n, in)
		o.gap(in)
	}
}

func (o *outline) visitControl(n *driver.Node, in scope) {
	role := n.Role
	if !controlRoles[role] {
		role = "textbox"
	}
	l := o.add(n, role, n.Name, in)
	l.control = true
	in.depth++
	switch {
	case n.Editable:
	case role == "combobox":
		walk(n, func(d *driver.Node) bool {
			if d.Role == "option" {
				l.options = append(l.options, core.Flatten(d.Name))
			}
			return d.Role != "option"
		})
	case role == "listbox":
		o.children(n, in)
		o.flush()
	case containerRoles[role]:
		o.nestedControls(n, in)
	}
}

// nestedControls visits the controls inside a node whose text is already in its name.
func (o *outline) nestedControls(n *driver.Node, in scope) {
	for _, child := range n.Children {
		o.parents[child] = n
		if isControl(child) {
			o.visit(child, in)
		} else {
			o.nestedControls(child, in)
		}
	}
}

func isControl(n *driver.Node) bool { return controlRoles[n.Role] || n.Editable || n.Operable }

func hasControl(n *driver.Node) bool {
	return slices.ContainsFunc(n.Children, func(c *driver.Node) bool {
		return isControl(c) || c.Role == driver.RoleFrame || hasControl(c)
	})
}

// walk visits the nodes under n, and goes into those for which enter says so.
func walk(n *driver.Node, enter func(*driver.Node) bool) {
	for _, child := range n.Children {
		if enter(child) {
			walk(child, enter)
		}
	}
}

// textOf joins the text under n until it has at least limit bytes. It leaves out
// what fields hold and what ticks, and without buttons, the names of all controls but links.
func textOf(n *driver.Node, limit int, buttons bool) string {
	var b strings.Builder
	var add func(*driver.Node)
	add = func(n *driver.Node) {
		for _, d := range n.Children {
			switch {
			case b.Len() >= limit:
				return
			case d.Editable || tickingRoles[d.Role] || (!buttons && controlRoles[d.Role] && d.Role != "link"):
			case d.Role == driver.RoleText || d.Role == "image":
				if text := strings.TrimSpace(d.Name); text != "" {
					b.WriteString(text + " ")
				}
			default:
				add(d)
			}
		}
	}
	add(n)
	return strings.TrimSpace(b.String())
}
