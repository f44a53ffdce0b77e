package sqltext

import "slices"

var (
	afterItem    = set(", FROM WHERE GROUP HAVING WINDOW ORDER LIMIT OFFSET FETCH FOR INTO UNION INTERSECT EXCEPT")
	prefixWords  = set("NOT BINARY INTERVAL CASE")
	postfixWords = set("ISNULL NOTNULL")
)

// SelectItems splits a plain SELECT around its list of values: before ends with SELECT, and after starts with
// a space. The items are without their aliases. It reports false where changing an item could change the rest:
// with *, DISTINCT or UNION, or a later clause that names an item by its alias or its number.
// An aggregate, or a function that returns a set, still decides the number of rows.
func (f Fragment) SelectItems() (before Fragment, items []Fragment, after Fragment, ok bool) {
	if len(f.pieces) != 1 || f.pieces[0].source == nil {
		return Fragment{}, nil, Fragment{}, false
	}
	whole := f.pieces[0].tokens
	c := f.pieces[0].source.within(whole)
	if _, err := c.with(); err != nil || !c.take("SELECT") || selectOptions[c.next()] {
		return Fragment{}, nil, Fragment{}, false
	}
	before = Concat(c.fragment(stretch{whole.start, c.at}), SQL(" "))
	var aliases []string
	for more := true; more; more = c.take(",") {
		item := c.until(afterItem)
		value := c.unaliased(item)
		if value.start >= value.end {
			return Fragment{}, nil, Fragment{}, false
		}
		if value != item {
			aliases = append(aliases, upper(c.unquoted(c.tokens[item.end-1])))
		}
		items = append(items, c.fragment(value))
	}
	rest := stretch{c.at, c.end}
	if c.until(setOperators) != rest || c.refersToItems(rest, aliases) {
		return Fragment{}, nil, Fragment{}, false
	}
	return before, items, Concat(SQL(" "), c.fragment(rest)), true
}

// unaliased drops an alias after AS, and one without AS after a column or a call.
func (s *scan) unaliased(item stretch) stretch {
	last := item.end - 1
	if last <= item.start || !s.isName(last) && !s.is(last, literal) {
		return item
	}
	if s.key(last-1) == "AS" {
		return stretch{item.start, last - 1}
	}
	_, end := s.dotted(item.start)
	if s.key(end) == "(" {
		end = s.after(end)
	}
	if end == last && s.isName(last) && !prefixWords[s.key(item.start)] && !postfixWords[s.key(last)] {
		return stretch{item.start, last}
	}
	return item
}

func (s *scan) refersToItems(rest stretch, aliases []string) bool {
	sorts := false
	for i := rest.start; i < rest.end; i++ {
		sorts = sorts || s.key(i) == "BY"
		byNumber := sorts && s.isNumber(i) && (s.key(i-1) == "BY" || s.key(i-1) == "," || s.key(i-1) == "(")
		byAlias := s.isName(i) && s.key(i-1) != "." && slices.Contains(aliases, upper(s.unquoted(s.tokens[i])))
		if byNumber || byAlias {
			return true
		}
	}
	return false
}

// IsStar reports an item of a SELECT that stands for several columns, as * and t.* do.
func (f Fragment) IsStar() bool {
	if len(f.pieces) != 1 || f.pieces[0].source == nil {
		return false
	}
	return f.pieces[0].source.key(f.pieces[0].tokens.end-1) == "*"
}
