package sqltext

import "fmt"

// cursor reads a stretch of an outline from left to right.
type cursor struct {
	*scan
	at, end int
}

func (s *scan) within(over stretch) *cursor { return &cursor{scan: s, at: over.start, end: over.end} }

// open returns a cursor over the whole statement.
func (s Statement) open() (*cursor, error) {
	o, err := s.outline()
	if err != nil {
		return nil, err
	}
	return o.within(stretch{0, len(o.tokens)}), nil
}

func (c *cursor) done() bool { return c.at >= c.end }

// next is the key of the next token.
func (c *cursor) next() string {
	if c.done() {
		return ""
	}
	return c.key(c.at)
}

// sees reports whether these keys come next.
func (c *cursor) sees(keys ...string) bool {
	for n, key := range keys {
		if c.at+n >= c.end || c.key(c.at+n) != key {
			return false
		}
	}
	return true
}

// take passes these keys if they come next.
func (c *cursor) take(keys ...string) bool {
	if !c.sees(keys...) {
		return false
	}
	c.at += len(keys)
	return true
}

// unexpected is the error for the next token. It quotes nothing, because a token may be a secret.
func (c *cursor) unexpected() error {
	if c.done() {
		return notUnderstood("a clause that ends early")
	}
	return notUnderstood(fmt.Sprintf("what stands at byte %d", c.tokens[c.at].start+1))
}

func (c *cursor) finish() error {
	if !c.done() {
		return c.unexpected()
	}
	return nil
}

// until passes all before the first of the keywords that stands outside brackets and starts a clause.
func (c *cursor) until(keywords map[string]bool) stretch {
	start := c.at
	for !c.done() && (!keywords[c.next()] || !c.startsClause(c.at)) {
		c.at = min(c.after(c.at), c.end)
	}
	return stretch{start, c.at}
}

// startsClause is false for a keyword that is part of an operator, a join or an index hint.
func (s *scan) startsClause(i int) bool {
	switch s.key(i) {
	case "FROM":
		return s.key(i-1) != "DISTINCT" || s.key(i-2) != "IS" && s.key(i-2) != "NOT"
	case "ORDER", "GROUP", "JOIN":
		return s.key(i-1) != "FOR"
	case "SET":
		return s.key(i-1) != "CHARACTER"
	case "ON":
		if s.engine == MySQL {
			return s.key(i+1) == "DUPLICATE" && s.key(i+2) == "KEY"
		}
		return s.key(i+1) == "CONFLICT" && afterOnConflict[s.key(i+2)]
	}
	return true
}

var (
	afterOnConflict = set("( DO ON")
	comma           = set(",")
)

// expression is until for a part that may not be empty.
func (c *cursor) expression(keywords map[string]bool) (Fragment, error) {
	part := c.until(keywords)
	if part.start == part.end {
		return Fragment{}, c.unexpected()
	}
	return c.fragment(part), nil
}

// group passes a pair of round brackets, and returns what is between them.
func (c *cursor) group() (inside stretch, ok bool) {
	if !c.sees("(") {
		return stretch{}, false
	}
	inside = stretch{c.at + 1, c.partners[c.at]}
	c.at = inside.end + 1
	return inside, true
}

// path passes a name such as a.b.c.
func (c *cursor) path() ([]string, error) {
	parts, end := c.dotted(c.at)
	if len(parts) == 0 || end > c.end {
		return nil, c.unexpected()
	}
	c.at = end
	return parts, nil
}

// plainName passes a name of one part.
func (c *cursor) plainName() (string, error) {
	parts, err := c.path()
	if err != nil {
		return "", err
	}
	if len(parts) > 1 {
		return "", notUnderstood("a qualified name in place of a plain one")
	}
	return parts[0], nil
}

// nameList reads a stretch of plain names with commas between them.
func (s *scan) nameList(list stretch) ([]string, error) {
	c := s.within(list)
	var names []string
	for {
		name, err := c.plainName()
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		if !c.take(",") {
			return names, c.finish()
		}
	}
}

// valueList reads a stretch of expressions with commas between them.
func (s *scan) valueList(list stretch) ([]Fragment, error) {
	c := s.within(list)
	var values []Fragment
	for more := !c.done(); more; more = c.take(",") {
		value, err := c.expression(comma)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

var queryStarts = set("SELECT WITH VALUES TABLE")

// startsQuery reports a query at i, perhaps in brackets.
func (s *scan) startsQuery(i int) bool {
	for s.key(i) == "(" {
		i++
	}
	return queryStarts[s.key(i)]
}
