package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// An error ends a transaction of PostgreSQL. So Check sets a savepoint, to which a query that fails goes back.
const (
	setSavepoint    = "SAVEPOINT xagent_check"
	backToSavepoint = "ROLLBACK TO SAVEPOINT xagent_check"
)

var dialect = sqltext.Dialect{Engine: sqltext.PostgreSQL}

// session implements driver.Session.
type session struct {
	speller
	db     *database
	loan   *driver.Loan[*conn]
	writes bool

	// statement is the one that was checked last. Its params are encoded for their types.
	statement sqltext.Statement
	params    [][]byte
	paramOIDs []uint32
	// mayGoBack is set while nothing has been written since the savepoint, and untouched while nothing was locked.
	mayGoBack, untouched bool
	// failed means that the transaction cannot commit, and ended that it has been finished and cleaned up.
	failed, ended bool
	marksSession  bool

	risks *risks
}

// Begin implements driver.Driver. A round trip of its own proves the connection before anything is at stake.
func (d *database) Begin(ctx context.Context, write bool) (driver.Session, error) {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if write {
		begin = "BEGIN"
	}
	for {
		loan, err := d.pool.Borrow(ctx)
		if err != nil {
			return nil, err
		}
		s := &session{db: d, loan: loan, writes: write}
		c := s.newCall(nil)
		// The queries of the catalog look costly to the planner, and would take longer to compile than to run.
		c.queue(begin, "SET LOCAL idle_in_transaction_session_timeout = "+c.idleLimit, "SET LOCAL jit = off")
		c.queueSettings("SET LOCAL ")
		err = c.exchangeWithin(ctx)
		stale := c.used && c.busy() && ctx.Err() == nil
		c.used = true
		if err == nil {
			return s, nil
		}
		s.Close()
		if !stale {
			return nil, c.explain(ctx, err)
		}
	}
}

// newCall reads every reply to its end, as a write does, so that the session can go on.
func (s *session) newCall(sink driver.Sink) *call {
	return &call{
		Request: driver.Request{Write: true, MaxRowBytes: driver.MaxRowBytes},
		conn:    s.loan.Conn,
		target:  &s.db.target,
		feed:    driver.Feed{Sink: sink},
	}
}

func (c *call) exchangeWithin(ctx context.Context) error {
	stop := c.watch(ctx)
	err := c.exchange()
	if inTime := stop(); !inTime && err == nil {
		return ctx.Err()
	}
	return err
}

// fail words the error of a call. It goes back to the savepoint if the server has merely refused a statement.
func (s *session) fail(ctx context.Context, c *call, err error) error {
	e, reported := errors.AsType[*pgconn.PgError](err)
	if !reported || !s.mayGoBack || unsure(err) || strings.HasPrefix(e.Code, "40") || c.busy() {
		s.failed = true
		return c.explain(ctx, err)
	}
	c.queue(backToSavepoint)
	if err := c.exchangeWithin(ctx); err != nil {
		s.failed = true
		return c.explain(ctx, err)
	}
	kind := driver.Rejected
	switch e.Code[:min(2, len(e.Code))] {
	case "21", "22", "23": // too many rows for one value, bad data, and the constraint of a domain
		kind = driver.BadValue
	}
	return driver.Errorf(kind, "%s", c.errorText(e))
}

// withoutPosition drops the place in a statement of our own, which the caller has never seen.
func withoutPosition(err error) error {
	if e, reported := errors.AsType[*pgconn.PgError](err); reported {
		e.Position = 0
	}
	return err
}

// Check has the statement parsed and not planned, because the planner runs immutable functions.
func (s *session) Check(ctx context.Context, r driver.Request) error {
	statement, err := r.Check(dialect)
	if err != nil {
		return err
	}
	s.statement = statement
	s.mayGoBack, s.untouched = true, true
	c := s.newCall(nil)
	c.queue(setSavepoint)
	c.queueDescription(statement.Text)
	if err := c.exchangeWithin(ctx); err != nil {
		return s.fail(ctx, c, err)
	}
	if len(r.Params) != len(c.paramOIDs) {
		return driver.Errorf(driver.Rejected, "params has %d values, but the statement requires %d",
			len(r.Params), len(c.paramOIDs))
	}
	s.paramOIDs = c.paramOIDs
	s.params = encodeParams(r.Params, c.paramOIDs)
	if s.writes || len(r.Params) == 0 {
		return nil
	}
	return s.checkParams(ctx)
}

