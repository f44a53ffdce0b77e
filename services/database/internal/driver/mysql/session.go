package mysql

import (
	"context"
	"errors"
	"strings"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// transactionSession implements driver.Session.
type transactionSession struct {
	*conn
	loan    *driver.Loan[*conn]
	dialect sqltext.Dialect
	writing bool
	// reading is set while a session that does not write is inside its read-only transaction.
	reading bool
	// restoring has the settings that Restore has put in the place of the session's own.
	restoring string

	// checked is the statement of the last Check, and params are its values.
	checked sqltext.Statement
	params  []any
	alone   bool
	// converted has the columns that Stored may warn about.
	converted []*driver.TableField

	// These keep what the catalog has said.
	granted   grants
	functions map[string]bool
	views     map[sqltext.Name]driver.Vetting
	shapes    map[sqltext.Name]*driver.Shape
}

// Begin implements driver.Driver.
//
// A write is SERIALIZABLE. At a lower level its queries would read a snapshot while its statements change the
// latest rows, and others could add rows between the two.
func (d *database) Begin(ctx context.Context, write bool) (driver.Session, error) {
	loan, err := d.pool.Borrow(ctx)
	if err != nil {
		return nil, err
	}
	s := &transactionSession{conn: loan.Conn, loan: loan, writing: write}
	s.views = map[sqltext.Name]driver.Vetting{}
	s.shapes = map[sqltext.Name]*driver.Shape{}
	s.dialect, err = s.setUp(ctx, "sql_select_limit = 18446744073709551615")
	switch {
	case err != nil:
	case write:
		err = s.exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "START TRANSACTION")
	default:
		err = s.exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
	}
	if err != nil {
		s.Close()
		return nil, d.explain(ctx, err)
	}
	return s, nil
}

// Close rolls back by ending the connection.
func (s *transactionSession) Close() {
	if s.loan != nil {
		s.loan.Discard()
		s.loan = nil
	}
}

// LockTable has nothing to do: a writing session also locks the gaps between the rows that it reads.
func (*transactionSession) LockTable(context.Context, *driver.Shape) error { return nil }

func (s *transactionSession) Check(ctx context.Context, r driver.Request) error {
	statement, err := r.Check(s.dialect)
	if err != nil {
		return err
	}
	s.checked = statement
	s.alone = r.Alone
	s.params = nil
	for _, arg := range arguments(r) {
		s.params = append(s.params, arg.Value)
	}
	if s.writing { // the statement is about to speak for itself
		return nil
	}
	return s.rejection(ctx, s.tryToPrepare(ctx))
}

// tryToPrepare has the server parse the checked statement and look up its names, which runs none of it.
func (s *transactionSession) tryToPrepare(ctx context.Context) error {
	runsCode, err := s.preparingRunsCode(ctx, s.checked)
	if err != nil || runsCode && !s.checked.ChangesRows() {
		return err
	}
	// A read-only session refuses a change of rows as soon as it has parsed it.
	if !runsCode {
		s.reading = false
		if err := s.exec(ctx, "START TRANSACTION READ WRITE"); err != nil {
			return err
		}
	}
	s.busy = true // it may wait for a lock on a table's definition
	s.meter.allow(0)
	_, err = s.prepare(ctx, s.checked.Text, len(s.params))
	s.busy = s.busy && err != nil && errorNumber(err) == 0
	switch errorNumber(err) {
	case readOnlyTransaction, cannotBePrepared:
		err = nil
	}
	if s.busy || runsCode {
		return err
	}
	if ended := s.exec(ctx, "ROLLBACK"); ended != nil {
		return ended
	}
	return err
}

// rejection words an error, and marks one of the server's that leaves the transaction as it was.
func (s *transactionSession) rejection(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	worded := s.explain(ctx, err)
	e, isWorded := errors.AsType[*driver.Error](worded)
	switch number := errorNumber(err); {
	case !isWorded, number == 0, unsure(err), number == deadlock, number == lockWaitTimeout:
		return worded
	case number == outOfRange:
		return &driver.Error{Kind: driver.BadValue, Cause: e.Cause}
	}
	return &driver.Error{Kind: driver.Rejected, Cause: e.Cause}
}

func (s *transactionSession) Apply(
	ctx context.Context, r driver.Request, written *driver.Written, sink driver.Sink,
) (driver.Outcome, error) {
	statement, err := r.Check(s.dialect)
	if err != nil {
		return driver.Outcome{}, err
	}
	if !staysInTransaction(statement) {
		return driver.Outcome{}, driver.NewError(driver.Refused, "list.commits")
	}
	own := &driver.Feed{Sink: s.target.MaskSink(statement, sink)}
	w := write{conn: s.conn, request: r, statement: statement, feed: own, written: written}
	target, err := s.targetOf(ctx, statement)
	if err != nil {
		return driver.Outcome{}, s.explain(ctx, err)
	}
	if target.NoRollback {
		return driver.Outcome{}, driver.NewError(driver.Refused, "mysql.list_without_rollback", target.Label)
	}
	for _, c := range target.Fields {
		if c.Serial && !c.Unreadable {
			w.serial = c.Name
		}
	}
	if err := w.inside(ctx, &transaction{}, true); err != nil {
		return driver.Outcome{}, s.explain(ctx, err)
	}
	return own.Outcome, nil
}

// targetOf returns the table that a statement writes. Where that cannot be told, it returns one of those that it names.
func (s *transactionSession) targetOf(ctx context.Context, statement sqltext.Statement) (*driver.Shape, error) {
	if !statement.ChangesRows() {
		return &driver.Shape{}, nil
	}
	if parts, err := statement.Write(); err == nil {
		if t := s.shapes[parts.Target.Name]; t != nil {
			return t, nil
		}
	}
	name, err := s.tableWithoutRollback(ctx, statement.Names())
	return &driver.Shape{Label: name, NoRollback: name != ""}, err
}

// Restore uses a mode that stores a key of 0, and any date that the table has held.
func (s *transactionSession) Restore(ctx context.Context, statement sqltext.Fragment) error {
	sql, args, err := s.render(statement)
	if err != nil {
		return err
	}
	// The zone is changed only where it must be, because triggers go by it too.
	zone := textLiteral(s.zone)
	if strings.Contains(sql, needsUTC) {
		zone = "'+00:00'"
	}
	err = s.useSettings(ctx, "sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = "+zone)
	if err == nil {
		_, err = s.change(ctx, sql, args)
	}
	if err != nil {
		return s.explain(ctx, err)
	}
	return nil
}

// useSettings goes back to the session's own if they are empty.
func (s *transactionSession) useSettings(ctx context.Context, settings string) error {
	if settings == s.restoring {
		return nil
	}
	s.restoring = settings
	if settings == "" {
		settings = "sql_mode = " + textLiteral(s.modes) + ", time_zone = " + textLiteral(s.zone)
	}
	return s.exec(ctx, "SET "+settings)
}

func (s *transactionSession) Commit(ctx context.Context) error {
	if err := s.commit(ctx, "COMMIT"); err != nil {
		return s.explain(context.WithoutCancel(ctx), err)
	}
	return nil
}
