package sqltext

import (
	"regexp"
	"strconv"
	"strings"
)

// evaluate works out the text of the expression at i, as far as it is made of constants.
func (s *scan) evaluate(i, depth int) (text passage, end int) {
	var b passageBuilder
	for {
		s.join(&b, s.evaluateTerm(i, depth))
		end = s.termEnd(i)
		for s.pair(end, "::") && s.key(end+2) == "TEXT" {
			end += 3
		}
		if !s.pair(end, "||") || s.engine == MySQL {
			return b.passage(), end
		}
		i = end + 2
	}
}

// evaluateAll is evaluate for an expression that must fill the stretch.
func (s *scan) evaluateAll(expression stretch, depth int) passage {
	text, end := s.evaluate(expression.start, depth)
	if end == expression.end {
		return text
	}
	var b passageBuilder
	b.add(text)
	b.add(invented(unknown))
	return b.passage()
}

var quotingFunctions = map[string]string{"QUOTE_LITERAL": "'", "QUOTE_NULLABLE": "'", "QUOTE": "'", "QUOTE_IDENT": `"`}

func (s *scan) evaluateTerm(i, depth int) passage {
	if s.isConstant(i) {
		value, end := s.constant(i)
		for ; i < end; i++ {
			s.evaluated[i] = true
		}
		return value
	}
	function, open := s.key(i), i+1
	if function == "(" {
		open = i
	}
	known := function == "(" || function == "CONCAT" || function == "FORMAT" || quotingFunctions[function] != ""
	if !known || s.key(open) != "(" || depth > maxDepth {
		value := invented(unknown)
		value.variable = s.variableAt(stretch{i, s.termEnd(i)})
		return value
	}
	s.evaluated[i] = true
	var args []passage
	for _, arg := range s.items(open) {
		args = append(args, s.evaluateAll(arg, depth+1))
	}
	switch {
	case len(args) == 0:
		return invented(unknown)
	case function == "FORMAT":
		return s.format(args[0], args[1:])
	case quotingFunctions[function] != "":
		return s.quote(args[0], quotingFunctions[function])
	}
	var b passageBuilder
	for _, arg := range args {
		s.join(&b, arg)
	}
	return b.passage()
}

// quotedUnknown is an unknown text that the server has escaped, so that it cannot leave its quotes.
// Its second byte is no UTF-8, so no statement can spell it.
const quotedUnknown = unknown + "\xff"

func (s *scan) quote(value passage, mark string) passage {
	if strings.Contains(value.text, unknown) {
		quoted := invented(mark + quotedUnknown + mark)
		quoted.variable = value.variable
		return quoted
	}
	escaped := unescape(s.repeat(value), func(text string) (string, int) {
		if text[:1] == mark || text[0] == '\\' && s.engine == MySQL {
			return text[:1] + text[:1], 1
		}
		return "", 0
	})
	var b passageBuilder
	b.add(invented(mark))
	b.add(escaped)
	b.add(invented(mark))
	return b.passage()
}

var formatSpecifier = regexp.MustCompile(`%(?:(\d+)\$)?(.?)`)

// format is PostgreSQL's format().
func (s *scan) format(template passage, args []passage) passage {
	var b passageBuilder
	from, n := 0, 0
	for _, match := range formatSpecifier.FindAllStringSubmatchIndex(template.text, -1) {
		b.add(template.slice(from, match[0]))
		from = match[1]
		kind := template.text[match[4]:match[5]]
		if kind == "%" {
			b.add(template.slice(match[0], match[1]).meaning("%"))
			continue
		}
		n++
		if match[2] >= 0 {
			n, _ = strconv.Atoi(template.text[match[2]:match[3]])
		}
		if n < 1 || n > len(args) {
			b.add(invented(unknown))
			continue
		}
		switch kind {
		case "s":
			s.join(&b, s.repeat(args[n-1]))
		case "L":
			s.join(&b, s.quote(args[n-1], "'"))
		case "I":
			b.add(s.quote(args[n-1], `"`))
		default:
			b.add(invented(unknown))
		}
	}
	b.add(template.slice(from, len(template.text)))
	return b.passage()
}
