package sqltext

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A filter says whether a value in a password's place is one.
type filter func(value string) bool

// filler matches a separator or a mask, such as the ':' between a name and a password, or '***'.
var filler = regexp.MustCompile(`^\s*([[:punct:]]?|\*+|-+|:+)\s*$`)

func unlessFiller(value string) bool { return !filler.MatchString(value) }

var (
	statusWords = set(`Y N T F P YES NO TRUE FALSE ON OFF OK PASS PASSED FAIL FAILED PENDING NONE NULL N/A UNKNOWN
		是 否 合格 不合格 及格 不及格 通过 未通过`)
	smallNumber = regexp.MustCompile(`^\d{1,2}$`)
)

func unlessStatus(value string) bool {
	return unlessFiller(value) && !smallNumber.MatchString(value) && !statusWords[upper(value)]
}

// filterFor spares yes, no and their like where the name could be that of a status, such as reset_password or pass.
func filterFor(label string) filter {
	if label == "PASSWORD" || label == "PASSWD" {
		return unlessFiller
	}
	return unlessStatus
}

// unlessPattern narrows a filter for the right side of LIKE.
func (secret filter) unlessPattern(value string) bool {
	return !strings.Contains(value, "%") && secret(value)
}

var (
	// All arguments of these make up the value. Of other functions only the first does: sha2('x', 256).
	joiningFunctions = set("CONCAT CONCAT_WS COALESCE IFNULL NVL ARRAY ANY ALL")
	// No argument of these is a secret.
	sourceFunctions = set("GEN_SALT CURRENT_SETTING NEXTVAL GEN_RANDOM_BYTES RANDOM_BYTES RANDOMBLOB")
	secretNumber    = regexp.MustCompile(`^(\d{4,}|0X[0-9A-F]+)$`)
)

// hideValue hides the constants that make up a value, and leaves its names, conditions and subqueries.
func (s *scan) hideValue(value stretch, secret filter, depth int) {
	if depth > maxDepth {
		return
	}
	if variable := s.variableAt(value); variable != "" {
		s.holders[variable] = true
	}
	for i := value.start; i < value.end; {
		end := max(s.termEnd(i), i+1)
		open := i
		for open < end && s.key(i) != "CASE" && s.key(open) != "(" && s.key(open) != "[" {
			open++
		}
		switch {
		case s.key(i-1) == ":" && s.key(i-2) == ":":
		case s.isConstant(i):
			s.hideConstant(i, secret)
		case s.key(i) == "CASE":
			for at := i + 1; at < end; at = s.after(at) {
				if s.key(at) == "THEN" || s.key(at) == "ELSE" {
					s.hideValue(s.operand(at+1), secret, depth+1)
				}
			}
		case open < end:
			s.hideArguments(open, open == i, secret, depth+1)
		case secretNumber.MatchString(s.key(i)):
			s.hide(s.source.slice(s.tokens[i].start, s.tokens[i].end))
		case strings.HasPrefix(s.key(i), "‘") || strings.HasPrefix(s.key(i), "“"):
			s.hideMisquoted(i)
		case s.engine == SQLite && end == i+1 && s.Text[s.tokens[i].start] == '"' && !isPassword(s.label(i)):
			s.hideName(i) // SQLite takes it for a string unless a column has that name
		}
		i = end
	}
}

func (s *scan) hideArguments(open int, bare bool, secret filter, depth int) {
	function := s.label(open - 1)
	args := s.items(open)
	switch {
	case len(args) == 0, sourceFunctions[function]:
		return
	case s.key(open+1) == "SELECT":
		args = []stretch{{start: open + 2}}
	case function == "IF" || function == "IIF" || function == "REPLACE":
		args = args[1:]
	case !bare && !joiningFunctions[function]:
		args = args[:1]
	}
	for _, arg := range args {
		s.hideValue(s.operand(arg.start), secret, depth)
	}
}

func (s *scan) hideConstant(i int, secret filter) {
	value, end := s.constant(i)
	if s.unclosed && s.runs && s.is(end-1, literal) && s.touches(end) && !strings.Contains(",);", s.key(end)) {
		// In 'it's mine', a quote was not doubled. The password goes on to the quote that seems to open a string.
		s.unclosed = false
		value = s.source.slice(s.tokens[s.skipPrefix(i)].start+1, s.tokens[len(s.tokens)-1].start)
		s.suspect(errSecretQuoting)
	}
	if !secret(value.text) {
		return
	}
	s.hide(value)
	var list []string
	if strings.HasPrefix(value.text, "[") && json.Unmarshal([]byte(value.text), &list) == nil {
		s.values = append(s.values, list...)
	}
}

// hideMisquoted hides a password that starts at i without a proper quote: up to the next space,
// or to the typographic quote that closes it. Such a statement is refused.
func (s *scan) hideMisquoted(i int) {
	start := s.tokens[i].start
	last := i
	for s.touches(last+1) && s.key(last+1) != ";" {
		last++
	}
	end := s.tokens[last].end
	if curly := curlyQuoted.FindString(s.Text[start:min(len(s.Text), start+maxMisquotedBytes)]); curly != "" {
		end = start + len(curly)
	}
	s.hide(s.source.slice(start, end))
	s.distrust(errSecretQuoting)
}

const maxMisquotedBytes = 256

var curlyQuoted = regexp.MustCompile(`^[‘“][^’”]*[’”]`)
