package sqlite

import (
	"fmt"
	"math"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// affinity is the storage class that a column prefers. See https://sqlite.org/datatype3.html.
type affinity int32

const (
	noAffinity affinity = iota
	textAffinity
	numericAffinity // INTEGER stores values in the same way
	realAffinity
)

func affinityOf(declared string, strict bool) affinity {
	declared = strings.ToUpper(declared)
	has := func(part string) bool { return strings.Contains(declared, part) }
	switch {
	case has("INT"):
		return numericAffinity
	case has("CHAR"), has("CLOB"), has("TEXT"):
		return textAffinity
	case has("BLOB"), declared == "", strict && declared == "ANY":
		return noAffinity
	case has("REAL"), has("FLOA"), has("DOUB"): //nolint:misspell // SQLite goes by these four letters
		return realAffinity
	}
	return numericAffinity
}

// detail is the Detail of a TableField.
type detail struct {
	affinity affinity
	// demands is the only storage class that a rowid or a column of a STRICT table takes, or 0.
	demands   int32
	collation string
}

var (
	strictClasses = map[string]int32{
		"INT": lib.SQLITE_INTEGER, "INTEGER": lib.SQLITE_INTEGER, "REAL": lib.SQLITE_FLOAT,
		"TEXT": lib.SQLITE_TEXT, "BLOB": lib.SQLITE_BLOB,
	}
	classNames = map[int32]string{
		lib.SQLITE_INTEGER: "INTEGER", lib.SQLITE_FLOAT: "REAL", lib.SQLITE_TEXT: "TEXT", lib.SQLITE_BLOB: "BLOB",
	}
)

func detailOf(c *driver.TableField) detail {
	d, _ := c.Detail.(detail)
	return d
}

// Stored cannot be a CAST, which also converts what a column would keep as it is: 'abc' to 0, or 1.5 to 1.
func (s *session) Stored(c *driver.TableField, value sqltext.Fragment) (sqltext.Fragment, bool) {
	d := detailOf(c)
	return sqltext.Format(storedFunction+"(%s, %s, %s)", value, d.affinity, d.demands), true
}

// stored is the SQL function storedFunction. Its arguments are a value, and the affinity and demands of a detail.
func stored(tls *libc.TLS, call uintptr, _ int32, args uintptr) {
	arg := func(n int) uintptr { return pointerAt(args + uintptr(n*wordBytes)) }
	value := lib.Xsqlite3_value_dup(tls, arg(0)) // converting the argument itself would change it for later readers
	if value == 0 {
		lib.Xsqlite3_result_error_nomem(tls, call)
		return
	}
	defer lib.Xsqlite3_value_free(tls, value)
	class := convert(tls, call, value, affinity(lib.Xsqlite3_value_int(tls, arg(1))))
	demands := lib.Xsqlite3_value_int(tls, arg(2))
	if demands == 0 || class == demands || class == lib.SQLITE_NULL {
		return
	}
	text := fmt.Sprintf("cannot store %s value in %s column", classNames[class], classNames[demands])
	message, err := libc.CString(text)
	if err != nil {
		lib.Xsqlite3_result_error_nomem(tls, call)
		return
	}
	defer libc.Xfree(tls, message)
	lib.Xsqlite3_result_error(tls, call, message, -1)
}

func isInteger(f float64) bool { return f == math.Trunc(f) && math.Abs(f) < 1<<63 }

// convert makes the value, as a column of the affinity would hold it, the result of a call. It returns its class.
func convert(tls *libc.TLS, call, value uintptr, to affinity) int32 {
	class := lib.Xsqlite3_value_type(tls, value)
	if to == numericAffinity || to == realAffinity {
		class = lib.Xsqlite3_value_numeric_type(tls, value)
	}
	if to == noAffinity || class != lib.SQLITE_INTEGER && class != lib.SQLITE_FLOAT {
		lib.Xsqlite3_result_value(tls, call, value)
		return class
	}
	number := lib.Xsqlite3_value_double(tls, value)
	switch {
	case to == textAffinity:
		lib.Xsqlite3_result_text(tls, call, lib.Xsqlite3_value_text(tls, value), -1, transient)
		return lib.SQLITE_TEXT
	case to == realAffinity:
		if number == 0 {
			number = 0 // a whole number is stored as an integer, which has no negative zero
		}
		lib.Xsqlite3_result_double(tls, call, number)
		return lib.SQLITE_FLOAT
	case class == lib.SQLITE_INTEGER, isInteger(number):
		lib.Xsqlite3_result_int64(tls, call, lib.Xsqlite3_value_int64(tls, value))
		return lib.SQLITE_INTEGER
	}
	lib.Xsqlite3_result_double(tls, call, number)
	return lib.SQLITE_FLOAT
}
