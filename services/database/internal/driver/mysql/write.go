package mysql

import (
	"context"
	"crypto/rand"
	sqldriver "database/sql/driver"
	"errors"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// stopTime is how long an interrupted write gets to stop and to tell what it has left.
const stopTime = 3 * time.Second

// What a write that failed may have left.
const (
	leftInTable  = "A table without transactions is involved, so some rows may have stayed changed."
	leftByCommit = "The statement ended the transaction itself, so what it did before that may have stayed changed."
	leftByStep   = "MariaDB runs such a statement in steps, and those that succeeded have stayed."
)

var (
	errNoRollback = driver.Errorf(driver.Refused, "max_affected_rows needs a rollback, "+
		"and a table of this statement has a storage engine without one; nothing was run")
	errBlockNoRollback = driver.Errorf(driver.Refused, "a block must be all or nothing, and a table of this one has "+
		"a storage engine without a rollback; nothing was run. Send its statements one by one")
	errBlockCommits = driver.Errorf(driver.Refused, "a block must be all or nothing, so it cannot start or end "+
		"a transaction, or run DDL; nothing was changed. Leave that out, or send its statements one by one")
	errInterrupted = errors.New("the statement was interrupted")
)

// transaction is how a kind of write is made all or nothing. DDL has none.
type transaction struct {
	begin, commit []string
	// savepoint is set where the statement might commit: the loss of the savepoint tells that it has.
	savepoint string
}

// staysInTransaction reports a statement that cannot commit.
func staysInTransaction(s sqltext.Statement) bool { return s.ChangesRows() || s.CheckRead() == nil }

func transactionFor(s sqltext.Statement) *transaction {
	if staysInTransaction(s) {
		return &transaction{begin: []string{"START TRANSACTION"}, commit: []string{"COMMIT"}}
	}
	name := "xagent_" + rand.Text()
	xid := "'" + name + "'"
	switch {
	case s.Compound(): // inside an XA transaction the server refuses whatever would commit
		return &transaction{
			begin:     []string{"XA START " + xid, "SAVEPOINT " + name},
			commit:    []string{"XA END " + xid, "XA COMMIT " + xid + " ONE PHASE"},
			savepoint: name,
		}
	case s.Opaque(): // after START TRANSACTION, a procedure could not choose its isolation level
		return &transaction{
			begin: []string{"SET autocommit = 0", "SAVEPOINT " + name}, commit: []string{"COMMIT"}, savepoint: name,
		}
	}
	return nil
}

// write is one statement that may change something.
type write struct {
	*conn
	request   driver.Request
	statement sqltext.Statement
	feed      *driver.Feed
	// written is set where a Session asks for the rows that the statement writes.
	written *driver.Written
	// serial is then the table's AUTO_INCREMENT column, if it has one.
	serial string
}

func (w write) run(ctx context.Context) error {
	tx := transactionFor(w.statement)
	if tx == nil {
		return w.runBare(ctx)
	}
	undoable, err := w.undoable(ctx)
	if err != nil {
		return err
	}
	if err := w.inside(ctx, tx, undoable); err != nil {
		return err
	}
	return w.commit(ctx, tx.commit...)
}

// inside runs the statement in a transaction, which it leaves open unless the statement fails.
func (w write) inside(ctx context.Context, tx *transaction, undoable bool) error {
	if err := w.exec(ctx, tx.begin...); err != nil {
		return err
	}
	late, done := w.outlive(ctx)
	defer done()
	stop := w.killWhenDone(ctx, late)
	err := w.apply(late)
	stop()
	if err == nil {
		err = w.request.CheckAffected(w.feed.Affected)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return w.undo(ctx, late, tx, undoable, err)
	}
	return nil
}

// runBare runs a statement that commits by itself.
func (w write) runBare(ctx context.Context) error {
	err := w.apply(ctx)
	switch {
	case unsure(err):
		return driver.ErrUnknown
	case w.mariaDB && w.statement.Stepwise() && mayFollowAStep(err):
		return driver.Partial(w.explain(context.WithoutCancel(ctx), err), leftByStep)
	}
	return err
}

// mayFollowAStep leaves out the errors of syntax and of privileges, which come first.
func mayFollowAStep(err error) bool {
	switch errorNumber(err) {
	case 0, 1044, 1064, 1142, 1227:
		return false
	}
	return true
}

// commit outlives the call's context: a cancel would only turn a known outcome into an unknown one.
func (c *conn) commit(ctx context.Context, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), driver.ConnectTimeout)
	defer cancel()
	err := c.exec(ctx, statements...)
	if unsure(err) {
		return driver.ErrUnknown
	}
	return err
}