// checkParams has the server read the values of built-in types. To read another may run a user's function.
func (s *session) checkParams(ctx context.Context) error {
	oids := make([]uint32, len(s.params))
	for i, oid := range s.paramOIDs {
		oids[i] = textOID
		if oid < firstUserOID {
			oids[i] = oid
		}
	}
	return s.query(ctx, "SELECT WHERE false", oids, s.params, func([]driver.Value) error { return nil })
}

// LockTable waits only briefly for a change of rows, which may yet succeed without the lock.
// Every other writer of the table waits behind it meanwhile.
func (s *session) LockTable(ctx context.Context, t *driver.Shape) error {
	c := s.newCall(nil)
	if s.untouched && s.mayGoBack {
		c.queue(backToSavepoint) // with the weaker lock that Check has taken, two such calls would deadlock
	}
	s.untouched = false
	lock := "LOCK TABLE " + t.SQL + " IN SHARE ROW EXCLUSIVE MODE"
	if s.statement.ChangesRows() {
		c.queue("SET LOCAL lock_timeout = '1s'", lock, "SET LOCAL lock_timeout TO DEFAULT")
	} else {
		c.queue(lock)
	}
	err := c.exchangeWithin(ctx)
	if err == nil {
		return nil
	}
	err = s.fail(ctx, c, err)
	if s.statement.ChangesRows() && driver.HasKind(err, driver.Rejected) {
		return nil
	}
	return err
}

func (s *session) Apply(
	ctx context.Context, r driver.Request, written *driver.Written, sink driver.Sink,
) (driver.Outcome, error) {
	s.mayGoBack = false
	s.marksSession = s.marksSession || marksSession(r, s.statement)
	c := s.newCall(s.db.target.MaskSink(s.statement, sink))
	c.statement = s.statement
	c.SQL = s.statement.Text
	own := &driver.Feed{Sink: sink}
	if written == nil {
		c.MaxRowBytes = r.MaxRowBytes
	} else {
		c.feed.Sink = written.Split(own)
		c.SQL = written.Extend(c.SQL)
	}
	c.queueStatement(s.params)
	if err := c.exchangeWithin(ctx); err != nil {
		return driver.Outcome{}, s.fail(ctx, c, err)
	}
	c.count()
	out := c.feed.Outcome
	if written != nil {
		out.Columns = own.Columns
		out.Truncated = own.Truncated || out.Truncated && written.Appended
	}
	if err := r.CheckAffected(out.Affected); err != nil {
		return driver.Outcome{}, err
	}
	s.db.nameTypes(ctx, out.Columns, c.oids, s.catalogByIDs)
	return out, nil
}

func (s *session) Restore(ctx context.Context, statement sqltext.Fragment) error {
	s.mayGoBack = false
	c := s.newCall(nil)
	c.queue(statement.String())
	if err := c.exchangeWithin(ctx); err != nil {
		return s.fail(ctx, c, withoutPosition(err))
	}
	return nil
}

func (s *session) Commit(ctx context.Context) error {
	if s.failed { // the server would answer the COMMIT with a rollback, and no error
		return driver.ErrLost
	}
	s.ended = true
	c := s.newCall(nil)
	c.marksSession = s.marksSession
	if err := c.commit(ctx); err != nil {
		return c.explain(context.WithoutCancel(ctx), err)
	}
	return nil
}

func (s *session) Close() {
	c := s.newCall(nil)
	c.marksSession = s.marksSession
	if !s.ended {
		ctx, cancel := context.WithTimeout(context.Background(), driver.ConnectTimeout)
		defer cancel()
		stop := c.watch(ctx)
		c.rollBack()
		stop()
	}
	c.giveBack(s.loan)
}
