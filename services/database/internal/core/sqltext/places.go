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
	hashFunctions = set("MD5 SHA SHA1 SHA2 SHA256 SHA512 DIGEST")
	// What these return is no password.
	measuringFunctions = set(`LENGTH CHAR_LENGTH CHARACTER_LENGTH OCTET_LENGTH BIT_LENGTH COUNT SUM AVG TYPEOF PG_TYPEOF
		JSON_TYPE JSON_TYPEOF JSONB_TYPEOF CHARSET COLLATION`)
	beforeTableName = set("INTO TABLE EXISTS REFERENCES")
)

// isPassword reports whether an upper-case name plainly stands for a secret: password_hash, but not password_hint.
func isPassword(label string) bool {
	label = strings.TrimRight(strings.TrimSpace(label), "0123456789")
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
	secret := filterFor(s.label(i))
	next := i + 1
	if s.key(i-1) == "(" && s.key(next) == ")" && !measuringFunctions[s.key(i-2)] { // lower(password)
		next++
	}
	next = s.skipCasts(next)
	if s.key(next) == "COLLATE" {
		next += 2
	}
	value := s.comparisonEnd(next)
	switch {
	case value > next && strings.HasSuffix(s.key(value-1), "LIKE"):
		s.hideValue(s.operand(value), secret.unlessPattern, 0)
	case value > next:
		s.hideValue(s.operand(value), secret, 0)
	case !s.runs && strings.HasPrefix(s.Text[s.tokens[i].end:], "'s "): // prose, as in: the password's age
	case s.isConstant(i+1) && (s.clause.defines || !beforeColumn[s.key(i-1)]):
		s.hideValue(s.operand(i+1), secret, 0)
	case s.clause.defines && s.key(i+1) == "TO" && s.isConstant(i+2):
		s.hideValue(s.operand(i+2), secret, 0)
	default:
		s.hideDefault(i+1, secret)
	}
	start := s.nameStart(i)
	switch {
	case quotedString, s.key(i+1) == "(":
	case s.key(start-1) == "AS" && s.showsRows: // a constant here is a label for the reader, unless it is hashed
		if term := s.termBefore(start - 1); s.hashes(term) {
			s.hideValue(term, secret, 0)
		}
	case s.key(start-1) == "AS", s.key(start-1) == "=":
		s.hideValue(s.termBefore(start-1), secret, 0)
	case s.pair(start-2, "<>"):
		s.hideValue(s.termBefore(start-2), secret, 0)
	}
}

// nameStart is the first token of the name that ends at i, which may have a table or a schema before it.
func (s *scan) nameStart(i int) int {
	start := i
	for s.key(start-1) == "." && i-start < maxDepth {
		start -= 2
	}
	return start
}

func (s *scan) hashes(term stretch) bool {
	for i := term.start; i < term.end; i++ {
		if hashFunctions[s.key(i)] {
			return true
		}
	}
	return false
}

// After these, password 'p' is a column with an alias.
var beforeColumn = set("SELECT DISTINCT , .")

var declarationWords = set("TEXT VARCHAR CHAR CHARACTER VARYING NVARCHAR VARBINARY BYTEA CONSTANT NOT NULL SET (")

// hideDefault finds the first value in the declaration of a column or a variable, whose type starts at i.
func (s *scan) hideDefault(i int, secret filter) {
	for declarationWords[s.key(i)] {
		i = s.after(i)
	}
	switch {
	case s.pair(i, ":="):
		s.hideValue(s.operand(i+2), secret, 0)
	case s.key(i) == "DEFAULT", s.key(i) == "=" && s.depth > 0:
		s.hideValue(s.operand(i+1), secret, 0)
	}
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
	function := s.label(i)
	args := s.items(i + 1)
	positions := secretArguments[function]
	switch {
	case s.engine == MySQL && function == "ENCRYPT":
		positions = []int{0}
	case s.engine == MySQL && (function == "ENCODE" || function == "DECODE") && len(args) == 2:
		positions = []int{1}
	case positions == nil && strings.HasSuffix(function, "PASSWORD") && len(args) > 1: // set_password('bo', 'x')
		if !beforeTableName[s.key(s.nameStart(i)-1)] {
			positions = []int{len(args) - 1}
		}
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
			s.hideValue(s.operand(args[n].start), unlessFiller, 0)
		}
	}
}

// takesPairs matches the functions in whose arguments a value follows its name.
var takesPairs = regexp.MustCompile(`^(SET_CONFIG|HSTORE|JSONB?_(BUILD_OBJECT|OBJECT|SET|INSERT|REPLACE))$`)
