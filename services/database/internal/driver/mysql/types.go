package mysql

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// family is a group of types whose values are read, written and converted alike.
type family int

const (
	others family = iota
	integers
	decimals
	floats
	bits
	years
	// dates has DATE, DATETIME and TIME.
	dates
	timestamps
	texts
	binaries
	enums
	sets
	// documents is MySQL's JSON. MariaDB's is a text.
	documents
	geometries
	// addresses has MariaDB's UUID, INET4 and INET6.
	addresses
)

var families = func() map[string]family {
	byName := map[string]family{}
	for f, names := range map[family]string{
		integers: "tinyint smallint mediumint int bigint", decimals: "decimal", floats: "float double", bits: "bit",
		years: "year", dates: "date datetime time", timestamps: "timestamp", enums: "enum", sets: "set",
		texts:     "char varchar tinytext text mediumtext longtext",
		binaries:  "binary varbinary tinyblob blob mediumblob longblob",
		documents: "json", addresses: "uuid inet4 inet6",
		geometries: "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection " +
			"geomcollection",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = f
		}
	}
	return byName
}()

// columnType is the Detail of a TableField.
type columnType struct {
	family family
	// name is the type without its arguments.
	name string
	// size and scale are the numbers in its brackets, as in decimal(12,2). Each is -1 if it is not there.
	size, scale int
	unsigned    bool
	nullable    bool
	// indexed is set if any index has the column.
	indexed bool
	// charset and collation are empty for all but texts, enums and sets.
	charset, collation string
	labels             []string
}

func typeOf(c *driver.TableField) *columnType { return c.Detail.(*columnType) }

var (
	typeSyntax  = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:,(\d+))?\))?`)
	labelSyntax = regexp.MustCompile(`(?s)'((?:[^'\\]|''|\\.)*)'`)
	unescape    = strings.NewReplacer("''", "'", `\\`, `\`, `\'`, "'", `\0`, "\x00", `\n`, "\n", `\r`, "\r").Replace
)

// parseType reads a COLUMN_TYPE of the catalog, such as "int(11) unsigned" or "enum('a','b')".
func parseType(text, charset, collation string, nullable bool) *columnType {
	t := &columnType{size: -1, scale: -1, nullable: nullable}
	parts := typeSyntax.FindStringSubmatch(text)
	if parts == nil {
		return t
	}
	t.name = strings.ToLower(parts[1])
	t.family = families[t.name]
	if parts[2] != "" {
		t.size, _ = strconv.Atoi(parts[2]) // these are digits
	}
	if parts[3] != "" {
		t.scale, _ = strconv.Atoi(parts[3])
	}
	switch t.family {
	case enums, sets:
		for _, label := range labelSyntax.FindAllStringSubmatch(text, -1) {
			t.labels = append(t.labels, unescape(label[1]))
		}
		fallthrough
	case texts:
		t.charset, t.collation = charset, collation
	default:
		t.unsigned = strings.Contains(text, "unsigned")
	}
	return t
}

// inCharset gives an expression the column's character set and collation.
func (t *columnType) inCharset(sql string) string {
	if t.charset == "" || t.charset == "binary" {
		return bytesOf(sql)
	}
	return "CONVERT(" + sql + " USING " + t.charset + ") COLLATE " + t.collation
}

// ignoresAccents matches the usual collations that do.
var ignoresAccents = regexp.MustCompile(`^utf.*_(general|unicode|520|ai)_ci$`)

// fold comes close to the column's collation. An undo orders its rows by it, and the server has the last word.
func (t *columnType) fold(text string) string {
	if !strings.Contains(t.collation, "nopad") && !strings.Contains(t.collation, "0900") {
		text = strings.TrimRight(text, " ")
	}
	if ignoresAccents.MatchString(t.collation) {
		text = strings.Map(func(r rune) rune {
			if r >= '\u0300' && r <= '\u036f' { // the combining accents
				return -1
			}
			return r
		}, norm.NFD.String(text))
	}
	if strings.HasSuffix(t.collation, "_ci") {
		return strings.ToUpper(text)
	}
	return text
}

var integerBits = map[string]uint{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// bounds returns the lowest and the highest value of an integer or a BIT.
func (t *columnType) bounds() (low, high *big.Int) {
	one := big.NewInt(1)
	width := integerBits[t.name]
	if t.family == bits {
		width = uint(max(t.size, 1))
	}
	if t.unsigned || t.family == bits {
		return new(big.Int), new(big.Int).Sub(new(big.Int).Lsh(one, width), one)
	}
	half := new(big.Int).Lsh(one, width-1)
	return new(big.Int).Neg(half), new(big.Int).Sub(half, one)
}

// holdsTime reports the types that a stamp of the clock has.
func (t *columnType) holdsTime() bool { return t.family == dates || t.family == timestamps }