// outlive returns a context that ends stopTime after ctx. The library drops its connection when a context ends.
func (w write) outlive(ctx context.Context) (late context.Context, done func()) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopTime, cancel) })
	return late, func() {
		stop()
		cancel()
	}
}

// killWhenDone interrupts the running statement when ctx ends, and keeps its session.
func (w write) killWhenDone(ctx, late context.Context) (stop func()) {
	sent := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		w.kill(late, "QUERY")
		close(sent)
	})
	return func() {
		if !unwatch() {
			<-sent
		}
	}
}

// undoable reports whether a rollback would undo the statement, as far as its text shows.
// It refuses a statement that depends on a rollback and has none.
func (w write) undoable(ctx context.Context) (bool, error) {
	s := w.statement
	if !s.ChangesRows() && !s.Compound() {
		return !s.Opaque(), nil
	}
	name, err := w.tableWithoutRollback(ctx, s.Names())
	found := name != ""
	switch {
	case err != nil:
		return false, err
	case found && s.Compound():
		return false, errBlockNoRollback
	case found && w.request.MaxAffected != nil:
		return false, errNoRollback
	}
	return !found, nil
}

// tableWithoutRollback returns one of the names that is such a table, or "".
func (c *conn) tableWithoutRollback(ctx context.Context, names []string) (string, error) {
	query := `SELECT t.table_name FROM information_schema.tables t
		JOIN information_schema.engines e ON e.engine = t.engine
		WHERE e.transactions <> 'YES' AND t.table_type <> 'SEQUENCE' AND t.table_schema = DATABASE()`
	var args []sqldriver.NamedValue
	if len(names) <= maxNames {
		var marks string
		marks, args = nameList(names)
		query += " AND t.table_name IN " + marks
	}
	rows, err := c.query(ctx, query+" LIMIT 1", args...)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

// undo rolls back after cause, and returns an error that says what has stayed.
func (w write) undo(ctx, late context.Context, tx *transaction, undoable bool, cause error) error {
	left, known := w.rollBack(late, tx)
	switch {
	case left != "":
		return driver.Partial(w.describe(ctx, cause), left)
	case !known && !undoable:
		return driver.ErrUnknown
	case w.meter.exceeded:
		return driver.ErrRowTooLarge
	case errorNumber(cause) == insideXA:
		return errBlockCommits
	}
	return cause
}

// rollBack asks the server what a rollback could not undo: a view, a trigger or a routine
// can reach a table without transactions that the statement does not name.
func (w write) rollBack(ctx context.Context, tx *transaction) (left string, known bool) {
	if w.busy {
		return "", false
	}
	rollback := "ROLLBACK"
	if tx.savepoint != "" {
		rollback += " TO SAVEPOINT " + tx.savepoint // closing the session ends the transaction
	}
	err := w.exec(ctx, rollback)
	if errorNumber(err) == noSuchSavepoint && !w.statement.Compound() {
		return leftByCommit, true
	}
	if err != nil {
		return "", false
	}
	warnings, err := w.query(ctx, "SHOW WARNINGS")
	for _, warning := range warnings {
		if warning[1] == strconv.Itoa(incompleteRollback) {
			return leftInTable, true
		}
	}
	return "", err == nil
}

// describe words the cause of a write's failure without a claim that nothing was changed.
func (w write) describe(ctx context.Context, cause error) error {
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case errorNumber(cause) == 0 && w.request.MaxAffected != nil:
		return errors.New("the statement changed more rows than max_affected_rows")
	}
	return w.explain(ctx, cause)
}
