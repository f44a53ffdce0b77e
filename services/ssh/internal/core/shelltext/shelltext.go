// Package shelltext finds the passwords that the syntax of a command line marks, such as mysql -pPW.
//
// A person approves the line without them, so nothing may be hidden that a shell would execute or expand.
package shelltext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// maxBytes is how much of a text is searched. It is above the limit on a command.
const maxBytes = 128 << 10

// Span is a range of bytes that belongs to a password.
type Span struct{ From, To int }

// Found is the passwords of a command line and of its standard input.
type Found struct {
	// Command and Stdin are in order, and do not overlap.
	Command, Stdin []Span
	// Values are the passwords without their quotes and escapes.
	Values []string
}

// InCommand searches a command line that a shell gets whole, and its standard input.
func InCommand(command, stdin string) Found {
	command = command[:min(len(command), maxBytes)]
	stdin = stdin[:min(len(stdin), maxBytes)]
	var s search
	s.script(source(command, 0), source(stdin, len(command)))
	return s.found(len(command), len(stdin))
}

// InKeys searches what is typed into an interactive shell, from the start of a command line.
func InKeys(keys string) Found {
	keys = strings.ReplaceAll(keys[:min(len(keys), maxBytes)], "\r", "\n")
	// Tab, Ctrl-U and their like edit the line, so its quotes may end up elsewhere.
	s := search{interactive: true, unsure: strings.ContainsFunc(keys, isEditingKey)}
	s.script(source(keys, 0), text{})
	return s.found(len(keys), 0)
}

// InFile searches a part of a file for lines that set a password, as in .env or YAML. The spans are in Stdin.
func InFile(content string) Found {
	content = content[:min(len(content), maxBytes)]
	var s search
	s.inFile(source(content, 0))
	return s.found(0, len(content))
}

func isEditingKey(r rune) bool { return r != '\n' && unicode.IsControl(r) }

// Hide puts protocol.Hidden in the place of each span.
func Hide(text string, spans []Span) string {
	var out strings.Builder
	done := 0
	for _, span := range spans {
		out.WriteString(text[done:span.From])
		out.WriteString(protocol.Hidden)
		done = span.To
	}
	out.WriteString(text[done:])
	return out.String()
}

// candidate is a text that stands where a password does.
type candidate struct {
	text
	// mayRun says that the text could reach a program that takes it for commands or data.
	mayRun bool
	// byName says that only a name marks it, which may as well be that of a switch, a counter or a file.
	byName bool
	// variable is the variable that the text is assigned to, if any.
	variable string
}

type search struct {
	interactive bool
	// unsure is set when the line runs commands that cannot be read from it, as eval "$x" does.
	unsure bool
	// interprets is set when a variable goes into the code of another language, as in python3 -c "$x".
	interprets bool
	candidates []candidate
	// expanded has the names of the variables that the line reads.
	expanded []string
	depth    int
}

func (s *search) add(password text) { s.candidates = append(s.candidates, candidate{text: password}) }

var (
	inertWord   = regexp.MustCompile(`^[\pL\pN_@%+=:,.!#^~*?-]+$`)
	onlyLetters = regexp.MustCompile(`^[A-Za-z]+$`)
)

// inert reports whether a text would do nothing if it were run: it is one word, and unlike a program's name.
func inert(value string) bool { return inertWord.MatchString(value) && !onlyLetters.MatchString(value) }

func (s *search) mayHide(c candidate) bool {
	expanded := slices.Contains(s.expanded, c.variable)
	switch {
	case strings.ContainsFunc(c.value, unicode.IsControl):
		return false
	case c.byName && ordinaryValue.MatchString(c.value):
		return false
	case s.unsure && expanded:
		return false
	case s.unsure || c.mayRun || (s.interprets && expanded):
		return inert(c.value)
	}
	return true
}

func (s *search) found(commandBytes, stdinBytes int) Found {
	var found Found
	hidden := make([]bool, commandBytes+stdinBytes)
	for _, c := range s.candidates {
		if c.value == "" || !s.mayHide(c) {
			continue
		}
		for _, from := range c.origins {
			for i := from.From; i < from.To; i++ {
				hidden[i] = true
			}
		}
		if c.literal() && !slices.Contains(found.Values, c.value) {
			found.Values = append(found.Values, c.value)
		}
		joinQuotes(hidden, c.text)
	}
	found.Command, found.Stdin = runs(hidden[:commandBytes]), runs(hidden[commandBytes:])
	return found
}

// joinQuotes also hides the quotes inside a password that is written in several quoted parts.
func joinQuotes(hidden []bool, password text) {
	if !password.literal() || password.assembled {
		return
	}
	for i := password.origins[0].From; i < password.origins[len(password.origins)-1].To; i++ {
		hidden[i] = true
	}
}

func runs(hidden []bool) []Span {
	var spans []Span
	for i, hide := range hidden {
		switch {
		case hide && i > 0 && hidden[i-1]:
			spans[len(spans)-1].To++
		case hide:
			spans = append(spans, Span{i, i + 1})
		}
	}
	return spans
}
