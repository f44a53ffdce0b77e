package mysql

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// ownBytes starts the exact form of a text that does not come back the same from UTF-8. No UTF-8 holds it.
	ownBytes = "\xff"
	// typedJSON starts that of a JSON value that holds more than its text says, such as a DECIMAL or a date.
	typedJSON = "\xfe"
	// secondTime ends the exact form of a TIMESTAMP in the hour that the session's time zone has twice,
	// if its local time would be taken for the other one.
	secondTime = "|again"
	// needsUTC marks the literal of such a TIMESTAMP, for Restore.
	needsUTC = "/* in UTC */"
	// maxInlineBytes is the longest value that is written in hex. A longer one might not fit the server's packets so.
	maxInlineBytes = 64 << 10
)

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// textLiteral reads the same in every sql_mode.
func textLiteral(text string) string { return "_utf8mb4 X'" + hex.EncodeToString([]byte(text)) + "'" }

// fill puts a value in the place of each @ of a template.
func fill(template string, value sqltext.Fragment) sqltext.Fragment {
	var parts []sqltext.Fragment
	for i, text := range strings.Split(template, "@") {
		if i > 0 {
			parts = append(parts, sqltext.SQL("("), value, sqltext.SQL(")"))
		}
		parts = append(parts, sqltext.SQL(text))
	}
	return sqltext.Concat(parts...)
}

func (*transactionSession) Quote(name string) string { return quoteName(name) }

func (s *transactionSession) Dialect() sqltext.Dialect { return s.dialect }

func (s *transactionSession) Habits() driver.Habits {
	habits := driver.Habits{
		CountsChanged:    true,
		AssignsInOrder:   !s.hasMode("SIMULTANEOUS_ASSIGNMENT"),
		QuietCascades:    true,
		CascadesAtOnce:   true,
		CascadesSpelling: true,
		SchemaCommits:    true,
		KeyStep:          s.keyStep,
	}
	if s.insertReturns {
		habits.Returning = driver.OnInsert
	}
	return habits
}

// Lock is empty for a table that the account may only read. A writing session takes shared locks all the same.
func (s *transactionSession) Lock(t *driver.Shape, ref string, _ bool) string {
	switch {
	case t.Unlockable:
		return ""
	case !s.locksByTable:
		return " FOR UPDATE"
	}
	return " FOR UPDATE OF " + ref
}

// Exact gives a TIMESTAMP as "local time|seconds since 1970", and a geometry as "text|bytes".
func (*transactionSession) Exact(c *driver.TableField, value sqltext.Fragment) sqltext.Fragment {
	t := typeOf(c)
	switch t.family {
	case integers, decimals, bits, years:
		return fill("CONCAT(@ + 0)", value) // without the zeros of ZEROFILL
	case floats:
		if t.scale >= 0 { // the bits beyond its digits depend on how the server has rounded
			return fill(fmt.Sprintf("CAST(ROUND(CAST(@ AS DOUBLE), %d) AS DOUBLE) + 0e0", t.scale), value)
		}
		return fill("CAST(@ AS DOUBLE)", value) // the server prints only six digits of a FLOAT
	case timestamps:
		return fill(`IF(CONCAT(@) LIKE '0000%', CONCAT(@), CONCAT(@, '|', CAST(UNIX_TIMESTAMP(@) AS DECIMAL(20, 6)), `+
			`IF(UNIX_TIMESTAMP(CONCAT(@)) = UNIX_TIMESTAMP(@), '', '`+secondTime+`')))`, value)
	case geometries:
		return fill("CONCAT("+bytesOf("ST_AsText(@)")+", '|', @)", value)
	case documents:
		const text, again = "CONVERT(@ USING utf8mb4)", "CAST(CONVERT(@ USING utf8mb4) AS JSON)"
		return fill(fmt.Sprintf("CONCAT(IF(%s = @ AND %s = %s, X'', X'fe'), %[3]s)",
			again, bytesOf(again), bytesOf(text)), value)
	case dates, addresses:
		return fill(bytesOf("CONVERT(@ USING utf8mb4)"), value)
	}
	if t.charset == "" || strings.HasPrefix(t.charset, "utf8") {
		return fill(bytesOf("@"), value)
	}
	const unicode = "CONVERT(@ USING utf8mb4)"
	return fill(fmt.Sprintf("IF(%[1]s = %[2]s, %[3]s, CONCAT(X'ff', %[2]s))",
		bytesOf("CONVERT("+unicode+" USING "+t.charset+")"), bytesOf("@"), bytesOf(unicode)), value)
}

