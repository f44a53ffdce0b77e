package storage

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
)

// maxJobStatements is above the number of River's queries. Some differ with the length of a list.
const maxJobStatements = 64

// jobConnector makes SQLite connections that keep River's statements prepared. River sends
// each as text, and they are so long that parsing them took a quarter of a busy server's time.
type jobConnector struct{ driver.Connector }

// sqliteConn is what database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

func (c jobConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &jobConn{conn.(sqliteConn), map[string]*jobStatement{}}, nil
}

// jobConn needs no lock, because database/sql uses a connection and its rows under one.
type jobConn struct {
	sqliteConn
	statements map[string]*jobStatement
}

type jobStatement struct {
	driver.Stmt
	// reading is set while the statement has open rows.
	reading bool
}

// prepared returns nil for a query that is to run as usual, which also reports any error in it.
func (c *jobConn) prepared(ctx context.Context, query string, args []driver.NamedValue) *jobStatement {
	s := c.statements[query]
	if s == nil && len(args) > 0 && len(c.statements) < maxJobStatements && strings.Contains(query, "river_") {
		if stmt, err := c.PrepareContext(ctx, query); err == nil {
			s = &jobStatement{Stmt: stmt}
			c.statements[query] = s
		}
	}
	if s == nil || s.reading {
		return nil
	}
	return s
}

func (c *jobConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if s := c.prepared(ctx, query, args); s != nil {
		return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
	}
	return c.sqliteConn.ExecContext(ctx, query, args)
}

func (c *jobConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s := c.prepared(ctx, query, args)
	if s == nil {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	rows, err := s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, err
	}
	s.reading = true
	return jobRows{rows, s}, nil
}

func (c *jobConn) Close() (err error) {
	for _, s := range c.statements {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}

type jobRows struct {
	driver.Rows
	of *jobStatement
}

func (r jobRows) Close() error {
	r.of.reading = false
	return r.Rows.Close()
}
