package mysql

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// CAST converts otherwise than storing does: it cuts '1.5' to 1, keeps the spaces after a CHAR, and knows no ENUM.
// So this file spells out what storing does. In its templates, @ stands for the value.

const (
	// isNumber is true for a number, and also for bytes and times.
	isNumber = "CHARSET(@) = 'binary'"
	// wholeNumber rounds a DOUBLE to even, and a DECIMAL or a text away from zero.
	wholeNumber = "IF(" + isNumber + ", CAST(ROUND(@) AS DECIMAL(65)), CAST(@ AS DECIMAL(65)))"
	// misfitMark starts the text of the warning that misfit raises. The column's number follows it.
	misfitMark = "xagent_misfit_"
)

var (
	loneParam   = regexp.MustCompile(`^\(*\$(\d+)\)*$`)
	loneLiteral = regexp.MustCompile(`^\(+([^()]*)\)+$`)
	// plainText is a literal whose length shows, and that no column trims.
	plainText = regexp.MustCompile(`^(?:'[^'\\]*[^'\\ ]'|_utf8mb4 X'(?:[0-9a-f]{2})*(?:[013-9a-f].|2[^0])')$`)
)

// Stored also raises a warning for a value that strict mode would refuse, and gives what a lax mode would store.
func (s *transactionSession) Stored(c *driver.TableField, value sqltext.Fragment) (sqltext.Fragment, bool) {
	t := typeOf(c)
	value = s.spelledOut(value)
	text := value.String()
	if inner := loneLiteral.FindStringSubmatch(text); inner != nil {
		text = inner[1]
	}
	if strings.EqualFold(text, "NULL") {
		if t.family == timestamps && !t.nullable { // it may stand for the present time
			return sqltext.Fragment{}, false
		}
		if t.nullable || s.strict() || c.Serial {
			return value, true
		}
	}
	if template := t.asItIs(text); template != "" {
		return fill(template, value), true
	}
	template := t.conversion(s.misfit(c))
	if template == "" || (t.family == texts || t.family == binaries) && mayBeQuotient(value) {
		return sqltext.Fragment{}, false
	}
	if zero := t.zero(); !s.strict() && zero != "" {
		forNull := "NULL"
		if !t.nullable && !c.Serial {
			forNull = zero
		}
		template = fmt.Sprintf("IF(@ IS NULL, %s, COALESCE(%s, %s))", forNull, template, zero)
	}
	return fill(template, value), true
}

// mayBeQuotient reports a division, of whose result a text column gets more digits than any query shows.
func mayBeQuotient(value sqltext.Fragment) bool {
	return strings.Count(value.String(), "/") > strings.Count(strings.Join(value.Uses().Strings, ""), "/")
}

// spelledOut writes a value that is only a parameter as a literal. MySQL gives a parameter the type of its
// surroundings, which a template changes.
func (s *transactionSession) spelledOut(value sqltext.Fragment) sqltext.Fragment {
	match := loneParam.FindStringSubmatch(value.String())
	if match == nil {
		return value
	}
	n, err := strconv.Atoi(match[1])
	if err != nil || n > len(s.params) {
		return value
	}
	switch param := s.params[n-1].(type) {
	case nil:
		return sqltext.SQL("NULL")
	case string:
		if len(param) > maxInlineBytes {
			return value
		}
		return sqltext.SQL(textLiteral(param))
	default:
		return sqltext.SQL(fmt.Sprint(param))
	}
}

// misfit returns a function that wraps what a lax mode stores for a value that does not fit the column.
func (s *transactionSession) misfit(c *driver.TableField) func(instead string) string {
	if !slices.Contains(s.converted, c) {
		s.converted = append(s.converted, c)
	}
	number := slices.Index(s.converted, c)
	return func(instead string) string {
		// The value is in the text only so that the server does not convert it ahead of time.
		return fmt.Sprintf("IF(CAST(CONCAT('%s%d_', @ IS NULL) AS SIGNED), NULL, %s)", misfitMark, number, instead)
	}
}

// asItIs returns a short template for the usual literals, which keeps the preview of a long INSERT small.
func (t *columnType) asItIs(literal string) string {
	switch t.family {
	case integers:
		n, whole := new(big.Int).SetString(literal, 10)
		if low, high := t.bounds(); whole && n.Cmp(low) >= 0 && n.Cmp(high) <= 0 {
			return "@"
		}
	case texts:
		length := len(literal) - len("''")
		if strings.HasPrefix(literal, "_") {
			length = (len(literal) - len(textLiteral(""))) / 2
		}
		if t.charset == "utf8mb4" && (t.size < 0 || length <= t.size) && plainText.MatchString(literal) {
			return t.inCharset("@")
		}
	}
	return ""
}

// conversion returns the template, or "" if what the column would hold cannot be told.
func (t *columnType) conversion(misfit func(string) string) string {
	switch t.family {
	case integers:
		return t.bounded(wholeNumber, misfit)
	case bits: // HEX reads both numbers and bytes
		return t.bounded("CAST(CONV(CONCAT('0', HEX(@)), 16, 10) AS UNSIGNED)", misfit)
	case decimals:
		return fmt.Sprintf("CAST(@ AS DECIMAL(%d, %d))", t.size, max(t.scale, 0))
	case floats:
		return t.floatConversion()
	case years:
		return yearConversion(misfit)
	case dates, timestamps:
		return t.timeConversion()
	case texts:
		return t.textConversion(misfit)
	case binaries:
		return t.bytesConversion(misfit)
	case enums, sets:
		return t.labelConversion(misfit)
	case documents, addresses:
		return "CAST(@ AS " + t.name + ")"
	case geometries:
		return "@"
	}
	return ""
}

