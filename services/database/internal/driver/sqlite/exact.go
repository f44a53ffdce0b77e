package sqlite

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Any column may hold a value of any storage class, so an exact value starts with a letter for its class.
// Digits follow for a number, and otherwise the value's own bytes. No function of SQLite's gives all of that:
// quote() ends a text at its first NUL, and arithmetic in SQL loses the last digits of a float.
const (
	integerClass = 'i'
	realClass    = 'r'
	blobClass    = 'b'
	textClass    = 't'
	// In a file that is encoded in UTF-16, a text keeps that encoding, since not all of it can be converted.
	littleEndianClass = 'l'
	bigEndianClass    = 'g'
)

var textClasses = map[string]byte{"UTF-8": textClass, "UTF-16le": littleEndianClass, "UTF-16be": bigEndianClass}

func (s *session) Exact(_ *driver.TableField, value sqltext.Fragment) sqltext.Fragment {
	return sqltext.Format(exactFunction+"(%s)", value)
}

// exact is the SQL function exactFunction. Its user data is the class of the file's texts.
func exact(tls *libc.TLS, call uintptr, _ int32, args uintptr) {
	value := pointerAt(args)
	var form []byte
	switch lib.Xsqlite3_value_type(tls, value) {
	case lib.SQLITE_NULL:
		return
	case lib.SQLITE_INTEGER:
		form = strconv.AppendInt([]byte{integerClass}, lib.Xsqlite3_value_int64(tls, value), 10)
	case lib.SQLITE_FLOAT:
		form = driver.AppendFloat([]byte{realClass}, lib.Xsqlite3_value_double(tls, value), 64)
	case lib.SQLITE_BLOB:
		resultForm(tls, call, blobClass, lib.Xsqlite3_value_blob(tls, value), lib.Xsqlite3_value_bytes(tls, value))
		return
	default:
		exactText(tls, call, value)
		return
	}
	result := tls.Alloc(len(form))
	defer tls.Free(len(form))
	copy(libc.GoBytes(result, len(form)), form)
	lib.Xsqlite3_result_blob(tls, call, result, int32(len(form)), transient)
}

func exactText(tls *libc.TLS, call, value uintptr) {
	class := byte(lib.Xsqlite3_user_data(tls, call))
	text, size := lib.Xsqlite3_value_text, lib.Xsqlite3_value_bytes
	switch class {
	case littleEndianClass:
		text, size = lib.Xsqlite3_value_text16le, lib.Xsqlite3_value_bytes16
	case bigEndianClass:
		text, size = lib.Xsqlite3_value_text16be, lib.Xsqlite3_value_bytes16
	}
	data := text(tls, value)
	if data == 0 {
		lib.Xsqlite3_result_error_nomem(tls, call)
		return
	}
	resultForm(tls, call, class, data, size(tls, value))
}

// resultForm makes a class and the bytes at data the result of a call.
func resultForm(tls *libc.TLS, call uintptr, class byte, data uintptr, size int32) {
	result := lib.Xsqlite3_malloc(tls, size+1)
	if result == 0 || data == 0 && size > 0 {
		lib.Xsqlite3_free(tls, result)
		lib.Xsqlite3_result_error_nomem(tls, call)
		return
	}
	form := libc.GoBytes(result, int(size)+1)
	form[0] = class
	copy(form[1:], libc.GoBytes(data, int(size)))
	lib.Xsqlite3_result_blob(tls, call, result, size+1, callback(lib.Xsqlite3_free))
}

func (s *session) Literal(_ *driver.TableField, exact string) sqltext.Fragment {
	switch class, body := exact[0], exact[1:]; class {
	case integerClass:
		return sqltext.SQL(body)
	case realClass:
		f, _ := strconv.ParseFloat(body, 64) // exact wrote it
		return sqltext.Arg(f)
	case blobClass:
		return sqltext.Arg(blob(body))
	case textClass:
		return sqltext.Arg(body)
	default: // the plus sign takes away the affinity of the cast
		return sqltext.SQL("+CAST(x'" + hex.EncodeToString([]byte(body)) + "' AS TEXT)")
	}
}

// fold gives one form to the exact values that the column takes for equal.
func (d detail) fold(exact string) string {
	switch class, body := exact[0], exact[1:]; {
	case class == realClass:
		if f, _ := strconv.ParseFloat(body, 64); isInteger(f) {
			return string(integerClass) + strconv.FormatInt(int64(f), 10)
		}
	case class == textClass && d.collation == "NOCASE":
		return sqltext.LowerASCII(exact)
	case class == textClass && d.collation == "RTRIM":
		return strings.TrimRight(exact, " ")
	}
	return exact
}

// Show writes a value as db_query does.
func (s *session) Show(_ *driver.TableField, exact string) string {
	class, body := exact[0], exact[1:]
	switch {
	case class == littleEndianClass:
		return fromUTF16([]byte(body), binary.LittleEndian)
	case class == bigEndianClass:
		return fromUTF16([]byte(body), binary.BigEndian)
	case class == blobClass, !utf8.ValidString(body):
		return `\x` + hex.EncodeToString([]byte(body))
	}
	return body
}

func fromUTF16(text []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(text[2*i:])
	}
	return string(utf16.Decode(units))
}
