// Package change shows what a write would do, commits only that, and undoes it. It is written once for all engines,
// against driver.Session.
//
// A statement is foreseen with SELECTs that are built from its own clauses. The result is a plan: the rows that
// change, in each table, from and to which values. A preview draws the plan. A run makes the plan again under locks,
// compares it with the approved one, runs the statement as it was written, and verifies the rows before it commits.
// An undo is a plan too, made from the record of a change.
package change

import (
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/database/internal/core"
	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// MaxStatements is the length of a list.
	MaxStatements = 100
	// ScopeRows is the most rows, with cascades, that a grant for a kind of statement lets a call change.
	ScopeRows = 100

	previewTime = 5 * time.Second
	// A change is held in memory, and so can be undone, up to this many rows and this many bytes of values.
	maxKeptRows  = 100_000
	maxKeptBytes = 32 << 20
	// maxTracked bounds the keys that are held in order to follow cascades, and to count no row twice.
	maxTracked = 1_000_000
)

// Call is one call that changes a database.
type Call struct {
	*tool.Call
	Driver driver.Driver
	Engine sqltext.Engine
	// Statements is empty for an undo.
	Statements []driver.Request
	// Secrets are the values that no preview may show.
	Secrets []string
}

func (c Call) request(i int) driver.Request {
	r := c.Statements[i]
	r.Alone = len(c.Statements) == 1
	return r
}

func (c Call) hide(text string) string { return sqltext.HideIn(text, c.Secrets, protocol.Hidden) }

func english(code locale.Code, args ...any) string { return core.Texts.English(code, args...) }

// unforeseen says why a statement has no plan. The statement can still run.
type unforeseen struct{ reason string }

func (u *unforeseen) Error() string { return u.reason }

func cannotForesee(code locale.Code, args ...any) error {
	return &unforeseen{english(code, args...)}
}

func isUnforeseen(err error) bool {
	_, is := errors.AsType[*unforeseen](err)
	return is
}

// refuse is the error of a call that cannot run as it is.
func refuse(code locale.Code, args ...any) error {
	return driver.NewError(driver.Refused, code, args...)
}

// Refusal makes what the database has said of a statement, without running it, the error of a call that was not run.
func Refusal(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok && (e.Kind == driver.Rejected || e.Kind == driver.BadValue) {
		return &driver.Error{Kind: driver.Refused, Cause: e.Cause}
	}
	return err
}

func targetChanged(code locale.Code, args ...any) error {
	return &protocol.Error{Code: protocol.CodeTargetChanged, Message: english(code, args...)}
}

// numbered says which statement of a list a text is about.
func (c Call) numbered(i int, text string) string {
	if len(c.Statements) < 2 {
		return text
	}
	return english("list.statement", i+1) + ": " + text
}

// numberedError is numbered for an error that users may read.
func (c Call) numberedError(i int, err error) error {
	if len(c.Statements) < 2 {
		return err
	}
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return driver.Errorf(e.Kind, "%s", c.numbered(i, e.Error()))
	}
	if e, ok := errors.AsType[*protocol.Error](err); ok {
		return &protocol.Error{Code: e.Code, Message: c.numbered(i, e.Message)}
	}
	return err
}

// parse refuses, before anything runs, a statement that the session could not run as a part of the call.
func (c Call) parse(s driver.Session) ([]sqltext.Statement, error) {
	statements := make([]sqltext.Statement, len(c.Statements))
	for i, r := range c.Statements {
		statement, err := r.Check(s.Dialect())
		if err != nil {
			return nil, c.numberedError(i, err)
		}
		commits := s.Habits().SchemaCommits && !statement.ChangesRows() && statement.CheckRead() != nil
		if commits && len(c.Statements) > 1 {
			return nil, c.numberedError(i, refuse("list.commits"))
		}
		statements[i] = statement
	}
	return statements, nil
}
