package mysql

import (
	"context"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

var errPlanRunsCode = driver.Errorf(driver.Refused, "the server plans a write only where it could write, and to plan "+
	"this one it may run a stored function, a view or a sequence; nothing was run. "+
	"Explain a SELECT with the same WHERE, or use db_execute_sql")

func (c *conn) read(ctx context.Context, r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	// MariaDB lets DDL through a read-only transaction, but not through a read-only session.
	if err := c.exec(ctx, "SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	_, err := c.stream(ctx, s.Text, arguments(r), r.MaxRowBytes, feed, false)
	if errorNumber(err) == readOnlyTransaction && s.PlansWrite() {
		err = c.planWrite(ctx, r, s, feed)
	}
	if c.meter.exceeded {
		feed.Truncated = true
		return nil
	}
	if err == nil && !c.busy {
		c.collectWarnings(ctx, feed)
	}
	return err
}

// planWrite runs an EXPLAIN that a read-only transaction has refused. Planning changes nothing, but it can
// evaluate stored code, whose writes to a table without transactions no rollback would undo.
func (c *conn) planWrite(ctx context.Context, r driver.Request, s sqltext.Statement, feed *driver.Feed) error {
	names := s.Names()
	if len(names) > maxNames {
		return errPlanRunsCode
	}
	marks, args := nameList(names)
	for _, query := range []string{
		"SELECT 1 FROM information_schema.routines WHERE routine_type <> 'PROCEDURE' AND routine_name IN ",
		"SELECT 1 FROM information_schema.tables WHERE table_type IN ('VIEW', 'SEQUENCE') " +
			"AND table_schema <> 'sys' AND table_name IN ",
	} {
		rows, err := c.query(ctx, query+marks+" LIMIT 1", args...)
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return errPlanRunsCode
		}
	}
	// The transaction is never committed.
	if err := c.exec(ctx, "START TRANSACTION READ WRITE"); err != nil {
		return err
	}
	_, err := c.stream(ctx, s.Text, arguments(r), r.MaxRowBytes, feed, false)
	return err
}

// collectWarnings adds those of the last statement. The result is good without them.
func (c *conn) collectWarnings(ctx context.Context, feed *driver.Feed) {
	warnings, _ := c.query(ctx, "SHOW WARNINGS")
	for _, w := range warnings {
		feed.AddMessage(w[0] + " " + w[1] + ": " + c.target.Message(w[2], ""))
	}
}
