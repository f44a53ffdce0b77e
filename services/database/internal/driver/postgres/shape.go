package postgres

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

//go:embed shape.sql
var shapeSQL string

// tableFacts is what shape.sql returns.
type tableFacts struct {
	Schema, Name, Kind string
	Visible, Secured   bool
	Foreign            bool
	HasHeirs           bool `json:"has_heirs"`
	// HeirsCascade means that a foreign key acts on some of the table's rows and not on others.
	HeirsCascade bool `json:"heirs_cascade"`
	privileges
	Relatives, Rules []string
	Columns          []columnFacts
	Uniques          []struct {
		Columns []int
		Plain   bool
	}
	References []referenceFacts
	Triggers   []triggerFacts
	Policies   []policyFacts
}

type privileges struct {
	MaySelect bool `json:"may_select"`
	MayInsert bool `json:"may_insert"`
	MayUpdate bool `json:"may_update"`
	MayDelete bool `json:"may_delete"`
}

type columnFacts struct {
	Number                        int
	Name, Type, Default, Identity string
	Base                          columnType
	NotNull                       bool `json:"not_null"`
	Generated                     bool
	privileges
}

type referenceFacts struct {
	Schema, Name                 string
	Columns                      []string
	Numbers, Referenced, Cleared []int
	OnDelete                     string `json:"on_delete"`
	OnUpdate                     string `json:"on_update"`
	Deferred, Hidden             bool
}

type policyFacts struct {
	Command, Using, Check string
	Permissive            bool
}

const everyEvent = driver.OnInsert | driver.OnUpdate | driver.OnDelete | driver.OnTruncate

var (
	actions    = map[string]driver.Action{"c": driver.Cascade, "n": driver.SetNull, "d": driver.SetDefault}
	ruleEvents = map[string]driver.Events{"2": driver.OnUpdate, "3": driver.OnInsert, "4": driver.OnDelete}
	// clockTypes are date, timestamp and timestamptz.
	clockTypes = []uint32{1082, 1114, 1184}
)

// catalog runs a query with parameters of the types that the server infers, and decodes its one cell, which is JSON.
func (s *session) catalog(ctx context.Context, into any, sql string, params ...[]byte) error {
	return s.query(ctx, sql, nil, params, func(values []driver.Value) error {
		if len(values) != 1 || json.Unmarshal([]byte(values[0].Text), into) != nil {
			return driver.Errorf(driver.Failed, "the catalog's answer cannot be read")
		}
		return nil
	})
}

