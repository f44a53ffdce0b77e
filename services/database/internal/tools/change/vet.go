package change

import (
	"context"
	"slices"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// vet asks the engine about the pieces that it has not been asked about.
func (f *foresight) vet(ctx context.Context, pieces ...sqltext.Fragment) error {
	var fresh []sqltext.Fragment
	for _, piece := range pieces {
		text := piece.String()
		if _, known := f.vetted[text]; known || piece.Empty() || piece.IsDefault() {
			continue
		}
		f.vetted[text] = driver.Vetting{Safety: driver.Unsafe}
		fresh = append(fresh, piece)
	}
	if fresh == nil {
		return nil
	}
	found, err := f.Vet(ctx, fresh)
	if err != nil {
		return err
	}
	for i, piece := range fresh {
		found[i].Safety = max(found[i].Safety, f.safetyAsRead(piece))
		f.vetted[piece.String()] = found[i]
	}
	return nil
}

// safetyAsRead applies the guards of db_query. What that tool would mask, such as current_user, is not shown.
func (f *foresight) safetyAsRead(piece sqltext.Fragment) driver.Safety {
	uses := piece.Uses()
	if uses.Locks || uses.Assigns || uses.Writes {
		return driver.Unsafe
	}
	if uses.Functions == nil && uses.Niladic == nil && uses.Tables == nil && !uses.Variables && !uses.Subquery {
		return driver.Steady
	}
	s, err := sqltext.Parse("SELECT "+piece.String(), f.Dialect())
	if err != nil || s.CheckRead() != nil {
		return driver.Volatile
	}
	if _, masked := s.Origins(); masked {
		return driver.Moving
	}
	return driver.Steady
}

// safety is the worst of some pieces that have been vetted.
func (f *foresight) safety(pieces ...sqltext.Fragment) driver.Safety {
	worst := driver.Steady
	for _, piece := range pieces {
		worst = max(worst, f.vetted[piece.String()].Safety)
	}
	return worst
}

// steady reports whether a value is the same now and when the statement runs. Sources are what else it may read.
func (f *foresight) steady(value sqltext.Fragment, sources ...sqltext.Fragment) bool {
	if f.safety(value) != driver.Steady {
		return false
	}
	if f.safety(sources...) == driver.Steady {
		return true
	}
	uses := value.Uses()
	return uses.Names == nil && !uses.Subquery
}

// defaultOf returns a column's default. It reports false if that is only known when the statement runs.
func (f *foresight) defaultOf(c *driver.TableField) (sqltext.Fragment, bool) {
	if c.Serial || c.Generated != "" {
		return sqltext.Fragment{}, false
	}
	if c.Default == "" {
		return nullSQL, true
	}
	value, err := sqltext.Expression(c.Default, f.Dialect())
	if err != nil {
		return value, false
	}
	vetting, vetted := f.vetted[value.String()]
	return value, vetted && vetting.Safety == driver.Steady
}

// vetDefaults prepares for defaultOf.
func (f *foresight) vetDefaults(ctx context.Context, t *driver.Shape) error {
	var defaults []sqltext.Fragment
	for _, c := range t.Fields {
		if c.Default == "" || c.Serial {
			continue
		}
		if value, err := sqltext.Expression(c.Default, f.Dialect()); err == nil {
			defaults = append(defaults, value)
		}
	}
	return f.vet(ctx, defaults...)
}

// namesAny reports whether a piece may name one of the marked columns of a table. With no marks, any column counts.
func (f *foresight) namesAny(piece sqltext.Fragment, t *driver.Shape, marked []bool) bool {
	return slices.ContainsFunc(piece.Uses().Names, func(name sqltext.Name) bool {
		place := f.field(t, name.Name)
		return place >= 0 && (marked == nil || marked[place])
	})
}

// stored selects a value as a column would hold it. It is empty if that is only known when the statement runs.
func (f *foresight) stored(t *driver.Shape, place int, value sqltext.Fragment) sqltext.Fragment {
	return f.exactOrEmpty(t, place, f.held(t, place, value))
}

func (f *foresight) exactOrEmpty(t *driver.Shape, place int, value sqltext.Fragment) sqltext.Fragment {
	if value.Empty() {
		return value
	}
	return f.Exact(&t.Fields[place], value)
}

// held is stored, in the column's own type.
func (f *foresight) held(t *driver.Shape, place int, value sqltext.Fragment) sqltext.Fragment {
	c := &t.Fields[place]
	if value.Empty() {
		return value
	}
	if value.IsDefault() {
		var known bool
		value, known = f.defaultOf(c)
		if !known || f.namesAny(value, t, nil) { // MySQL's defaults may name other columns
			return sqltext.Fragment{}
		}
	}
	converted, known := f.Stored(c, sqltext.Format("(%s)", value))
	if !known {
		return sqltext.Fragment{}
	}
	return converted
}

// defaultKeyword stands for a column that a statement gives no value.
func (f *foresight) defaultKeyword() sqltext.Fragment {
	keyword, _ := sqltext.Expression("DEFAULT", f.Dialect()) // one word has no error
	return keyword
}

// stamped reports whether a column may get another value than the statement gives it. A value that is given
// stands against the column's own ON UPDATE, but not against a trigger.
func stamped(t *driver.Shape, place int, event driver.Events, given bool) bool {
	return t.Fields[place].Stamped.Has(event) && (!given || hasTrigger(t, event))
}

// computedFrom marks the generated columns that may depend on the marked ones, directly or not.
func computedFrom(t *driver.Shape, marked []bool) []bool {
	computed := make([]bool, len(t.Fields))
	for grew := true; grew; {
		grew = false
		for i, c := range t.Fields {
			if c.Generated == "" || computed[i] {
				continue
			}
			expression := strings.ToLower(c.Generated)
			for j, source := range t.Fields {
				name := strings.ToLower(source.Name)
				mentioned := strings.Contains(expression, name) || strings.ContainsAny(name, "\"`'")
				if (marked[j] || computed[j]) && mentioned {
					computed[i] = true
					grew = true
				}
			}
		}
	}
	return computed
}
