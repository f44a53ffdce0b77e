package perception

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const maxContext = 400

var (
	// elapsed matches what tells the time to the second, or how long ago something was.
	elapsed = regexp.MustCompile(`(?i)\b\d{1,2}:\d\d:\d\d\b` +
		`|\b(\d+|an?|a few) ?(s|m|h|secs?|seconds?|mins?|minutes?|hours?) ago\b` +
		`|\bjust now\b|\d+ ?(秒钟?|分钟|小时)前|刚刚`)
	// countdown matches minutes and seconds, and cannot tell them from hours and minutes.
	countdown = regexp.MustCompile(`\b\d{1,2}:\d\d\b`)
	counting  = regexp.MustCompile(`(?i)expire|remaining|\bleft\b|reserved for|held for|剩余|倒计时|过期`)
)

// steady drops from a text what changes by itself.
func steady(text string) string {
	if !strings.ContainsAny(text, ":前刚") && !strings.Contains(text, " ago") && !strings.Contains(text, " now") {
		return text
	}
	text = elapsed.ReplaceAllString(text, "#")
	if counting.MatchString(text) {
		return countdown.ReplaceAllString(text, "#")
	}
	return text
}

// identify gives each control its key. The node alone is not enough: frameworks
// reuse a row's nodes for another row, and its "Delete" then deletes something else.
func (o *outline) identify() {
	twins := map[[2]string]int{}
	for _, l := range o.lines {
		if l.control {
			twins[[2]string{l.role, l.text}]++
		}
	}
	texts := map[*driver.Node]string{}
	previous := ""
	for _, l := range o.lines {
		if !l.control {
			previous = l.text
			continue
		}
		if l.record != nil || twins[[2]string{l.role, l.text}] > 1 {
			l.context = o.contextOf(l, previous, texts)
		}
		el := l.node.Element
		l.key = core.Digest(string(el.Tab), el.Frame, el.Document, strconv.FormatInt(el.Node, 10),
			l.role, steady(l.text), l.node.URL, steady(l.context))
	}
}

// contextOf is the text that tells a control from others of the same name: that of its row, or else the nearest.
func (o *outline) contextOf(l *line, previous string, texts map[*driver.Node]string) string {
	text := func(n *driver.Node) string {
		if _, known := texts[n]; !known {
			texts[n] = core.Flatten(textOf(n, maxContext, false))
		}
		return texts[n]
	}
	if l.record != nil && text(l.record) != "" {
		return text(l.record)
	}
	// The nearest node around the control that has more text than the control itself.
	child := l.node
	parent := o.parents[child]
	for parent != nil && (text(parent) == "" || text(parent) == l.text) {
		child = parent
		parent = o.parents[child]
	}
	isTwin := func(n *driver.Node) bool { return n != child && n.Role == l.role && n.Name == l.node.Name }
	if parent != nil && len(text(parent)) < maxContext && !slices.ContainsFunc(parent.Children, isTwin) {
		return text(parent)
	}
	// Where the rows are not elements of their own, the text just before is all there is to go by.
	return previous
}

// digests sums up the words and the fields of the page and of one frame in it. Other frames are mostly advertisements.
func (o *outline) digests(page, frame string) (text, values string) {
	var words, fields []string
	for _, l := range o.lines {
		if l.ticking || (l.frame != page && l.frame != frame) {
			continue
		}
		words = append(words, l.role, steady(l.text))
		if l.control {
			fields = append(fields, l.node.Value, strings.Join(l.node.States, " "))
		}
	}
	return core.Digest(words...), core.Digest(fields...)
}
