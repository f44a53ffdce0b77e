package sqltext

// Reference is a place where an expression may mean a column.
type Reference struct {
	// Name has the qualifier as its Schema.
	Name
	// InSubquery is set inside a sub-select, where the name may belong to one of its own tables.
	InSubquery bool
	// Inserted is set for MySQL's VALUES(a), which is replaced whole.
	Inserted bool
}

// Substitute returns the fragment with other SQL, in brackets, in place of the references that replace chooses.
// Ask for Uses before: what is left of a sub-select can no longer be read as one.
func (f Fragment) Substitute(replace func(Reference) (Fragment, bool)) Fragment {
	var parts []Fragment
	for _, p := range f.pieces {
		if p.source == nil {
			parts = append(parts, Fragment{[]piece{p}})
			continue
		}
		parts = append(parts, p.source.substitute(p.tokens, replace))
	}
	return Concat(parts...)
}

func (s *scan) substitute(tokens stretch, replace func(Reference) (Fragment, bool)) Fragment {
	var parts []Fragment
	keep := func(kept stretch) {
		if kept.start < kept.end {
			parts = append(parts, s.fragment(kept))
		}
	}
	from, subqueryEnd := tokens.start, 0
	for i := tokens.start; i < tokens.end; {
		if s.key(i) == "(" && queryStarts[s.key(i+1)] && !s.readsInserted(i+1) {
			subqueryEnd = max(subqueryEnd, s.partners[i])
		}
		reference, end, ok := s.referenceAt(i, tokens.start)
		if ok {
			reference.InSubquery = i < subqueryEnd
			if other, chosen := replace(reference); chosen {
				keep(stretch{from, i})
				parts = append(parts, Format("(%s)", other))
				from = end
			}
		}
		i = max(end, i+1)
	}
	keep(stretch{from, tokens.end})
	return Join(parts, " ")
}

func (s *scan) readsInserted(i int) bool {
	isCall := s.engine == MySQL && (s.key(i) == "VALUES" || s.key(i) == "VALUE") && s.key(i+1) == "("
	_, end := s.dotted(i + 2)
	return isCall && end > i+2 && s.key(end) == ")"
}

var (
	// beforeOperand has the words and symbols that a value can follow.
	beforeOperand = set(`( [ , = < > + - * / % ^ & | ~ ! # ? @ : AND OR NOT XOR CASE WHEN THEN ELSE SELECT DISTINCT ALL
		WHERE HAVING ON BY FROM FOR IS IN LIKE ILIKE GLOB MATCH REGEXP RLIKE ESCAPE BETWEEN DIV MOD INTERVAL BINARY TO
		ZONE BOTH LEADING TRAILING PLACING SYMMETRIC`)
	// takesUnit has the functions whose first argument is a word such as YEAR.
	takesUnit = set("EXTRACT TIMESTAMPADD TIMESTAMPDIFF GET_FORMAT DEFAULT")
)

// referenceAt reads a reference at i, in an expression that starts at first.
func (s *scan) referenceAt(i, first int) (reference Reference, end int, ok bool) {
	if s.readsInserted(i) {
		parts, closing := s.dotted(i + 2)
		return Reference{Name: nameOf(parts), Inserted: true}, closing + 1, true
	}
	parts, end := s.dotted(i)
	if len(parts) == 0 {
		return Reference{}, end, false
	}
	before := s.key(i - 1)
	switch {
	case i > first && (!beforeOperand[before] || s.placeholders[i-1].end > 0):
	case s.key(end) == "(", s.key(end) == ".", s.is(end, literal):
	case len(parts) == 1 && (reservedWords[s.key(i)] || niladicWords[s.engine][s.key(i)]):
	case before == ":" && s.key(i-2) == ":", before == "@" && s.engine == MySQL:
	case before == "(" && takesUnit[s.key(i-2)]:
	case before == "," && s.key(end) == ")" && s.key(s.partners[end]-1) == "CONVERT" && s.engine == MySQL:
	default:
		return Reference{Name: nameOf(parts)}, end, true
	}
	return Reference{}, end, false
}
