package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

var (
	passwordEndings = strings.Fields(`PASSWORD PASSWD PASSPHRASE PASSCODE PWD SECRET APIKEY API_KEY SECRET_KEY
		SECRET_ACCESS_KEY PRIVATE_KEY ENCRYPTION_KEY API_TOKEN ACCESS_TOKEN AUTH_TOKEN REFRESH_TOKEN _PW
		USER_PASS USERPASS DB_PASS ADMIN_PASS LOGIN_PASS SMTP_PASS NEW_PASS AUTHENTICATION_STRING 密码 密碼 口令`)
	passwordForms = strings.Fields("HASH HASHED DIGEST MD SHA PLAIN PLAINTEXT CLEAR TEXT ENC ENCRYPTED NEW OLD")
	flagPrefixes  = set("HAS IS MUST NEED NEEDS REQUIRE REQUIRES FORCE USE")
	flagValues    = set("Y N T F YES NO TRUE FALSE ON OFF 0 1")
)

// isPassword reports whether an upper-case name plainly stands for a secret: password_hash, but not password_hint.
func isPassword(label string) bool {
	label = strings.TrimRight(label, "0123456789")
	for _, form := range passwordForms {
		if stem, ok := strings.CutSuffix(label, form); ok {
			label = strings.TrimSuffix(stem, "_")
			break
		}
	}
	first, _, _ := strings.Cut(label, "_")
	if flagPrefixes[first] {
		return false
	}
	return label == "PASS" || label == "PW" ||
		slices.ContainsFunc(passwordEndings, func(ending string) bool { return strings.HasSuffix(label, ending) })
}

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
	externalPlugin = regexp.MustCompile("PAM|LDAP|SOCKET|GSSAPI|KERBEROS|WINDOWS")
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
	switch {
	case key == "BY" && before == "IDENTIFIED" && s.key(i+1) != "RANDOM" && s.key(i+1) != "PASSWORD":
		s.hidePassword(i + 1)
	case key == "PASSWORD" && s.engine == PostgreSQL && s.clause.role > 0 && i > s.clause.role && !beforeRoleName[before]:
		s.hidePassword(i + 1)
	case s.clause.identified && (key == "BY" || key == "REPLACE"),
		s.clause.identified && (key == "AS" || key == "USING") && !s.clause.external,
		key == "PASSWORD" && before == "BY" && s.key(i-2) == "IDENTIFIED":
		if s.isConstant(i+1) || strings.HasPrefix(s.key(i+1), "0X") {
			s.hideValue(s.operand(i+1), certainly, 0)
		}
	case key == "=" && s.clause.assigns:
		s.clause.assigns = false
		s.hideValue(s.operand(i+1), certainly, 0)
	case s.engine == SQLite && sqliteKeys[key] && (s.key(0) == "PRAGMA" || s.key(0) == "ATTACH"):
		if s.key(i+1) == "=" {
			i++
		}
		s.hideValue(s.operand(i+1), certainly, 0)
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
		s.hideValue(s.operand(i), certainly, 0)
	case !s.runs, i >= len(s.tokens), s.key(i) == "NULL", s.key(i) == ";", s.key(i) == unknown:
	case s.is(i, name):
		s.hideName(i)
	default:
		last := i
		for s.touches(last+1) && s.key(last+1) != ";" {
			last++
		}
		s.hide(s.source.slice(s.tokens[i].start, s.tokens[last].end))
		s.suspect(errSecretQuoting)
	}
}

// hideName hides a password that was quoted like a name.
func (s *scan) hideName(i int) {
	value, _ := s.dialect.unquote(s.source, s.tokens[i])
	s.hide(value)
	s.distrust(errSecretQuoting)
}

// comparisons has the longer operators first.
var comparisons = [][]string{
	{"IS", "NOT", "DISTINCT", "FROM"}, {"IS", "DISTINCT", "FROM"}, {"<", "=", ">"}, {"NOT", "IN"}, {"NOT", "LIKE"},
	{"=", "="}, {"=", ">"}, {":", "="}, {"!", "="}, {"<", ">"}, {"="}, {"IN"}, {"LIKE"}, {"ILIKE"},
}

// comparisonEnd passes an assignment or a test for equality. If none starts at i, it returns i.
func (s *scan) comparisonEnd(i int) int {
	for _, operator := range comparisons {
		n := 0
		for n < len(operator) && s.key(i+n) == operator[n] {
			n++
		}
		if n == len(operator) {
			return i + n
		}
	}
	if s.engine == SQLite && s.key(i) == "IS" {
		if s.key(i+1) == "NOT" {
			return i + 2
		}
		return i + 1
	}
	return i
}

