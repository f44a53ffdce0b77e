package mysql

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// untold stands for a default or a formula that cannot be told. Vet keeps it from being evaluated.
const untold = "RAND()"

// catalogColumn is a row of information_schema.columns.
type catalogColumn struct {
	name, typeText, charset, collation, extra, formula, privileges string
	nullable, hasDefault                                           bool
	defaultText                                                    string
}

func (s *transactionSession) addFields(ctx context.Context, t *driver.Shape) error {
	rows, err := s.about(ctx, t.Name, `SELECT column_name, column_type, character_set_name, collation_name,
			LOWER(extra), generation_expression, privileges, is_nullable, column_default IS NOT NULL, column_default
		FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`)
	if err != nil {
		return err
	}
	t.Denied = driver.OnInsert | driver.OnUpdate
	for _, r := range rows {
		column := catalogColumn{r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7] == "YES", r[8] == "1", r[9]}
		field := s.field(column)
		t.Denied &= field.Denied
		var exact bool
		field.Default, exact = s.defaultOf(column, typeOf(&field))
		if !exact {
			field.Default, err = s.askDefault(ctx, t, &field)
		}
		if err != nil {
			return err
		}
		if field.Generated == untold {
			field.Generated = untoldFormula(rows)
		}
		t.Fields = append(t.Fields, field)
	}
	return nil
}

// leaveToTrigger allows for a trigger that the account cannot read. It may fill the columns that need a value and
// have no default, so an INSERT that leaves one out is not sure to fail.
func leaveToTrigger(t *driver.Shape) {
	for i, c := range t.Fields {
		if c.NotNull && c.Default == "" && !c.Serial {
			t.Fields[i].Default = untold
		}
	}
}

// untoldFormula names every column, since the real one may depend on any.
func untoldFormula(columns driver.Strings) string {
	parts := []string{untold}
	for _, column := range columns {
		parts = append(parts, quoteName(column[0]))
	}
	return strings.Join(parts, " + ")
}

func (s *transactionSession) field(c catalogColumn) driver.TableField {
	detail := parseType(c.typeText, c.charset, c.collation, c.nullable)
	field := driver.TableField{
		Name:       c.name,
		Type:       strings.TrimSpace(c.typeText + " " + detail.charset),
		Detail:     detail,
		NotNull:    !c.nullable && s.strict() && detail.family != timestamps,
		Clock:      detail.holdsTime(),
		Implicit:   strings.Contains(c.extra, "invisible"),
		Unreadable: !strings.Contains(c.privileges, "select"),
	}
	if strings.Contains(c.extra, "auto_increment") {
		field.Serial, field.NullIsSerial = true, true
		field.ZeroIsSerial = !s.hasMode("NO_AUTO_VALUE_ON_ZERO")
	}
	if detail.family == texts {
		field.Fold = detail.fold
	}
	if detail.family == documents {
		field.Lossy = func(exact string) bool { return strings.HasPrefix(exact, typedJSON) }
	}
	if strings.Contains(c.extra, "on update") {
		field.Stamped = driver.OnUpdate
	}
	switch c.formula {
	case "":
	case "ROW START", "ROW END": // of a table with system versioning
		field.Generated = untold
	default:
		field.Generated = s.catalogExpression(c.formula)
	}
	if !strings.Contains(c.privileges, "insert") {
		field.Denied |= driver.OnInsert
	}
	if !strings.Contains(c.privileges, "update") {
		field.Denied |= driver.OnUpdate
	}
	return field
}

// catalogExpression undoes how the catalog writes SQL. MySQL escapes it once more, and garbles what is not ASCII.
func (s *transactionSession) catalogExpression(text string) string {
	if !s.mariaDB {
		if utf8.RuneCountInString(text) != len(text) {
			return untold
		}
		text = strings.NewReplacer(`\\`, `\`, `\'`, "'").Replace(text)
	}
	if strings.Contains(text, "?") || s.dialect.NoBackslashEscapes && strings.Contains(text, `\`) {
		return untold
	}
	return text
}

// defaultOf is not exact where the catalog cuts a FLOAT to six digits, or writes ? for a character or a byte.
func (s *transactionSession) defaultOf(c catalogColumn, t *columnType) (sql string, exact bool) {
	text := c.defaultText
	switch {
	case !c.hasDefault && !c.nullable && t.family == enums:
		return "1", true
	case !c.hasDefault && !c.nullable && !s.strict() && !strings.Contains(c.extra, "auto_increment"):
		return t.zero(), true
	case !c.hasDefault, s.mariaDB && text == "NULL":
		return "", true
	case s.isExpression(c, t):
		sql = s.catalogExpression(text)
		parsed, err := sqltext.Expression(sql, s.dialect)
		if err != nil || strings.Contains(sql, "`") && parsed.Uses().Names != nil { // it depends on other columns
			return untold, true
		}
		return sql, true
	case t.name == "float", t.family == binaries, strings.Contains(text, "?"):
		return "", false
	case t.family == bits, s.mariaDB && !strings.HasPrefix(text, "'"):
		return text, true
	case s.mariaDB:
		text = unescape(text[1 : len(text)-1])
	}
	return textLiteral(text), true
}

func (s *transactionSession) isExpression(c catalogColumn, t *columnType) bool {
	if !s.mariaDB {
		return strings.Contains(c.extra, "default_generated") ||
			t.holdsTime() && strings.HasPrefix(c.defaultText, "CURRENT_TIMESTAMP")
	}
	unmarked := strings.TrimLeft(c.defaultText, "bx")
	isString := unmarked != "" && labelSyntax.FindString(unmarked) == unmarked
	return !isString && strings.Trim(c.defaultText, "0123456789+-.e") != ""
}

// askDefault has the server say a constant default. For a column that is NOT NULL, it does so only beside a row.
func (s *transactionSession) askDefault(ctx context.Context, t *driver.Shape, c *driver.TableField) (string, error) {
	if c.Unreadable || t.Opaque != 0 {
		return untold, nil
	}
	from := t.SQL + " AS own"
	if typeOf(c).nullable {
		from = "(SELECT 1) AS anything LEFT JOIN " + from + " ON FALSE"
	}
	value := s.Exact(c, sqltext.SQL("DEFAULT(own."+quoteName(c.Name)+")"))
	rows, err := s.query(ctx, "SELECT "+value.String()+" FROM "+from+" LIMIT 1")
	if err != nil || len(rows) == 0 || len(rows[0][0]) > maxInlineBytes {
		return untold, err
	}
	return s.Literal(c, rows[0][0]).String(), nil
}
