package sqltext

import (
	"regexp"
	"strings"
)

// clause is what the scan knows of the statement that it is in.
type clause struct {
	// role is the index of the name in CREATE USER, ALTER ROLE and their like.
	role int
	// identified is set after IDENTIFIED and SET PASSWORD. external is set if the plugin
	// takes a name from another system, and not a password.
	identified, external bool
	// assigns is set between SET PASSWORD FOR and its equals sign.
	assigns bool
	// defines is set after CREATE, ALTER and their like, where options are written as name 'value'.
	defines bool
	// routine is set in DO, CREATE FUNCTION and CREATE PROCEDURE.
	routine bool
	// shell is set where a string may be a command of the server's shell.
	shell bool
}

var (
	roleWords      = set("USER ROLE GROUP")
	definingVerbs  = set("CREATE ALTER SET CHANGE START GRANT IMPORT COPY")
	beforeRoleName = set("ROLE USER GROUP ADMIN TO , SET RESET DATABASE = .")
	// A statement with the second fails, but its password is as real.
	identifiedWords = set("IDENTIFIED IDENTIFY")
	externalPlugin  = regexp.MustCompile("PAM|LDAP|SOCKET|GSSAPI|KERBEROS|WINDOWS")
)

func (s *scan) followClause(i int) {
	key, next := s.key(i), s.key(i+1)
	switch {
	case key == ";":
		s.clause = clause{}
	case (key == "CREATE" || key == "ALTER") && roleWords[next] && s.key(i+2) != "MAPPING":
		s.clause.role = i + 2
	case key == "DO" && (next == "LANGUAGE" || s.is(i+1, literal)),
		(key == "FUNCTION" || key == "PROCEDURE") && (s.key(i-1) == "CREATE" || s.key(i-1) == "REPLACE"):
		s.clause.routine = true
	case key == "PROGRAM", s.clause.defines && strings.HasSuffix(key, "_COMMAND"):
		s.clause.shell = s.engine == PostgreSQL && s.clause.defines
	case key == "IDENTIFIED" && (next == "BY" || next == "WITH" || next == "VIA"):
		s.clause.identified = true
	case key == "SET" && next == "PASSWORD":
		s.clause.identified = s.key(i-1) == "" || s.key(i-1) == ";" || s.key(i+2) == "FOR"
		s.clause.assigns = s.key(i+2) == "FOR"
	case s.clause.identified && (key == "WITH" || key == "VIA" || key == "OR"):
		s.clause.external = externalPlugin.MatchString(s.label(i + 1))
	}
	s.clause.defines = s.clause.defines || definingVerbs[key]
}

// inAccount finds the secrets of statements about accounts, servers and encrypted files.
func (s *scan) inAccount(i int) {
	key, before := s.key(i), s.key(i-1)
	afterRole := s.clause.role > 0 && i > s.clause.role
	switch {
	case key == "BY" && identifiedWords[before] && s.key(i+1) != "RANDOM" && s.key(i+1) != "PASSWORD":
		s.hidePassword(i + 1)
	case key == "PASSWORD" && s.engine == PostgreSQL && afterRole && !beforeRoleName[before]:
		s.hidePassword(i + 1)
	case s.clause.identified && (key == "BY" || key == "REPLACE"),
		s.clause.identified && (key == "AS" || key == "USING") && !s.clause.external,
		key == "PASSWORD" && before == "BY" && s.key(i-2) == "IDENTIFIED":
		if s.isConstant(i+1) || strings.HasPrefix(s.key(i+1), "0X") {
			s.hideValue(s.operand(i+1), unlessFiller, 0)
		}
	case key == "=" && s.clause.assigns:
		s.clause.assigns = false
		s.hideValue(s.operand(i+1), unlessFiller, 0)
	case s.engine == SQLite && sqliteKeys[key] && (s.key(0) == "PRAGMA" || s.key(0) == "ATTACH"):
		if s.key(i+1) == "=" {
			i++
		}
		s.hideValue(s.operand(i+1), unlessFiller, 0)
	}
}

var sqliteKeys = set("KEY REKEY HEXKEY HEXREKEY TEXTKEY TEXTREKEY")

// hidePassword hides what stands where the grammar takes only a password, even if its quotes are wrong.
func (s *scan) hidePassword(i int) {
	if s.key(i) == "=" {
		i++
	}
	switch {
	case s.isConstant(i), s.is(i, word) && s.key(i+1) == "(":
		s.hideValue(s.operand(i), unlessFiller, 0)
	case !s.runs, i >= len(s.tokens), s.key(i) == "NULL", s.key(i) == ";", s.key(i) == unknown:
	case s.is(i, name):
		s.hideName(i)
	default:
		s.hideMisquoted(i)
	}
}

// hideName hides a password that was quoted like a name.
func (s *scan) hideName(i int) {
	value, _ := s.dialect.unquote(s.source, s.tokens[i])
	s.hide(value)
	s.distrust(errSecretQuoting)
}
