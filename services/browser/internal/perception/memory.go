package perception

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/browser/internal/core"
	"github.com/xagent-fleet/xagent/services/browser/internal/driver"
)

const (
	maxRememberedTabs = 50
	maxPasswords      = 32
	maxSecretFields   = 1000
	// minPassword keeps a very short password from blanking out parts of every word.
	minPassword = 4
	maxPassword = 1024
	refBlock    = 500
)

// Memory is what one user's Scenes have in common: refs, and what must stay hidden. It is not safe for concurrent use.
type Memory struct {
	last, reserved int
	reserve        func(upTo int) error
	// tabs has the refs of the tabs that were read last, the newest at the end.
	tabs         []*tabRefs
	passwords    []string
	redactor     *regexp.Regexp
	secretFields []driver.Element
}

type tabRefs struct {
	id   driver.TabID
	refs map[string]int // by a control's key
}

// NewMemory numbers refs from after last. It calls reserve before it goes past the
// number last given to that, so that a ref from before a restart never gets a new meaning.
func NewMemory(last int, reserve func(upTo int) error) *Memory {
	return &Memory{last: last, reserved: last, reserve: reserve}
}

// keep forgets the refs of a tab's controls that are gone or changed, and returns the rest.
func (m *Memory) keep(id driver.TabID, o *outline) *tabRefs {
	kept := &tabRefs{id: id, refs: map[string]int{}}
	if i := slices.IndexFunc(m.tabs, func(t *tabRefs) bool { return t.id == id }); i >= 0 {
		for _, l := range o.lines {
			if ref, ok := m.tabs[i].refs[l.key]; ok {
				kept.refs[l.key] = ref
			}
		}
		m.tabs = slices.Delete(m.tabs, i, i+1)
	}
	m.tabs = appendCapped(m.tabs, kept, maxRememberedTabs)
	return kept
}

// appendCapped adds an item, and drops the oldest ones beyond the limit.
func appendCapped[T any](items []T, item T, limit int) []T {
	items = append(items, item)
	return items[max(0, len(items)-limit):]
}

func (m *Memory) refFor(t *tabRefs, key string) (int, error) {
	if ref, ok := t.refs[key]; ok {
		return ref, nil
	}
	if m.last == m.reserved {
		if err := m.reserve(m.reserved + refBlock); err != nil {
			return 0, err
		}
		m.reserved += refBlock
	}
	m.last++
	t.refs[key] = m.last
	return m.last, nil
}

func (m *Memory) find(ref int) (tab driver.TabID, key string) {
	for _, t := range m.tabs {
		for key, n := range t.refs {
			if n == ref {
				return t.id, key
			}
		}
	}
	return "", ""
}

// Conceal keeps a password out of all that Redact is given from now on.
func (m *Memory) Conceal(password string) {
	password = core.Flatten(password)
	if len(password) < minPassword || len(password) > maxPassword || slices.Contains(m.passwords, password) {
		return
	}
	m.passwords = appendCapped(m.passwords, password, maxPasswords)
	// A password that begins with another must be matched before that one.
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var patterns []string
	for _, p := range slices.SortedFunc(slices.Values(m.passwords), longestFirst) {
		patterns = append(patterns, spellings(p))
	}
	m.redactor = regexp.MustCompile(strings.Join(patterns, "|"))
}

// spellings is a pattern for a password with any of its characters escaped as in an address.
// An address bar, a form and a script each escape different ones.
func spellings(password string) string {
	var b strings.Builder
	for i, word := range strings.Fields(password) {
		if i > 0 {
			b.WriteString(`(?:[\s\pZ+]|%20)+`)
		}
		for _, r := range word {
			escaped := strings.ReplaceAll(fmt.Sprintf(" % x", string(r)), " ", "%")
			b.WriteString("(?:(?i:" + escaped + ")|" + regexp.QuoteMeta(string(r)) + ")")
		}
	}
	return b.String()
}

// Redact takes the known passwords out of a text.
func (m *Memory) Redact(text string) string {
	if m.redactor == nil {
		return text
	}
	return m.redactor.ReplaceAllLiteralString(text, core.Hidden)
}

// guardSecrets empties the fields that have ever been password fields, whatever a "show" button has made of them.
func (m *Memory) guardSecrets(root *driver.Node) {
	walk(root, func(n *driver.Node) bool {
		known := (n.Secret || n.Editable) && slices.Contains(m.secretFields, n.Element)
		switch {
		case n.Secret && !known:
			m.secretFields = appendCapped(m.secretFields, n.Element, maxSecretFields)
		case known && !n.Secret:
			if n.Value != "" {
				m.Conceal(n.Value)
				n.States = append(n.States, "filled")
			}
			n.Secret = true
			n.Value = ""
			n.Children = nil
		}
		return true
	})
}
