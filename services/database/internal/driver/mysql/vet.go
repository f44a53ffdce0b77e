package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// maxViewDepth is how deep views may be built on views before a preview gives up on them.
const maxViewDepth = 8

func (s *transactionSession) Vet(ctx context.Context, pieces []sqltext.Fragment) ([]driver.Vetting, error) {
	found := make([]driver.Vetting, len(pieces))
	for i, piece := range pieces {
		var err error
		found[i], err = s.vet(ctx, piece, 0)
		if err != nil {
			return nil, s.rejection(ctx, err)
		}
	}
	return found, nil
}

func (s *transactionSession) vet(ctx context.Context, piece sqltext.Fragment, depth int) (driver.Vetting, error) {
	uses := piece.Uses()
	safety, err := s.callSafety(ctx, uses, piece.String)
	if err != nil {
		return driver.Vetting{}, err
	}
	found, err := s.vetViews(ctx, uses.Tables, depth)
	found.Safety = max(found.Safety, safety)
	return found, err
}

// callSafety judges the functions and variables of a piece of SQL.
func (s *transactionSession) callSafety(
	ctx context.Context, uses sqltext.Uses, text func() string,
) (safety driver.Safety, err error) {
	if uses.Assigns || uses.Locks || uses.Writes {
		return driver.Unsafe, nil
	}
	if uses.Variables {
		safety = driver.Volatile
	}
	for _, word := range uses.Niladic {
		safety = max(safety, builtinSafety(word))
	}
	for _, function := range uses.Functions {
		name := strings.ToUpper(function.Name)
		stored, err := s.isStoredFunction(ctx, name)
		if err != nil {
			return 0, err
		}
		if stored || function.Schema != "" {
			return driver.Unsafe, nil
		}
		safety = max(safety, builtinSafety(name))
		if name == "UNIX_TIMESTAMP" && presentSeconds.MatchString(text()) {
			safety = max(safety, driver.Moving)
		}
	}
	return safety, nil
}

// isStoredFunction matters also for a builtin's name: what is built into MySQL may be a user's own on MariaDB.
func (s *transactionSession) isStoredFunction(ctx context.Context, name string) (bool, error) {
	if s.functions == nil {
		rows, err := s.query(ctx, `SELECT UPPER(routine_name) FROM information_schema.routines
			WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION'`)
		if err != nil {
			return false, err
		}
		s.functions = map[string]bool{}
		for _, row := range rows {
			s.functions[row[0]] = true
		}
	}
	return s.functions[name], nil
}

// vetViews judges those of the tables that are views.
func (s *transactionSession) vetViews(ctx context.Context, tables []sqltext.Name, depth int) (driver.Vetting, error) {
	var all driver.Vetting
	for _, table := range tables {
		found, known := s.views[table]
		if t := s.shapes[table]; !known && (t == nil || t.Opaque != 0) {
			var err error
			found, err = s.vetView(ctx, table, depth)
			if err != nil {
				return all, err
			}
			s.views[table] = found
		}
		all = driver.Vetting{Safety: max(all.Safety, found.Safety), Indirect: all.Indirect || found.Indirect}
	}
	return all, nil
}

func (s *transactionSession) vetView(ctx context.Context, table sqltext.Name, depth int) (driver.Vetting, error) {
	rows, err := s.about(ctx, table, `SELECT view_definition FROM information_schema.views
		WHERE table_schema = ? AND table_name = ?`)
	if err != nil {
		return driver.Vetting{}, err
	}
	if len(rows) == 0 {
		return s.vetTable(ctx, table, depth)
	}
	// The definition is empty for an account without SHOW VIEW.
	query, unreadable := sqltext.Expression(rows[0][0], catalogDialect)
	found := driver.Vetting{Safety: driver.Unsafe}
	if unreadable == nil && !query.Empty() && depth < maxViewDepth {
		found, err = s.vet(ctx, query, depth+1)
	}
	found.Indirect = true
	return found, err
}

// vetTable judges a name that the catalog does not list as a view. Inside a view, it may be one that is hidden from
// the account. There the server writes the schema before all names but those that a WITH defines.
func (s *transactionSession) vetTable(ctx context.Context, table sqltext.Name, depth int) (driver.Vetting, error) {
	if depth == 0 || table.Schema == "" {
		return driver.Vetting{}, nil
	}
	rows, err := s.about(ctx, table, `SELECT 1 FROM information_schema.tables
		WHERE table_schema = ? AND table_name = ?`)
	if len(rows) == 0 {
		return driver.Vetting{Safety: driver.Unsafe}, err
	}
	return driver.Vetting{}, err
}

// preparingRunsCode reports whether the server might run a stored function if it prepared the statement.
// MariaDB does so with a DETERMINISTIC one, whatever that does.
func (s *transactionSession) preparingRunsCode(ctx context.Context, statement sqltext.Statement) (bool, error) {
	names := statement.Names()
	if statement.Verb == "" || len(names) > maxNames {
		return true, nil
	}
	literals := []string{textLiteral(s.schema)}
	for _, name := range names {
		literals = append(literals, textLiteral(name))
	}
	// Any name may be that of a schema. Leaving out the others keeps MariaDB from reading their directories.
	rows, err := s.query(ctx, fmt.Sprintf(`SELECT '', '' FROM information_schema.routines
		WHERE routine_type <> 'PROCEDURE' AND routine_name IN (%[1]s)
		UNION ALL SELECT table_schema, table_name FROM information_schema.views
		WHERE table_schema IN (%[1]s) AND table_name IN (%[1]s)`, strings.Join(literals, ", ")))
	if err != nil {
		return true, err
	}
	var views []sqltext.Name
	for _, row := range rows {
		if row[1] == "" {
			return true, nil
		}
		views = append(views, sqltext.Name{Schema: row[0], Name: row[1]})
	}
	found, err := s.vetViews(ctx, views, 0)
	return found.Safety == driver.Unsafe, err
}