// catalogByIDs is driver.Catalog.Query inside the session, for IDs that are numbers.
func (s *session) catalogByIDs(ctx context.Context, sql string, ids ...string) (driver.Strings, error) {
	var rows driver.Strings
	sql = strings.ReplaceAll(sql, "{ids}", strings.Join(ids, ","))
	err := s.query(ctx, sql, nil, nil, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, v := range values {
			row[i] = v.Text
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (s *session) Shape(ctx context.Context, table sqltext.Name, only bool) (*driver.Shape, error) {
	var facts *tableFacts
	err := s.catalog(ctx, &facts, shapeSQL, []byte(s.quoteName(table)), []byte(strconv.FormatBool(only)))
	if facts == nil || err != nil {
		return nil, err
	}
	if err := s.learnRisks(ctx); err != nil {
		return nil, err
	}
	t := &driver.Shape{
		Name:      sqltext.Name{Schema: facts.Schema, Name: facts.Name},
		Only:      only && facts.HasHeirs,
		Label:     facts.Name,
		Relatives: facts.Relatives,
		Denied:    facts.denied(),
		Partial:   facts.Secured,
		Filters:   facts.filters(),
	}
	t.SQL = s.quoteName(t.Name)
	if !facts.Visible {
		t.Label = t.Name.String()
	}
	// To lock a row takes the right to update it.
	t.Unlockable = !facts.MayUpdate || t.Filters != nil
	// An upsert locks a row before it updates it. A partitioned table returns no system column.
	if facts.Kind == "r" && facts.MaySelect {
		t.WasThere = "NULLIF(xmax::pg_catalog.text, '0')"
	}
	for _, c := range facts.Columns {
		c.Base.risky = s.risks.has(c.Base.OID)
		t.Fields = append(t.Fields, c.field())
	}
	facts.addKeys(t)
	facts.addReferences(t)
	for _, trigger := range facts.Triggers {
		trigger.addTo(t)
	}
	facts.addLimits(t)
	return t, nil
}

func (p privileges) denied() (events driver.Events) {
	if !p.MayInsert {
		events |= driver.OnInsert
	}
	if !p.MayUpdate {
		events |= driver.OnUpdate
	}
	if !p.MayDelete {
		events |= driver.OnDelete
	}
	return events
}

func (c columnFacts) field() driver.TableField {
	field := driver.TableField{
		Name:       c.Name,
		Type:       c.Type,
		Detail:     c.Base,
		NotNull:    c.NotNull,
		Default:    c.Default,
		Serial:     c.Identity != "" || strings.HasPrefix(c.Default, "nextval("),
		Clock:      slices.Contains(clockTypes, c.Base.OID),
		Unreadable: !c.MaySelect,
		Denied:     c.denied() &^ driver.OnDelete,
	}
	if c.Identity == "a" { // GENERATED ALWAYS
		field.Denied |= driver.OnUpdate
	}
	if c.Generated {
		field.Generated, field.Default = c.Default, ""
	}
	return field
}

// places turns the numbers of columns into their places among the fields.
func (f *tableFacts) places(numbers []int) []int {
	places := make([]int, len(numbers))
	for i, number := range numbers {
		places[i] = slices.IndexFunc(f.Columns, func(c columnFacts) bool { return c.Number == number })
	}
	return places
}

// addKeys gives none to a table with heirs, whose keys do not hold among them.
func (f *tableFacts) addKeys(t *driver.Shape) {
	for _, unique := range f.Uniques {
		if !unique.Plain || f.HasHeirs && !t.Only {
			t.OtherUniques = true
			continue
		}
		places := f.places(unique.Columns)
		t.Uniques = append(t.Uniques, places)
		unfit := slices.ContainsFunc(places, func(place int) bool {
			return !t.Fields[place].NotNull || t.Fields[place].Unreadable
		})
		if t.Key == nil && !unfit {
			t.Key = places
		}
	}
}

func (f *tableFacts) addReferences(t *driver.Shape) {
	for _, r := range f.References {
		reference := driver.Reference{
			Table:      sqltext.Name{Schema: r.Schema, Name: r.Name},
			Only:       true,
			Columns:    r.Columns,
			Referenced: f.places(r.Referenced),
			OnDelete:   actions[r.OnDelete],
			OnUpdate:   actions[r.OnUpdate],
			Deferred:   r.Deferred,
			Hidden:     r.Hidden || f.HasHeirs && !t.Only,
		}
		for _, number := range r.Cleared {
			reference.Cleared = append(reference.Cleared, r.Columns[slices.Index(r.Numbers, number)])
		}
		t.References = append(t.References, reference)
	}
}

// addLimits says which changes cannot be foreseen.
func (f *tableFacts) addLimits(t *driver.Shape) {
	for _, rule := range f.Rules {
		hide(t, ruleEvents[rule], "shape.rule")
	}
	if f.HeirsCascade {
		hide(t, driver.OnUpdate|driver.OnDelete, "shape.heirs")
	}
	switch {
	case f.Foreign:
		hide(t, everyEvent, "shape.foreign")
	case f.Kind != "r" && f.Kind != "p":
		hide(t, everyEvent, "shape.view")
	}
}

func hide(t *driver.Shape, events driver.Events, why locale.Code) {
	if events != 0 {
		t.Opaque |= events
		t.WhyOpaque = why
	}
}

// filters is nil where row security treats reading and writing alike.
func (f *tableFacts) filters() map[driver.Events]string {
	differs := slices.ContainsFunc(f.Policies, func(p policyFacts) bool {
		return p.Command != "*" || p.Check != "" && p.Check != p.Using
	})
	if !differs {
		return nil
	}
	return map[driver.Events]string{driver.OnUpdate: f.filter("w"), driver.OnDelete: f.filter("d")}
}

func (f *tableFacts) filter(command string) string {
	anyOf, allOf := "false", ""
	for _, p := range f.Policies {
		switch {
		case p.Using == "", p.Command != "*" && p.Command != command:
		case p.Permissive:
			anyOf += " OR (" + p.Using + ")"
		default:
			allOf += " AND (" + p.Using + ")"
		}
	}
	return "(" + anyOf + ")" + allOf
}
