package sqltext

type secretColumn struct {
	position int
	secret   filter
}

// byColumnList finds the values that go with a password in a list of columns, as in INSERT.
func (s *scan) byColumnList(i int) {
	if s.key(i) != "(" {
		return
	}
	var columns []secretColumn
	for n, item := range s.items(i) {
		if (item.end-item.start == 1 || s.key(item.end-2) == ".") && isPassword(s.label(item.end-1)) {
			columns = append(columns, secretColumn{n, filterFor(s.label(item.end - 1))})
		}
	}
	if columns == nil {
		return
	}
	next := s.after(i)
	if s.key(next) == "OVERRIDING" {
		next += 3
	}
	if s.key(next) == "AS" && s.key(next+1) == "(" {
		next++
	}
	s.hideRows(s.comparisonEnd(next), columns, 0)

	// (VALUES …) AS v(name, password)
	end := i - 2
	if s.key(end) == "AS" {
		end--
	}
	if open, ok := s.partners[end]; ok && s.key(end) == ")" && rowSources[s.key(open+1)] {
		s.hideRows(open, columns, 0)
	}
}

var (
	rowSources  = set("VALUES SELECT")
	rowOpeners  = set("VALUES VALUE SELECT ROW (")
	betweenRows = set("VALUES VALUE ROW , UNION ALL")
	afterSelect = set("FROM WHERE UNION ON RETURNING LIMIT ORDER SELECT ; )")
)

// hideRows hides the given columns of the rows that start at i.
func (s *scan) hideRows(i int, columns []secretColumn, depth int) {
	if !rowOpeners[s.key(i)] || depth > maxDepth {
		return
	}
	for i < len(s.tokens) {
		var row []stretch
		switch key := s.key(i); {
		case key == "(" && depth < 2 && s.key(i-1) != "VALUES" && s.key(i-1) != "," && rowOpeners[s.key(i+1)]:
			s.hideRows(i+1, columns, depth+1)
			return
		case key == "(":
			row = s.items(i)
			i = s.after(i)
		case key == "SELECT":
			row, i = s.selectList(i + 1)
		case betweenRows[key] && (key != "," || s.key(i+1) == "(" || s.key(i+1) == "ROW"):
			i++
		default:
			return
		}
		for _, column := range columns {
			if column.position >= len(row) {
				break
			}
			s.hideValue(s.operand(row[column.position].start), column.secret, 0)
		}
	}
}

func (s *scan) selectList(i int) (items []stretch, end int) {
	start := i
	for ; i < len(s.tokens) && !afterSelect[s.key(i)]; i = s.after(i) {
		if s.key(i) == "," {
			items = append(items, stretch{start, i})
			start = i + 1
		}
	}
	return append(items, stretch{start, i}), i
}
