package change

import (
	"fmt"
	"strings"
)

// guard is what an approver was shown.
type guard struct {
	undoable bool
	// digests has an entry for each statement, which is empty for one that had no preview.
	digests []string
}

const (
	undoableMark = "undoable"
	finalMark    = "final"
)

func (g guard) String() string {
	mark := finalMark
	if g.undoable {
		mark = undoableMark
	}
	return mark + "," + strings.Join(g.digests, ",")
}

// readGuard reports false for a text that cannot be the guard of so many statements.
func readGuard(text string, statements int) (guard, bool) {
	if text == "" {
		return guard{digests: make([]string, statements)}, true
	}
	parts := strings.Split(text, ",")
	g := guard{undoable: parts[0] == undoableMark, digests: parts[1:]}
	return g, len(g.digests) == statements && (g.undoable || parts[0] == finalMark)
}

// digest stands for a plan's rows, and for what the approver was told of the rest.
func (c Call) digest(p *plan) string {
	return c.Digest(fmt.Append(p.shown.bytes(), p.uncounted, p.sideEffects))
}
