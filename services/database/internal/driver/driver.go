// Package driver is the contract between the tools and a database engine.
// Each subpackage implements it for one vendor.
package driver

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

const (
	// MaxRowBytes is the largest row that any call reads into memory. It is less than
	// one MySQL packet, beyond which the client library copies a row again and again.
	MaxRowBytes = 15 << 20
	// ConnectTimeout bounds a connection attempt, and the effort to stop an abandoned statement.
	ConnectTimeout = 10 * time.Second
)

// Driver is one account's access to one database. It connects on demand, and is safe for concurrent use.
// Its errors are a context's error or an *Error, which is safe to show.
type Driver interface {
	// Run runs one statement in a session that no other call has marked. When ctx ends, it
	// stops the statement on the server. A write that fails has had no effect, unless the
	// error's Kind is OutcomeUnknown.
	Run(ctx context.Context, r Request, sink Sink) (Outcome, error)
	// Tables lists the tables and views that the account can see, without their details.
	Tables(ctx context.Context) ([]Table, error)
	// Describe fills in the columns, keys and indexes of tables that Tables returned.
	Describe(ctx context.Context, tables []Table) error
	// Close is called after the last call has returned.
	Close()
}

// Target is where a database is and who logs in to it. No part of it may be shown.
type Target struct {
	// Host is a name, an address, or the path of a Unix socket.
	Host     string
	Port     int
	Database string
	// Path is the file of a SQLite database.
	Path     string
	User     string
	Password secret.Value
	// TLS is nil for plain text. With TLSOptional, a server that has no TLS is accepted too.
	TLS         *tls.Config
	TLSOptional bool

	Writable       bool
	MaxConnections int
	// Timeout is the callers' limit on a statement. Servers are given a slightly longer
	// one, which holds even if this process dies.
	Timeout time.Duration
}

// ServerTimeout is the limit that the server enforces.
func (t Target) ServerTimeout() time.Duration { return t.Timeout + time.Second }

// Request is one statement.
type Request struct {
	SQL string
	// Params are JSON values, with their numbers unrounded.
	Params []json.RawMessage
	// Write permits changes, and commits them.
	Write bool
	// MaxAffected, if set, rolls back a write that changes more rows.
	MaxAffected *int
	// MaxRowBytes is the size beyond which a row is not read.
	MaxRowBytes int
}

// Outcome is what a statement did.
type Outcome struct {
	// Columns is complete only here: a type's name may be found after the rows.
	Columns []Column
	// Truncated means that the sink refused a row, or that one was too large to read.
	Truncated bool
	Affected  int64
}

// Column is a column of a result.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Sink takes a result while it is read.
type Sink interface {
	// Columns is called before the first row, if the statement has a result.
	Columns(columns []Column)
	// Row must not keep the cells or their bytes. After it returns false it is not called
	// again: a read then stops, and a write goes on to its end.
	Row(cells []Cell) bool
}

// Cell is a value as the engine wrote it.
type Cell struct {
	Kind Kind
	// Array means that Data is a PostgreSQL array literal with elements of the Kind.
	Array bool
	Data  []byte
}

// Kind says how to read a cell.
type Kind uint8

// The kinds of cells. All but Null and Binary are text.
const (
	Text Kind = iota
	Null
	Integer
	Float
	Decimal
	// Bool is t or f.
	Bool
	Binary
)

// Feed passes rows to a Sink until the first one that is refused or lost.
type Feed struct {
	Outcome
	Sink Sink
}

// Start announces the columns.
func (f *Feed) Start(columns []Column) {
	f.Columns = columns
	f.Sink.Columns(columns)
}

// Row reports whether more rows are wanted.
func (f *Feed) Row(cells []Cell) bool {
	f.Truncated = f.Truncated || !f.Sink.Row(cells)
	return !f.Truncated
}
