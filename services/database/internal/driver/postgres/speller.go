package postgres

import (
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// speller implements driver.Speller. The exact form of a value is the text that the server writes for it.
type speller struct{}

// columnType is the Detail of a field. It describes the type below any domains, whose checks may run a user's code.
type columnType struct {
	OID uint32 `json:"oid"`
	// Plain is the type's name without a length or a precision, and Sized with it, whose code is Modifier.
	Plain    string `json:"plain"`
	Sized    string `json:"sized"`
	Modifier int    `json:"modifier"`
	// risky means that a cast to the type may run a user's code.
	risky bool
}

const boolOID = 16

// lengthChecks fit a value to a length. A CAST would cut one that is too long, where storing it fails.
var lengthChecks = map[uint32]string{1042: "bpchar", varcharOID: `"varchar"`, 1560: `"bit"`, 1562: "varbit"}

func (speller) Dialect() sqltext.Dialect { return dialect }

func (speller) Habits() driver.Habits {
	return driver.Habits{
		Returning:     driver.OnInsert | driver.OnUpdate | driver.OnDelete,
		ReturnsJoined: true,
		RowsAsValues:  true,
		KeepsKeys:     "OVERRIDING SYSTEM VALUE",
	}
}

func (speller) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (s speller) quoteName(name sqltext.Name) string {
	if name.Schema == "" {
		return s.Quote(name.Name)
	}
	return s.Quote(name.Schema) + "." + s.Quote(name.Name)
}

func (speller) Exact(_ *driver.TableField, value sqltext.Fragment) sqltext.Fragment { return value }

func (speller) Stored(c *driver.TableField, value sqltext.Fragment) (sqltext.Fragment, bool) {
	t := c.Detail.(columnType)
	if check := lengthChecks[t.OID]; check != "" && t.Modifier >= 0 {
		return sqltext.Format("pg_catalog.%s(CAST(%s AS %s), %s, false)", check, value, t.Plain, t.Modifier), true
	}
	return sqltext.Format("CAST(%s AS %s)", value, t.Sized), !t.risky
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

func (speller) Literal(c *driver.TableField, exact string) sqltext.Fragment {
	return sqltext.SQL("CAST(E'" + literalEscapes.Replace(exact) + "' AS " + c.Detail.(columnType).Plain + ")")
}

func (speller) Show(c *driver.TableField, exact string) string {
	switch {
	case c.Detail.(columnType).OID != boolOID:
		return exact
	case exact == "t":
		return "true"
	}
	return "false"
}

func (speller) Lock(t *driver.Shape, ref string, keys bool) string {
	switch {
	case t.Unlockable:
		return ""
	case keys:
		return "FOR UPDATE OF " + ref
	}
	return "FOR NO KEY UPDATE OF " + ref
}
