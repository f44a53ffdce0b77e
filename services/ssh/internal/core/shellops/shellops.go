// Package shellops tells policy what a command line does: one operation for each simple command, substitution,
// assignment and redirection, in one spelling however it was quoted.
//
// It reads only the part of the language in which the parser and the real shells agree, and in which the text shows
// all that the shell will run. Of anything else it says that it cannot tell.
package shellops

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/ssh/internal/core/shelltext"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxCommandBytes is the longest command that is taken apart, or that a rule could spell out.
	maxCommandBytes = 16 << 10
	// maxOperationBytes bounds all operations together, since a substitution repeats what is inside it.
	maxOperationBytes = 64 << 10
	// maxBrackets bounds the brackets that the parser follows, since it recurses for each.
	maxBrackets = 5000
)

// Dialect is the language of an account's shell.
type Dialect int

// The dialects.
const (
	// Unknown is any other shell, such as fish or tcsh. Only a Portable command can be read for it.
	Unknown Dialect = iota
	POSIX
	Bash
	Zsh
	// Unasked is a shell that cannot be asked for its name yet. Only what POSIX and Zsh both allow is read for it,
	// and none of the signs that fish or tcsh take otherwise.
	Unasked
)

func (d Dialect) mayBeZsh() bool { return d != POSIX && d != Bash }

// DialectOf knows a shell by its path.
func DialectOf(shell string) Dialect {
	switch path.Base(shell) {
	case "sh", "dash", "ash", "ksh", "ksh93", "mksh":
		return POSIX
	case "bash":
		return Bash
	case "zsh":
		return Zsh
	}
	return Unknown
}

// Reading is what policy may know of a command line. Its fields are those of protocol.Description.
type Reading struct {
	Operations []string
	Verbatim   []string
	Aliases    map[string][]string
}

const plainCharacter = `[\w ./:,+=@-]`

var plainLine = regexp.MustCompile(`^(?:` + plainCharacter + `|&&|[;|]|'` + plainCharacter + `*'|"` +
	plainCharacter + `*")*$`)

// Portable reports whether every shell reads a command alike, so that its dialect need not be known.
func Portable(command string) bool {
	return plainLine.MatchString(command) && SyntaxError(command, POSIX) == nil
}

var (
	// foreignSign matches a sign that fish or tcsh take in a way of their own, also within quotes.
	foreignSign = regexp.MustCompile(`[\\\n!#^]`)
	// endsOtherwise matches what some shell takes for complete: a block of fish, and a here-document.
	endsOtherwise = regexp.MustCompile(`\bend\b|<<`)
)

// SyntaxError returns what the parser finds wrong with a command, or nil. The shell itself may know better.
// For Unasked, that is only a command which breaks off in every shell, and for Unknown nothing.
func SyntaxError(command string, dialect Dialect) error {
	if dialect == Unknown {
		return nil
	}
	variant := syntax.LangBash
	if dialect == POSIX {
		variant = syntax.LangPOSIX
	}
	_, err := parse(command, variant)
	if errors.Is(err, errTooDeep) || (dialect == Unasked && !breaksOff(command, err)) {
		return nil
	}
	return err
}

func breaksOff(command string, fault error) bool {
	return syntax.IsIncomplete(fault) && !foreignSign.MatchString(command) && !endsOtherwise.MatchString(command)
}

var errTooDeep = errors.New("too many brackets")

func parse(command string, variant syntax.LangVariant) (*syntax.File, error) {
	if strings.Count(command, "(") > maxBrackets {
		return nil, errTooDeep
	}
	parser := syntax.NewParser(syntax.Variant(variant), syntax.KeepComments(true))
	return parser.Parse(strings.NewReader(command), "")
}