// byName finds what is assigned to, or compared with, a name that stands for a password.
func (s *scan) byName(i int) {
	if s.is(i, symbol) || !isPassword(s.label(i)) {
		return
	}
	quotedString := s.is(i, literal) && s.Text[s.tokens[i].start] != '"'
	if quotedString && s.key(i-1) != ">" && s.key(i+1) != "=" { // not doc->>'password'
		return
	}
	next := i + 1
	if s.key(i-1) == "(" && s.key(next) == ")" { // lower(password)
		next++
	}
	next = s.skipCasts(next)
	value := s.comparisonEnd(next)
	switch {
	case value > next && strings.HasSuffix(s.key(value-1), "LIKE"):
		s.hideValue(s.operand(value), unlessPattern, 0)
	case value > next:
		s.hideValue(s.operand(value), unlessFlag, 0)
	case s.clause.defines && s.isConstant(i+1):
		s.hideValue(s.operand(i+1), unlessFlag, 0)
	case s.clause.defines && s.key(i+1) == "TO" && s.isConstant(i+2):
		s.hideValue(s.operand(i+2), unlessFlag, 0)
	default:
		s.hideDefault(i + 1)
	}
	start := i
	for s.key(start-1) == "." && i-start < maxDepth {
		start -= 2
	}
	switch {
	case quotedString, s.key(i+1) == "(":
	case s.key(start-1) == "AS", s.key(start-1) == "=":
		s.hideValue(s.termBefore(start-1), unlessFlag, 0)
	case s.pair(start-2, "<>"):
		s.hideValue(s.termBefore(start-2), unlessFlag, 0)
	}
}

var declarationWords = set("TEXT VARCHAR CHAR CHARACTER VARYING NVARCHAR VARBINARY BYTEA CONSTANT NOT NULL SET (")

// hideDefault finds the first value in the declaration of a column or a variable, whose type starts at i.
func (s *scan) hideDefault(i int) {
	for declarationWords[s.key(i)] {
		i = s.after(i)
	}
	switch {
	case s.pair(i, ":="):
		s.hideValue(s.operand(i+2), unlessFlag, 0)
	case s.key(i) == "DEFAULT", s.key(i) == "=" && s.depth > 0:
		s.hideValue(s.operand(i+1), unlessFlag, 0)
	}
}

// byColumnList finds the values that go with a password in a list of columns, as in INSERT.
func (s *scan) byColumnList(i int) {
	if s.key(i) != "(" {
		return
	}
	var columns []int
	for n, item := range s.items(i) {
		if (item.end-item.start == 1 || s.key(item.end-2) == ".") && isPassword(s.label(item.end-1)) {
			columns = append(columns, n)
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
func (s *scan) hideRows(i int, columns []int, depth int) {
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
		for _, n := range columns {
			if n >= len(row) {
				break
			}
			s.hideValue(s.operand(row[n].start), unlessFlag, 0)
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

// secretArguments has the positions of the passwords and keys that functions take.
var secretArguments = map[string][]int{
	"CRYPT": {0}, "HMAC": {1}, "ENCRYPT": {1}, "DECRYPT": {1}, "ENCRYPT_IV": {1}, "DECRYPT_IV": {1},
	"PGP_SYM_ENCRYPT": {1}, "PGP_SYM_DECRYPT": {1}, "PGP_SYM_ENCRYPT_BYTEA": {1}, "PGP_SYM_DECRYPT_BYTEA": {1},
	"PGP_PUB_DECRYPT": {1, 2}, "PGP_PUB_DECRYPT_BYTEA": {1, 2},
	"AES_ENCRYPT": {1}, "AES_DECRYPT": {1}, "DES_ENCRYPT": {1}, "DES_DECRYPT": {1}, "KDF": {0},
	"PASSWORD": {0}, "OLD_PASSWORD": {0}, "ED25519_PASSWORD": {0}, "VALIDATE_PASSWORD_STRENGTH": {0},
}

// inCall finds secrets among the arguments of a function.
func (s *scan) inCall(i int) {
	if s.key(i+1) != "(" || s.is(i, symbol) {
		return
	}
	function, args := s.label(i), s.items(i+1)
	positions := secretArguments[function]
	switch {
	case s.engine == MySQL && function == "ENCRYPT":
		positions = []int{0}
	case s.engine == MySQL && (function == "ENCODE" || function == "DECODE") && len(args) == 2:
		positions = []int{1}
	case positions == nil && strings.HasSuffix(function, "PASSWORD") && len(args) > 1: // set_password('bo', 'x')
		positions = []int{len(args) - 1}
	case takesPairs.MatchString(function):
		for n := 1; n < len(args); n++ {
			key := args[n-1].start
			if s.is(key, literal) && isPassword(strings.Trim(s.label(key), "{}")) {
				positions = append(positions, n)
				n++
			}
		}
	}
	for _, n := range positions {
		if n < len(args) {
			s.hideValue(s.operand(args[n].start), certainly, 0)
		}
	}
}

// takesPairs matches the functions in whose arguments a value follows its name.
var takesPairs = regexp.MustCompile(`^(SET_CONFIG|HSTORE|JSONB?_(BUILD_OBJECT|OBJECT|SET|INSERT|REPLACE))$`)
