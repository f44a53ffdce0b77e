package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/xagent-fleet/xagent/services/database/internal/core/sqltext"
	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

// commitTime is how long the answer to a COMMIT is awaited after the call has ended.
const commitTime = 10 * time.Second

// call is one request on one connection. A pooler lends the session to another client as soon as it is
// outside a transaction and has answered everything, so the clean-up is always sent with the transaction's end.
type call struct {
	driver.Request
	*conn
	target    *driver.Target
	statement sqltext.Statement
	feed      driver.Feed
	// marksSession closes the session afterwards. standalone runs a write outside a transaction.
	marksSession, standalone bool
	// begun is set once the statement may have started, and described until its tag has come.
	begun, described bool
	tag              string

	paramOIDs []uint32
	oids      []uint32
	shapes    []driver.Cell
	cells     []driver.Cell
	drained   int
}

func (c *call) run(ctx context.Context) error {
	if c.Write {
		return c.write(ctx)
	}
	defer c.watch(ctx)()
	err := c.read()
	switch {
	case c.feed.Truncated && err != nil:
		c.spoiled = true
		return nil
	case c.feed.Truncated:
		_ = c.wire.SetReadDeadline(time.Time{})
	case err != nil:
		c.rollBack()
	}
	return err
}

// read takes one round trip. There is no limit on Execute, because that would turn parallel plans off.
// The rollback undoes what a read-only transaction lets through.
func (c *call) read() error {
	c.queue("BEGIN READ ONLY")
	c.queueSettings("SET LOCAL ")
	params, err := c.params()
	if err != nil {
		return err
	}
	c.queueStatement(params)
	c.queue("ROLLBACK")
	c.queueCleanUp()
	return c.exchange()
}

func (c *call) write(ctx context.Context) error {
	stop := c.watch(ctx)
	err := c.apply()
	if err == nil {
		c.count()
		err = c.CheckAffected(c.feed.Affected)
	}
	ended := c.standalone && c.begun
	if err != nil && !ended {
		c.rollBack()
	}
	inTime := stop()
	switch {
	case ended && unsure(err):
		return driver.ErrUnknown
	case ended || err != nil:
		return err
	case !inTime:
		return ctx.Err()
	}
	return c.commit(ctx)
}

// apply runs a write up to its COMMIT.
func (c *call) apply() error {
	// A round trip of its own proves the connection before anything is at stake.
	c.queue("BEGIN", "SET LOCAL idle_in_transaction_session_timeout = "+c.idleLimit)
	c.queueSettings("SET LOCAL ")
	if err := c.exchange(); err != nil {
		return err
	}
	params, err := c.params()
	if err != nil {
		return err
	}
	c.begun = true
	if !c.standalone {
		c.queueStatement(params)
		err = c.exchange()
		if !refusesTransaction(err) || c.MaxAffected != nil {
			return err
		}
		c.standalone = true
	}
	c.queue("ROLLBACK", "BEGIN")
	c.queueSettings("SET ")
	c.queue("COMMIT")
	c.queueStatement(params)
	return c.finish()
}

// refusesTransaction recognizes VACUUM, CREATE INDEX CONCURRENTLY and their like, which have done nothing yet.
func refusesTransaction(err error) bool {
	e, reported := errors.AsType[*pgconn.PgError](err)
	return reported && e.Routine == "PreventInTransactionBlock"
}

// commit outlives the call's context: a cancel would only turn a known outcome into an unknown one.
func (c *call) commit(ctx context.Context) error {
	_ = c.wire.SetDeadline(time.Time{})
	late, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(commitTime, giveUp) })()
	defer c.watch(late)()
	c.queue("COMMIT")
	err := c.finish()
	if unsure(err) {
		return driver.ErrUnknown
	}
	return err
}

// finish sends what is queued, which ends the transaction, and cleans the session even if that fails.
func (c *call) finish() error {
	c.queueSync()
	c.queueCleanUp()
	err := c.exchange()
	if c.awaited != 1 || c.receive() != nil {
		c.spoiled = true
	}
	return err
}

// rollBack cleans the session, or marks it to be closed.
func (c *call) rollBack() {
	if c.busy() {
		return
	}
	c.queue("ROLLBACK")
	c.queueCleanUp()
	if c.exchange() != nil {
		c.spoiled = true
	}
}

func (c *call) queueCleanUp() {
	c.queue("DISCARD ALL")
	if c.marksSession {
		c.queue("BEGIN") // a pooler closes the session of a client that leaves in a transaction
	}
}

// count reads the number of changed rows from the tag. The tag of a query ends in a number too.
func (c *call) count() {
	at := strings.LastIndexByte(c.tag, ' ')
	n, err := strconv.ParseInt(c.tag[at+1:], 10, 64)
	created := strings.HasPrefix(c.tag, "SELECT") && c.feed.Columns == nil // by CREATE TABLE AS or SELECT INTO
	if err == nil && (c.statement.Countable() || c.statement.FillsTable() || created) {
		c.feed.Affected = &n
		return
	}
	c.feed.Command = c.tag
}

// unsure reports whether the error leaves open if a commit happened.
func unsure(err error) bool {
	e, reported := errors.AsType[*pgconn.PgError](err)
	if !reported {
		return err != nil
	}
	fatal := cmp.Or(e.SeverityUnlocalized, e.Severity) != "ERROR"
	return fatal || fromPooler(e) || e.Code == "57014" || e.Code == "40003" || e.Code == "08007"
}

// queueStatement uses the extended protocol, in which the server refuses a second statement.
func (c *call) queueStatement(params [][]byte) {
	c.out.SendParse(&pgproto3.Parse{Query: c.SQL})
	c.queueExecution(params)
}

// queueExecution runs what was parsed last, and asks for its columns.
func (c *call) queueExecution(params [][]byte) {
	c.out.SendBind(&pgproto3.Bind{Parameters: params})
	c.out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	c.out.SendExecute(&pgproto3.Execute{})
}

// params encodes the parameters as text, and leaves their types to the server.
func (c *call) params() ([][]byte, error) {
	defer func() { c.paramOIDs = nil }()
	// A list is an array or a JSON value, according to its place in the statement.
	if slices.ContainsFunc(c.Params, isList) {
		c.queueDescription(c.SQL)
		if err := c.exchange(); err != nil {
			return nil, err
		}
	}
	return encodeParams(c.Params, c.paramOIDs), nil
}

// queueDescription asks for the types of a statement's parameters.
func (c *call) queueDescription(sql string) {
	c.out.SendParse(&pgproto3.Parse{Query: sql})
	c.out.SendDescribe(&pgproto3.Describe{ObjectType: 'S'})
	c.paramOIDs = []uint32{}
}

// giveBack keeps the connection for another call, unless something of this one may be left in it.
func (c *call) giveBack(loan *driver.Loan[*conn]) {
	if c.busy() || c.spoiled || c.marksSession {
		loan.Discard()
		return
	}
	loan.Keep()
}