// Read takes a command apart. The secrets, which are in order, are hidden in all that it returns.
func Read(command string, secrets []shelltext.Span, dialect Dialect) Reading {
	var whole Reading
	if len(secrets) == 0 {
		whole = Unread(command, "")
	}
	if len(command) > maxCommandBytes || !readable(command, dialect) {
		return whole
	}
	file, err := parse(command, syntax.LangBash)
	if err != nil || hasGluedComment(command, file) {
		return whole
	}
	r := reader{source: command, secrets: secrets, dialect: dialect, aliases: map[string][]string{}}
	var parts Reading
	for _, statement := range steps(file.Stmts) {
		first := len(r.operations)
		r.statement(statement)
		parts.addVerbatim(r.writtenStep(statement), r.spellingsSince(first))
	}
	operations := distinct(r.operations)
	switch {
	case r.bytes > maxOperationBytes, len(operations) > protocol.MaxOperations:
		return whole
	case !r.unsure && len(operations) > 0:
		return Reading{Operations: operations, Aliases: r.aliases}
	case len(secrets) > 0, len(parts.Verbatim) > protocol.MaxOperations, betweenSteps.MatchString(command):
		return whole
	}
	return parts
}

// betweenSteps matches what may stand outside the steps of a line: a comment, or the body of a here-document.
var betweenSteps = regexp.MustCompile(`#|<<`)

// Unread is the Reading of a command that is not taken apart, with its standard input. Neither may hold a secret.
func Unread(command, stdin string) Reading {
	if len(command)+len(stdin) > maxCommandBytes || strings.ContainsRune(stdin, 0) {
		return Reading{}
	}
	command = strings.Trim(command, " \t\n")
	if stdin != "" {
		command += " <<< " + quote(stdin)
	}
	return Reading{Verbatim: []string{command}}
}

// Typed is the Reading of keys for a terminal, which hold no secret. A rule can spell out only one whole line.
func Typed(keys string) Reading {
	line := strings.TrimRight(keys, "\r\n")
	entered := len(keys) == len(line)+1
	if !entered || strings.TrimSpace(line) == "" || strings.ContainsFunc(line, unicode.IsControl) {
		return Reading{}
	}
	return Unread(line, "")
}

func (r *Reading) addVerbatim(part string, spellings []string) {
	if slices.Contains(r.Verbatim, part) {
		return
	}
	r.Verbatim = append(r.Verbatim, part)
	if r.Aliases == nil {
		r.Aliases = map[string][]string{}
	}
	addAliases(r.Aliases, part, spellings)
}

func addAliases(aliases map[string][]string, operation string, spellings []string) {
	for _, spelling := range spellings {
		if spelling != operation && !slices.Contains(aliases[operation], spelling) {
			aliases[operation] = append(aliases[operation], spelling)
		}
	}
}

var (
	// disputed matches text that the parser and a shell may split in different ways: a control character, a line
	// that is continued inside a word or a comment, and a sign that a locale such as GBK joins to the byte before it.
	disputed = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]|[^ \t]\\\n|#.*\\\n|[^\x00-\x7f][\\|\x60]`)
	// numberRange is a pattern in zsh, and two redirections for the parser.
	numberRange = regexp.MustCompile(`<\d*-\d*>`)
)

func readable(command string, dialect Dialect) bool {
	switch {
	case !utf8.ValidString(command), disputed.MatchString(command):
		return false
	case dialect == Unknown:
		return Portable(command)
	case dialect == Unasked && foreignSign.MatchString(strings.TrimSpace(command)):
		return false
	case dialect.mayBeZsh():
		return !numberRange.MatchString(command)
	}
	return true
}

// hasGluedComment reports whether the parser has found a comment that follows no space. A shell may run that text.
func hasGluedComment(command string, file *syntax.File) bool {
	glued := false
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			at := int(comment.Hash.Offset())
			glued = glued || (at > 0 && !strings.Contains(" \t\n", command[at-1:at]))
		}
		return true
	})
	return glued
}

// steps splits statements at && and ||. A pipeline stays whole, since one command feeds the next.
func steps(statements []*syntax.Stmt) []*syntax.Stmt {
	var all []*syntax.Stmt
	for _, statement := range statements {
		pair, isPair := statement.Cmd.(*syntax.BinaryCmd)
		isList := isPair && (pair.Op == syntax.AndStmt || pair.Op == syntax.OrStmt)
		if isList && !statement.Background && !statement.Negated && len(statement.Redirs) == 0 {
			all = append(all, steps([]*syntax.Stmt{pair.X, pair.Y})...)
		} else {
			all = append(all, statement)
		}
	}
	return all
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
