package sqlite

import (
	"context"
	"slices"
	"strings"

	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// A connection has only SQLite's own functions, so any that is not listed here is steady.
var (
	volatileFunctions = strings.Fields("random randomblob changes total_changes last_insert_rowid")
	actingFunctions   = strings.Fields("load_extension fts3_tokenizer optimize sqlite_log pragma_optimize")
	// timeFunctions has the number of arguments with which each reads the clock without being told 'now'.
	timeFunctions = map[string]int{
		"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1, "timediff": 0,
	}
	clockValues = []string{"now", "subsec", "subsecond"}
)

func acts(function sqltext.Name) bool {
	return slices.Contains(actingFunctions, strings.ToLower(function.Name))
}

func tellsTime(function sqltext.Name) bool {
	_, found := timeFunctions[strings.ToLower(function.Name)]
	return found
}

func (s *session) Vet(ctx context.Context, pieces []sqltext.Fragment) ([]driver.Vetting, error) {
	s.with(ctx)
	v := vetter{session: s, views: map[string]driver.Vetting{}}
	found := make([]driver.Vetting, len(pieces))
	for i, piece := range pieces {
		var err error
		found[i], err = v.vet(piece)
		if err != nil {
			return nil, s.reject(ctx, err)
		}
		if s.seesOwnChanges(piece, found[i]) {
			found[i].Safety = max(found[i].Safety, driver.Volatile)
		}
	}
	return found, nil
}

type vetter struct {
	*session
	// views has what was found for each name that was read, and the zero value for a table.
	views map[string]driver.Vetting
}

func (v vetter) vet(piece sqltext.Fragment) (driver.Vetting, error) {
	uses := piece.Uses()
	var found driver.Vetting
	if len(uses.Niladic) > 0 {
		found.Safety = driver.Moving
	}
	for _, function := range slices.Concat(uses.Functions, uses.Tables) {
		if acts(function) {
			found.Safety = driver.Unsafe
		}
	}
	for _, function := range uses.Functions {
		name := strings.ToLower(function.Name)
		switch {
		case slices.Contains(volatileFunctions, name):
			found.Safety = max(found.Safety, driver.Volatile)
		case strings.HasPrefix(name, "current_"),
			tellsTime(function) && piece.CallsWith(strings.ToUpper(name), timeFunctions[name]),
			tellsTime(function) && v.saysNow(piece, uses):
			found.Safety = max(found.Safety, driver.Moving)
		}
	}
	for _, table := range uses.Tables {
		inner, err := v.vetView(table.Name)
		if err != nil {
			return driver.Vetting{}, err
		}
		found.Safety = max(found.Safety, inner.Safety)
		found.Indirect = found.Indirect || inner.Indirect
	}
	return found, nil
}

// saysNow reports a string or a param that a function of time reads as the present.
func (v vetter) saysNow(piece sqltext.Fragment, uses sqltext.Uses) bool {
	texts := uses.Strings
	for _, name := range uses.Names { // SQLite takes "now" for a string if no column has that name
		texts = append(texts, name.Name)
	}
	for _, n := range piece.Params() {
		if text, isText := v.params[n].(string); isText {
			texts = append(texts, text)
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return slices.Contains(clockValues, strings.ToLower(text))
	})
}

func (v vetter) vetView(name string) (driver.Vetting, error) {
	if known, seen := v.views[name]; seen {
		return known, nil
	}
	v.views[name] = driver.Vetting{}
	rows, err := v.conn.texts(`SELECT sql FROM (SELECT * FROM sqlite_temp_schema UNION ALL SELECT * FROM sqlite_schema)
		WHERE type = 'view' AND name = ?1 COLLATE NOCASE`, name)
	if err != nil || len(rows) == 0 {
		return driver.Vetting{}, err
	}
	found := driver.Vetting{Safety: driver.Unsafe}
	if definition, unreadable := sqltext.Expression(rows[0][0], dialect); unreadable == nil {
		found, err = v.vet(definition)
		if err != nil {
			return driver.Vetting{}, err
		}
	}
	found.Indirect = true
	v.views[name] = found
	return found, nil
}

// seesOwnChanges reports a new value that may depend on the rows that its own UPDATE has changed so far.
// SQLite works out each row's values just before it writes that row, unless the UPDATE has a FROM.
// A value that needs nothing of its row is worked out once, before the first.
func (s *session) seesOwnChanges(piece sqltext.Fragment, found driver.Vetting) bool {
	w := s.write
	if w == nil || w.Joined {
		return false
	}
	tables := piece.Uses().Tables
	if len(tables) == 0 {
		return false
	}
	isPiece := func(a sqltext.Assignment) bool { return a.Value.String() == piece.String() }
	isTarget := func(n sqltext.Name) bool { return strings.EqualFold(n.Name, w.Target.Name.Name) }
	readsTarget := found.Indirect || slices.ContainsFunc(slices.Concat(tables, w.With.Uses().Tables), isTarget)
	if !readsTarget || !slices.ContainsFunc(w.Set, isPiece) {
		return false
	}
	alone, args, err := sqltext.Format("%s SELECT (%s) IS (%s)", w.With, piece, piece).Render(sqltext.SQLite, s.params)
	if err != nil {
		return true
	}
	// Otherwise a column in double quotes would pass for a string.
	was := s.conn.configure(lib.SQLITE_DBCONFIG_DQS_DML, false)
	defer s.conn.configure(lib.SQLITE_DBCONFIG_DQS_DML, was)
	return s.conn.compile(alone, args) != nil
}
