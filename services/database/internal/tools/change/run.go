package change

import (
	"cmp"
	"context"
	"errors"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// Result is what a call has done.
type Result struct {
	// Outcomes has an entry for each statement.
	Outcomes []driver.Outcome
	// RowsInAll counts the cascades too. It is nil where that is not known.
	RowsInAll *int64
	// UndoID is empty if the change cannot be undone.
	UndoID string
}

// Sinks returns the sink for the rows of statement i. It is asked for the first one again if the call starts anew.
type Sinks func(i int) driver.Sink

var (
	// errRunAlone hands a call's only statement to Driver.Run, outside the session.
	errRunAlone = errors.New("the statement runs by itself")
	// errTryAgain asks for another attempt.
	errTryAgain = errors.New("the rows moved between the plan and the statement")
)

// Run runs the call's statements as one transaction, within what its context permits, and keeps their undo.
func (c Call) Run(ctx context.Context, sinks Sinks) (Result, error) {
	approved, ok := readGuard(c.Context.Guard, len(c.Statements))
	if !ok {
		return Result{}, targetChanged("changed.rows")
	}
	result, err := attempt{Call: c, approved: approved, sinks: sinks}.runPastRaces(ctx)
	if errors.Is(err, errRunAlone) {
		outcome, err := c.Driver.Run(ctx, c.Statements[0], sinks(0))
		result.Outcomes = []driver.Outcome{outcome}
		return result, err
	}
	return result, err
}

// attempt is one transaction of a call.
type attempt struct {
	Call
	*foresight
	approved guard
	sinks    Sinks
	// last is set if no further attempt follows a mismatch, and exclusive if this one locks the tables that it writes.
	last, exclusive bool
	// repeatable is set once a deadlock has ended the attempt, and all that it did is known to be rolled back.
	repeatable bool

	result Result
	plans  []*plan
	rows   int64
	// uncounted is set once the rows of a statement are not known, and noUndo says why there will be no record.
	uncounted bool
	noUndo    string
}

// mustUndo reports whether the change may commit only with its record.
func (a *attempt) mustUndo() bool {
	return a.approved.undoable || a.Context.Undoable || a.Context.Scope != ""
}

// bound reports whether the call may do only what has been foreseen.
func (a *attempt) bound() bool {
	return a.Context.Guard != "" || a.Context.MaxRows != nil || a.mustUndo()
}

func (a *attempt) alone() bool { return len(a.Statements) == 1 }

func (a *attempt) run(ctx context.Context) (Result, error) {
	if a.alone() && !a.bound() {
		s, err := sqltext.Parse(a.Statements[0].SQL, sqltext.Dialect{Engine: a.Engine})
		if err != nil || !s.ChangesRows() {
			return Result{}, errRunAlone
		}
	}
	s, err := a.Driver.Begin(ctx, true)
	if err != nil {
		return Result{}, err
	}
	defer s.Close()
	statements, err := a.parse(s)
	if err != nil {
		return Result{}, err
	}
	a.foresight = a.newForesight(s, true)
	a.locksTables = a.exclusive
	a.givesUp = a.alone() && !a.bound()
	for i, statement := range statements {
		if err := a.runStatement(ctx, i, statement); err != nil {
			a.repeatable = a.mayRepeat(err)
			return a.counted(), a.numberedError(i, err)
		}
	}
	a.result.UndoID, err = a.commit(ctx)
	return a.counted(), err
}

func (a *attempt) counted() Result {
	if !a.uncounted && a.plans != nil {
		a.result.RowsInAll = &a.rows
	}
	return a.result
}

func (a *attempt) runStatement(ctx context.Context, i int, s sqltext.Statement) error {
	r := a.request(i)
	if err := a.Session.Check(ctx, r); err != nil {
		return err
	}
	clear(a.touched) // the earlier statements have run
	a.tracked = 0
	p, err := a.foresee(ctx, s)
	if errors.Is(err, errGaveUp) {
		return errRunAlone
	}
	// Where a value is bad, the statement itself says best why. The approver was shown no such thing, though.
	if isUnforeseen(err) || driver.HasKind(err, driver.BadValue) || driver.HasKind(err, driver.Refused) {
		return a.runUnforeseen(ctx, i)
	}
	if err != nil {
		return err
	}
	if err := a.admit(i, p); err != nil {
		return err
	}
	if a.alone() && (p.target == nil && a.habits.SchemaCommits || p.target != nil && p.target.NoRollback) {
		return errRunAlone
	}
	seen := a.newWitness(p)
	outcome, err := a.Apply(ctx, r, seen.written(), a.sinks(i))
	if err != nil {
		return err
	}
	a.result.Outcomes = append(a.result.Outcomes, outcome)
	if p.target == nil {
		clear(a.shapes)
		return nil
	}
	err = a.verify(ctx, p, seen, outcome, a.approved.digests[i] != "")
	if errors.Is(err, errMismatch) {
		return a.mismatch(i, p)
	}
	return err
}

// admit compares a plan with what the approver was shown, and with what policy has allowed.
func (a *attempt) admit(i int, p *plan) error {
	if shown := a.approved.digests[i]; shown != "" && shown != a.digest(p) {
		return targetChanged("changed.rows")
	}
	return a.tally(p)
}

// tally adds a plan to the call's count.
func (a *attempt) tally(p *plan) error {
	a.plans = append(a.plans, p)
	_, rows := p.counts()
	a.rows += rows
	a.uncounted = a.uncounted || !p.isCounted()
	a.noUndo = cmp.Or(a.noUndo, p.noUndo)
	return a.checkLimits()
}

func (a *attempt) checkLimits() error {
	most := a.Context.MaxRows
	switch {
	case most != nil && a.uncounted:
		return targetChanged("changed.uncounted")
	case most != nil && a.rows > *most:
		return targetChanged("changed.more_rows", *most)
	case a.Context.Scope != "" && (a.noUndo != "" || !withinScope(a.plans)):
		return targetChanged("changed.out_of_scope", ScopeRows)
	case a.mustUndo() && a.noUndo != "":
		return targetChanged("changed.no_undo", a.noUndo)
	}
	return nil
}

// loseTrack goes on without knowing what a statement does, if the call may.
func (a *attempt) loseTrack() error {
	a.uncounted = true
	a.noUndo = cmp.Or(a.noUndo, english("undo.unforeseen"))
	return a.checkLimits()
}

func (a *attempt) runUnforeseen(ctx context.Context, i int) error {
	if a.approved.digests[i] != "" {
		return targetChanged("changed.rows")
	}
	if err := a.loseTrack(); err != nil {
		return err
	}
	if a.alone() {
		return errRunAlone
	}
	clear(a.shapes)
	outcome, err := a.Apply(ctx, a.Statements[i], nil, a.sinks(i))
	a.result.Outcomes = append(a.result.Outcomes, outcome)
	return err
}

// mismatch decides about a statement that has not done what its plan says.
func (a *attempt) mismatch(i int, p *plan) error {
	switch {
	case a.approved.digests[i] != "":
		return targetChanged("changed.effect")
	case !a.last && (a.bound() || (!p.sideEffects && a.rollsBackWhole())):
		return errTryAgain
	}
	return a.loseTrack()
}

// commit keeps the record first, so that no crash leaves a change without it.
func (a *attempt) commit(ctx context.Context) (undoID string, err error) {
	if a.noUndo == "" && a.rows > 0 {
		undoID, err = a.keep()
		if err != nil && a.mustUndo() {
			return "", targetChanged("changed.no_undo", whyNoRoom(err))
		}
	}
	err = ctx.Err()
	if err == nil {
		err = a.Commit(ctx)
	}
	if err == nil {
		return undoID, nil
	}
	if undoID != "" && !driver.HasKind(err, driver.OutcomeUnknown) {
		a.forget(undoID)
	}
	return "", err
}

func (a *attempt) keep() (string, error) {
	data, err := newRecord(a.plans, a.Secrets).encode()
	if err != nil {
		return "", err
	}
	return a.Undos.Keep(data)
}

// forget drops a record that is of no use. One that stays does no harm: its rows are not as it expects them.
func (c Call) forget(undoID string) {
	_ = c.Undos.Forget(undoID)
}