func (t *columnType) bounded(number string, misfit func(string) string) string {
	low, high := t.bounds()
	sign := "SIGNED"
	if low.Sign() == 0 {
		sign = "UNSIGNED"
	}
	nearest := misfit(fmt.Sprintf("IF(@ < 0, %d, %d)", low, high))
	return fmt.Sprintf("CAST(IF(%[1]s NOT BETWEEN %[2]d AND %[3]d, %[4]s, %[1]s) AS %[5]s)",
		number, low, high, nearest, sign)
}

func (t *columnType) floatConversion() string {
	number := "CAST(@ AS DOUBLE)"
	if t.scale >= 0 { // the server's own steps, which decide the last bit
		number = fmt.Sprintf("FLOOR(%[1]s) + ROUND((%[1]s - FLOOR(%[1]s)) * 1e%[2]d) / 1e%[2]d", number, t.scale)
	}
	return "CAST(" + number + " AS " + t.name + ")"
}

// yearConversion reads two digits as a year from 1970 to 2069. The number 0 and the text '0000' are no year.
func yearConversion(misfit func(string) string) string {
	return fmt.Sprintf("CAST(CASE WHEN %[1]s = 0 AND (%[2]s OR CHAR_LENGTH(@) = 4) THEN 0 "+
		"WHEN %[1]s BETWEEN 0 AND 69 THEN %[1]s + 2000 WHEN %[1]s BETWEEN 70 AND 99 THEN %[1]s + 1900 "+
		"WHEN %[1]s NOT BETWEEN 1901 AND 2155 THEN %[3]s ELSE %[1]s END AS UNSIGNED)",
		wholeNumber, isNumber, misfit("0"))
}

func (t *columnType) timeConversion() string {
	switch t.name {
	case "date": // MySQL first rounds to a second
		return "CAST(CAST(@ AS DATETIME) AS DATE)"
	case "time":
		return fmt.Sprintf("CAST(@ AS TIME(%d))", max(t.size, 0))
	}
	return fmt.Sprintf("CAST(@ AS DATETIME(%d))", max(t.size, 0))
}

// textConversion drops, as the server does in any mode, the spaces that do not fit.
func (t *columnType) textConversion(misfit func(string) string) string {
	text := t.inCharset("@")
	cut := text
	var faults []string
	if t.size >= 0 {
		cut = fmt.Sprintf("LEFT(%s, %d)", text, t.size)
		faults = append(faults, fmt.Sprintf("CHAR_LENGTH(RTRIM(%s)) > %d", text, t.size))
	}
	if t.name == "char" {
		cut = "RTRIM(" + cut + ")"
	}
	if t.charset != "utf8mb4" { // CONVERT writes a question mark for a character that the column does not have
		faults = append(faults, questionMarks(text)+" > "+questionMarks("@"))
	}
	if faults == nil {
		return text
	}
	return fmt.Sprintf("IF(%s, %s, %s)", strings.Join(faults, " OR "), misfit(cut), cut)
}

func questionMarks(text string) string {
	return fmt.Sprintf("CHAR_LENGTH(%[1]s) - CHAR_LENGTH(REPLACE(%[1]s, CHAR(63 USING ascii), ''))", text)
}

func (t *columnType) bytesConversion(misfit func(string) string) string {
	const raw = "CAST(@ AS BINARY)"
	if t.size < 0 {
		return raw
	}
	cut := fmt.Sprintf("LEFT(%s, %d)", raw, t.size)
	if t.name == "binary" {
		cut = fmt.Sprintf("RPAD(%s, %d, X'00')", raw, t.size)
	}
	return fmt.Sprintf("IF(LENGTH(%s) > %d, %s, %s)", raw, t.size, misfit(cut), cut)
}

// labelConversion finds labels by the column's collation, or else by their numbers.
func (t *columnType) labelConversion(misfit func(string) string) string {
	var labels, members []string
	text := "RTRIM(" + t.inCharset("@") + ")"
	for i, label := range t.labels {
		if strings.Contains(label, "?") { // the catalog writes this for an emoji too
			return ""
		}
		labels = append(labels, t.inCharset(textLiteral(label)))
		members = append(members, fmt.Sprintf("(FIND_IN_SET(%s, %s) > 0) << %d", labels[i], text, i))
	}
	list := strings.Join(labels, ", ")
	digits := "CAST(@ AS CHAR) REGEXP '^[0-9]+$'"
	found, choose := "FIELD("+text+", "+list+")", "ELT"
	if t.family == sets {
		found, choose = "("+strings.Join(members, " | ")+")", "MAKE_SET"
		digits += " OR CHAR_LENGTH(@) = 0"
	}
	number := fmt.Sprintf("IF(%s AND %s, CONCAT(@), COALESCE(NULLIF(%s, 0), IF(%[2]s, CONCAT('0', @), NULL)))",
		isNumber, "("+digits+")", found)
	empty := t.inCharset("''")
	return fmt.Sprintf("IF(@ IS NULL, NULL, COALESCE(%s(CAST(%s AS UNSIGNED), %s), %s))",
		choose, number, list, misfit(empty))
}

// zero is what a lax mode stores in the place of a value that the column cannot hold.
func (t *columnType) zero() string {
	switch t.family {
	case integers, bits, years:
		return "0"
	case decimals:
		return fmt.Sprintf("CAST(0 AS DECIMAL(%d, %d))", t.size, max(t.scale, 0))
	case floats:
		return "0e0"
	case dates, timestamps:
		return strings.ReplaceAll(t.timeConversion(), "@", "0")
	case texts, enums, sets:
		return t.inCharset("''")
	case binaries:
		if t.name == "binary" {
			return fmt.Sprintf("REPEAT(X'00', %d)", t.size)
		}
		return "X''"
	}
	return ""
}
