package sqltext

var (
	beforeComparison = set("( WHERE ON AND")
	afterComparison  = set(") , AND WHERE JOIN INNER LEFT RIGHT GROUP ORDER LIMIT")
)

// Equates reports whether the fragment matches two columns as they are, with any qualifiers and in either order:
// by a = b, a IN (SELECT b FROM …), or USING (a).
func (f Fragment) Equates(a, b string) bool {
	for _, p := range f.pieces {
		for i := p.tokens.start; i < p.tokens.end; i++ {
			if i > p.tokens.start && !beforeComparison[p.source.key(i-1)] {
				continue
			}
			left, right := p.source.within(stretch{i, p.tokens.end}).matchedNames()
			same := p.source.engine.SameColumn
			if same(left, a) && same(right, b) || same(left, b) && same(right, a) {
				return true
			}
		}
	}
	return false
}

// matchedNames reads one of the forms of Equates. Both names are empty if there is none.
func (c *cursor) matchedNames() (left, right string) {
	using := c.key(c.at-2) == "USING"
	left = c.columnName()
	switch {
	case using:
		return left, left
	case c.take("="):
		right = c.columnName()
		if c.done() || afterComparison[c.next()] {
			return left, right
		}
	case c.take("IN", "(", "SELECT"):
		c.take("DISTINCT")
		right = c.columnName()
		if c.sees("FROM") {
			return left, right
		}
	}
	return "", ""
}

// columnName passes a name with its qualifiers, and returns its last part. That is empty if no name comes next.
func (c *cursor) columnName() string {
	parts, err := c.path()
	if err != nil {
		return ""
	}
	return nameOf(parts).Name
}
