package sqltext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Fragment is a piece of SQL that knows its placeholders, so that pieces of a statement can be put together
// in another order. The zero value is empty. The fragments of one statement belong to one goroutine.
type Fragment struct{ pieces []piece }

// piece is one of three things: tokens of a statement, a value of the caller's own, or the caller's own text.
type piece struct {
	source *scan
	tokens stretch
	// listsTables is set for tokens that follow FROM.
	listsTables bool

	own  *ownValue
	text string
}

type ownValue struct{ value any }

func (s *scan) fragment(tokens stretch) Fragment {
	if tokens.start >= tokens.end {
		return Fragment{}
	}
	return Fragment{[]piece{{source: s, tokens: tokens}}}
}

func (s *scan) tableList(tokens stretch) Fragment {
	f := s.fragment(tokens)
	for i := range f.pieces {
		f.pieces[i].listsTables = true
	}
	return f
}

// Whole is the statement as one fragment.
func (s Statement) Whole() Fragment {
	o, _ := s.outline() // it has all the tokens, even where their clauses cannot be told
	return o.fragment(stretch{0, len(o.tokens)})
}

// Expression reads SQL from the catalog, such as a column's default or a view's query.
func Expression(text string, d Dialect) (Fragment, error) {
	c, err := openText(text, d)
	if err != nil {
		return Fragment{}, err
	}
	for c.end > 0 && c.key(c.end-1) == ";" {
		c.end--
	}
	return c.fragment(stretch{0, c.end}), nil
}

func openText(text string, d Dialect) (*cursor, error) {
	tokens, ambiguous := lex(text, d)
	return Statement{Text: text, engine: d.Engine, tokens: tokens, ambiguous: ambiguous}.open()
}

// SQL is the caller's own text, which holds no placeholders.
func SQL(text string) Fragment {
	if text == "" {
		return Fragment{}
	}
	return Fragment{[]piece{{text: text}}}
}

// Arg is a placeholder for a value of the caller's own.
func Arg(value any) Fragment { return Fragment{[]piece{{own: &ownValue{value}}}} }

// Concat puts fragments together with nothing between them.
func Concat(parts ...Fragment) Fragment { return Join(parts, "") }

// Join puts fragments together with a separator between them.
func Join(parts []Fragment, separator string) Fragment {
	var joined Fragment
	between := SQL(separator)
	for i, part := range parts {
		if i > 0 {
			joined.pieces = append(joined.pieces, between.pieces...)
		}
		joined.pieces = append(joined.pieces, part.pieces...)
	}
	return joined
}

// Format replaces each %s with an argument, which is a Fragment, or else is printed as SQL.
// As in package fmt, a %s without an argument stays visible in the result.
func Format(format string, args ...any) Fragment {
	var parts []Fragment
	for _, arg := range args {
		before, after, _ := strings.Cut(format, "%s")
		part, isFragment := arg.(Fragment)
		if !isFragment {
			part = SQL(fmt.Sprint(arg))
		}
		parts = append(parts, SQL(before), part)
		format = after
	}
	return Concat(append(parts, SQL(format))...)
}

// Empty reports a fragment with no SQL, such as a clause that is absent.
func (f Fragment) Empty() bool { return len(f.pieces) == 0 }

// IsDefault reports the keyword DEFAULT in place of a value.
func (f Fragment) IsDefault() bool {
	if len(f.pieces) != 1 || f.pieces[0].source == nil {
		return false
	}
	s, tokens := f.pieces[0].source, f.pieces[0].tokens
	for s.key(tokens.start) == "(" && s.partners[tokens.start] == tokens.end-1 {
		tokens = stretch{tokens.start + 1, tokens.end - 1}
	}
	return tokens.end == tokens.start+1 && s.key(tokens.start) == "DEFAULT"
}

// String shows the call's placeholders as $1, $2 and so on, and each Arg as a question mark.
func (f Fragment) String() string {
	return f.RenderWith(func(param int, _ any) string {
		if param < 0 {
			return "?"
		}
		return "$" + strconv.Itoa(param+1)
	})
}

// Params lists, in order and once each, the positions in the call's params that the fragment needs. The first is 0.
func (f Fragment) Params() []int {
	var params []int
	f.RenderWith(func(param int, _ any) string {
		if param >= 0 {
			params = append(params, param)
		}
		return ""
	})
	slices.Sort(params)
	return slices.Compact(params)
}

// Render returns SQL that the engine can run, and the values for its placeholders. params are those of the call.
func (f Fragment) Render(e Engine, params []any) (sql string, args []any, err error) {
	numbers := map[slot]int{}
	sql = f.render(func(s slot) string {
		if s.param >= len(params) {
			err = fmt.Errorf("the statement has a placeholder number %d, and params has %d values",
				s.param+1, len(params))
			return ""
		}
		if numbers[s] == 0 || e == MySQL {
			args = append(args, s.value(params))
			numbers[s] = len(args)
		}
		switch e {
		case PostgreSQL:
			return "$" + strconv.Itoa(numbers[s])
		case SQLite:
			return "?" + strconv.Itoa(numbers[s])
		}
		return "?"
	})
	if err != nil {
		return "", nil, err
	}
	return sql, args, nil
}

// RenderWith writes what mark returns in place of each placeholder, from left to right.
// mark gets a position in the call's params, or -1 and the value of an Arg.
func (f Fragment) RenderWith(mark func(param int, own any) string) string {
	return f.render(func(s slot) string {
		if s.own != nil {
			return mark(-1, s.own.value)
		}
		return mark(s.param, nil)
	})
}

// slot is what a placeholder stands for: one of the call's params, or an Arg, whose param is -1.
type slot struct {
	param int
	own   *ownValue
}

func (s slot) value(params []any) any {
	if s.own != nil {
		return s.own.value
	}
	return params[s.param]
}

func (f Fragment) render(mark func(slot) string) string {
	var b strings.Builder
	for _, p := range f.pieces {
		switch {
		case p.source != nil:
			p.source.render(&b, p.tokens, mark)
		case p.own != nil:
			b.WriteString(mark(slot{param: -1, own: p.own}))
		default:
			b.WriteString(p.text)
		}
	}
	return b.String()
}

// render keeps the comments between the tokens: on PostgreSQL, a line break there can join two strings.
func (s *scan) render(b *strings.Builder, tokens stretch, mark func(slot) string) {
	from := s.tokens[tokens.start].start
	for i := tokens.start; i < tokens.end; i++ {
		p, isPlaceholder := s.placeholders[i]
		if !isPlaceholder || p.end > tokens.end {
			continue
		}
		b.WriteString(s.Text[from:s.tokens[i].start])
		b.WriteString(mark(slot{param: p.arg}))
		if p.end < tokens.end && s.touches(p.end) && s.is(p.end, word) {
			b.WriteByte(' ') // ?AND must not become ?1AND
		}
		i = p.end - 1
		from = s.tokens[i].end
	}
	b.WriteString(s.Text[from:s.tokens[tokens.end-1].end])
}
