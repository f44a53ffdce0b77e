package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"go.uber.org/zap"
)

// An audit row commits with its event, into audit_unchained, so that no write waits for the chain.
// Shortly afterwards one transaction at a time moves such rows to the end of the chain.

const (
	// chainDelay gathers rows, and leaves room for the commit inside the 100 ms that a read's record may be late.
	chainDelay = 40 * time.Millisecond
	chainRetry = time.Second
	chainBatch = 500
	// chainBatchBytes ends a batch early. One that cannot be stored in time would be tried again for ever.
	chainBatchBytes = 8 << 20
	// maxReadRecords bounds the records of reads that wait in memory.
	maxReadRecords = 4096
)

// actionAltered is the row that the chain gets when it finds that someone has changed what it builds on.
const actionAltered = "audit.altered"

var chainScope = OnKey("", "audit chain").ForUpkeep()

// unchainedRow is an audit row without its Seq. Its Hash is the waitingHash.
type unchainedRow struct {
	id string
	core.AuditEntry
	// inMemory marks the record of a read, which has no row in audit_unchained. It may have a call to store.
	inMemory bool
	call     *core.Call
}

var unchained = newTable("audit_unchained", "request.audit_row_not_found", 1,
	func(_ *Store, row *unchainedRow) []field {
		return append([]field{{"id", &row.id}}, auditFields(&row.AuditEntry)...)
	})

// chain is this process's part in chaining.
type chain struct {
	key chainKey
	// process keeps the ids of two replicas apart.
	process string
	// wake asks for a pass, and busy is held during one.
	wake, busy chan struct{}
	// used means that this process has asked for a pass.
	used atomic.Bool
	// unconfirmed is set while the commit of this process's latest batch has had no answer. Busy guards it.
	unconfirmed *sentBatch

	mu       sync.Mutex
	lastNano int64
	reads    []unchainedRow
}

// sentBatch is a batch whose commit has been asked for.
type sentBatch struct {
	head chainHead
	// reads is how many of the records in memory it holds.
	reads int
}

func newChain() chain {
	return chain{process: rand.Text()[:8], wake: make(chan struct{}, 1), busy: make(chan struct{}, 1)}
}

// nextID returns an id that sorts after all earlier ones. The caller holds mu.
func (c *chain) nextID() string {
	c.lastNano = max(c.lastNano+1, time.Now().UnixNano())
	return fmt.Sprintf("%019d%s", c.lastNano, c.process)
}

func (c *chain) askForPass() {
	c.used.Store(true)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *chain) waitingReads() []unchainedRow {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reads
}

// confirm forgets the records of reads that the latest batch has stored.
func (c *chain) confirm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads = slices.Clone(c.reads[c.unconfirmed.reads:])
	c.unconfirmed = nil
}

// Audit adds a row to the audit log. It needs no scope.
func (tx *Tx) Audit(ctx context.Context, e core.AuditEntry) error {
	c := &tx.store.chain
	row := unchainedRow{AuditEntry: tx.completeEntry(e)}
	c.mu.Lock()
	row.id = c.nextID()
	c.mu.Unlock()
	row.Hash = c.key.waitingHash(row)
	tx.AfterCommit(c.askForPass)
	return unchained.insert(ctx, tx, &row)
}

// RecordRead stores the audit row of a read within 100 ms, and with it the finished call, if that is not nil.
// If the database cannot take writes, records are kept and tried again. Once 4,096 wait, RecordRead fails.
func (s *Store) RecordRead(ctx context.Context, e core.AuditEntry, call *core.Call) error {
	if s.ctx.Err() != nil {
		return errClosed
	}
	c := &s.chain
	if len(c.waitingReads()) >= maxReadRecords {
		err := s.ChainAudit(ctx)
		if err != nil && len(c.waitingReads()) >= maxReadRecords {
			return errors.New("the audit log cannot be written")
		}
	}
	row := unchainedRow{AuditEntry: s.completeEntry(e), inMemory: true, call: call}
	c.mu.Lock()
	row.id = c.nextID()
	c.reads = append(c.reads, row)
	c.mu.Unlock()
	c.askForPass()
	return nil
}

// ChainAudit chains every audit row that any replica has committed so far, and stores this process's records
// of reads. Call it before reading the audit log.
func (s *Store) ChainAudit(ctx context.Context) error {
	select {
	case s.chain.busy <- struct{}{}:
		defer func() { <-s.chain.busy }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if len(s.chain.waitingReads()) == 0 {
		waiting, err := s.hasRows(ctx, unchained.name)
		if err != nil || !waiting {
			return err
		}
	}
	for more := true; more; {
		err := s.Write(ctx, chainScope, func(ctx context.Context, tx *Tx) (err error) {
			more, err = tx.chainBatch(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) chainInBackground() {
	for {
		select {
		case <-s.chain.wake:
		case <-s.ctx.Done():
			return
		}
		if !s.pause(chainDelay) {
			return
		}
		if err := s.ChainAudit(s.ctx); err != nil && s.ctx.Err() == nil {
			s.log.Error("cannot chain the audit log", zap.String("reason", Reason(err)))
			s.chain.askForPass()
			s.pause(chainRetry)
		}
	}
}

// chainAtClose leaves the rows of others alone, so that a command which only reads changes nothing.
func (s *Store) chainAtClose() {
	if !s.chain.used.Swap(false) || s.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, statementTime)
	defer cancel()
	if err := s.ChainAudit(ctx); err != nil {
		s.log.Error("cannot chain the audit log", zap.String("reason", Reason(err)))
	}
}
