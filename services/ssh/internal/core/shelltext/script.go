package shelltext

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxDepth bounds scripts within scripts, as in ssh host "sudo sh -c '…'".
	maxDepth = 5
	// maxNesting bounds the brackets that the parser follows, since it recurses for each.
	maxNesting = 5000
)

// script searches shell code whose standard input is stdin.
func (s *search) script(script, stdin text) {
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > maxDepth || strings.Count(script.value, "(") > maxNesting {
		s.unsure = true
		s.unparsed(script)
		return
	}
	parsed, failed := 0, false
	// The loop runs to its end, because after some errors the parser yields again even if it was told to stop.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script.value)) {
		failed = failed || err != nil
		if !failed {
			s.statement(script, statement, stdin)
			parsed = min(int(statement.End().Offset()), len(script.value))
		}
	}
	if failed {
		s.unparsed(script.from(parsed))
	}
}

var looseWord = regexp.MustCompile(`([^\s;|&()]+)`)

// unparsed searches a line with a syntax error, or one in another shell's language, word by word.
func (s *search) unparsed(script text) {
	first := len(s.candidates)
	for _, line := range script.lines() {
		words := line.groups(looseWord)
		for i, word := range words {
			if rule := ruleFor(word); rule != nil {
				rule(s, words[i+1:min(len(words), i+maxLooseWords)], text{})
			}
		}
		s.arguments(words, true)
	}
	for i := first; i < len(s.candidates); i++ {
		c := &s.candidates[i]
		start := len(c.value) - len(strings.TrimLeft(c.value, `'"`))
		c.text = c.slice(start, start+len(strings.Trim(c.value, `'"`)))
		c.mayRun = true
	}
}

// maxLooseWords is how far an unparsed line is searched for the options of a program.
const maxLooseWords = 30

func (s *search) statement(script text, statement *syntax.Stmt, stdin text) {
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.WordHdoc:
			stdin = s.word(script, redirect.Word)
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = s.document(script, redirect)
		case syntax.RdrIn:
			stdin = unwritten(expansion)
		}
		s.descend(script, redirect, text{})
	}
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s.statement(script, command.X, stdin)
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			stdin = s.output(script, command.X)
		}
		s.statement(script, command.Y, stdin)
	case *syntax.CallExpr:
		s.command(s.words(script, command.Args), stdin)
		s.descend(script, command, text{})
	default:
		s.descend(script, command, stdin)
	}
}

// descend searches the statements and the assignments inside a node.
func (s *search) descend(script text, node syntax.Node, stdin text) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch inner := inner.(type) {
		case *syntax.Stmt:
			s.statement(script, inner, stdin)
			return false
		case *syntax.ParamExp:
			if inner.Param != nil {
				s.expanded = append(s.expanded, inner.Param.Value)
			}
		case *syntax.Assign:
			if inner.Name != nil {
				s.assignment(inner.Name.Value, s.word(script, inner.Value))
			}
		}
		return true
	})
}

func (s *search) words(script text, words []*syntax.Word) []text {
	values := make([]text, len(words))
	for i, word := range words {
		values[i] = s.word(script, word)
	}
	return values
}

// document returns the body of a here-document.
func (s *search) document(script text, redirect *syntax.Redirect) text {
	if redirect.Hdoc == nil {
		return text{}
	}
	var b builder
	if strings.ContainsAny(written(script, redirect.Word).value, `'"\`) {
		b.add(written(script, redirect.Hdoc))
	} else {
		s.addParts(&b, script, redirect.Hdoc.Parts, true)
	}
	// The parser's positions take in the line that ends the document.
	body := b.text()
	return body.slice(0, strings.LastIndexByte(body.value, '\n')+1)
}

// output returns what a statement prints, as far as the line itself tells.
func (s *search) output(script text, statement *syntax.Stmt) text {
	var parts []*syntax.Stmt
	switch command := statement.Cmd.(type) {
	case *syntax.Subshell:
		parts = command.Stmts
	case *syntax.Block:
		parts = command.Stmts
	case *syntax.CallExpr:
		words := s.words(script, command.Args)
		if len(words) == 1 && words[0].value == "cat" && len(statement.Redirs) == 1 {
			return s.document(script, statement.Redirs[0])
		}
		return printed(words)
	default:
		return unwritten(expansion)
	}
	var b builder
	for _, part := range parts {
		b.add(s.output(script, part))
	}
	return b.text()
}

var echoOption = regexp.MustCompile(`^-[neE]+$`)

func printed(words []text) text {
	if len(words) < 2 {
		return unwritten(expansion)
	}
	switch programName(words[0]) {
	case "echo", "yes":
		words = words[1:]
		escapes := false
		for len(words) > 0 && echoOption.MatchString(words[0].value) {
			escapes = escapes || strings.Contains(words[0].value, "e")
			words = words[1:]
		}
		line := join([]text{join(words, " "), {}}, "\n")
		if escapes {
			return unescape(line)
		}
		return line
	case "printf":
		return formatted(unescape(words[1]), words[2:])
	}
	return unwritten(expansion)
}

// maxFormats bounds how often printf is followed as it repeats its format.
const maxFormats = 10

// formatted follows printf for %s, which is all that is used to pass a password.
func formatted(format text, values []text) text {
	var pieces []text
	for range maxFormats {
		rest := format
		for strings.Contains(rest.value, "%s") && len(values) > 0 {
			pieces = append(pieces, rest.slice(0, strings.Index(rest.value, "%s")), values[0])
			rest, values = rest.after("%s"), values[1:]
		}
		pieces = append(pieces, rest)
		if len(values) == 0 {
			break
		}
	}
	return join(pieces, "")
}