// bytesOf is no CONVERT, whose result MariaDB cuts to the number of characters in a UNION.
func bytesOf(sql string) string { return "CAST(" + sql + " AS BINARY)" }

func (*transactionSession) Literal(c *driver.TableField, exact string) sqltext.Fragment {
	t := typeOf(c)
	switch t.family {
	case integers, decimals, bits, years, floats:
		return numberLiteral(exact, t.family == floats)
	case timestamps:
		return timestampLiteral(exact)
	case dates, addresses:
		return sqltext.SQL(textLiteral(exact))
	case geometries:
		_, raw, _ := strings.Cut(exact, "|")
		return bytesLiteral(raw)
	case documents:
		return fill("CAST(CONVERT(@ USING utf8mb4) AS JSON)", bytesLiteral(strings.TrimPrefix(exact, typedJSON)))
	}
	if t.charset == "" {
		return bytesLiteral(exact)
	}
	if raw, own := strings.CutPrefix(exact, ownBytes); own || strings.HasPrefix(t.charset, "utf8") {
		return fill(t.inCharset("@"), bytesLiteral(raw))
	}
	return fill(t.inCharset("CONVERT(@ USING utf8mb4)"), bytesLiteral(exact))
}

func bytesLiteral(raw string) sqltext.Fragment {
	if len(raw) > maxInlineBytes {
		return fill("CAST(@ AS BINARY)", sqltext.Arg([]byte(raw)))
	}
	return sqltext.SQL("_binary X'" + hex.EncodeToString([]byte(raw)) + "'")
}

func numberLiteral(digits string, float bool) sqltext.Fragment {
	switch {
	case strings.Trim(digits, "0123456789+-.e") != "":
		return sqltext.SQL(textLiteral(digits))
	case float && !strings.Contains(digits, "e"):
		return sqltext.SQL(digits + "e0")
	}
	return sqltext.SQL(digits)
}

func timestampLiteral(exact string) sqltext.Fragment {
	exact, again := strings.CutSuffix(exact, secondTime)
	local, seconds, found := strings.Cut(exact, "|")
	if !found { // the zero date
		return sqltext.SQL(textLiteral(local))
	}
	literal := fill("FROM_UNIXTIME(@)", numberLiteral(seconds, false))
	if again {
		return sqltext.Concat(literal, sqltext.SQL(needsUTC))
	}
	return literal
}

func (*transactionSession) Show(c *driver.TableField, exact string) string {
	t := typeOf(c)
	switch t.family {
	case timestamps, geometries:
		text, _, _ := strings.Cut(exact, "|")
		return text
	case documents:
		return strings.TrimPrefix(exact, typedJSON)
	case years:
		return strings.Repeat("0", max(4-len(exact), 0)) + exact
	case floats:
		f, err := strconv.ParseFloat(exact, 64)
		switch {
		case err != nil:
		case t.scale >= 0:
			return strconv.FormatFloat(f, 'f', t.scale, 64)
		case t.name == "float":
			return string(driver.AppendFloat(nil, f, 32))
		}
	case binaries, others:
		return "0x" + hex.EncodeToString([]byte(exact))
	}
	if raw, own := strings.CutPrefix(exact, ownBytes); own {
		return "0x" + hex.EncodeToString([]byte(raw))
	}
	return exact
}
