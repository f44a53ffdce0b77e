package storage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	// lateDelay leaves room for the commit inside the 100 ms that an audit row of a read may be late.
	lateDelay = 40 * time.Millisecond
	lateRetry = time.Second
	maxLate   = 4096
)

// lateWrites is the records of reads, which may be committed a little after their answer. Each stays until it is on disk.
type lateWrites struct {
	mu  sync.Mutex
	fns []func(context.Context, *Tx) error
	// timed means that a flush is coming.
	timed bool
}

// WriteLate commits fn within 100 ms, and ahead of any later Write, so that the audit log keeps the order
// of events. If the database cannot take writes, they are kept and tried again; once 4,096 wait, WriteLate fails.
func (s *Store) WriteLate(fn func(context.Context, *Tx) error) error {
	if len(s.lateWaiting()) >= maxLate {
		if s.Flush(); len(s.lateWaiting()) >= maxLate {
			return errors.New("the audit log cannot be written")
		}
	}
	s.late.mu.Lock()
	defer s.late.mu.Unlock()
	if s.late.fns = append(s.late.fns, fn); !s.late.timed {
		s.late.timed = true
		time.AfterFunc(lateDelay, s.flushOnTime)
	}
	return nil
}

func (s *Store) lateWaiting() []func(context.Context, *Tx) error {
	s.late.mu.Lock()
	defer s.late.mu.Unlock()
	return s.late.fns
}

// Flush commits what WriteLate has been given so far.
func (s *Store) Flush() { _ = s.flush() }

func (s *Store) flush() error {
	if len(s.lateWaiting()) == 0 {
		return nil
	}
	return s.Write(s.ctx, func(context.Context, *Tx) error { return nil })
}

func (s *Store) flushOnTime() {
	next := lateDelay
	if err := s.flush(); err != nil && s.ctx.Err() == nil {
		s.log.Error("cannot write the records of reads", zap.String("reason", Reason(err)))
		next = lateRetry
	}
	s.late.mu.Lock()
	defer s.late.mu.Unlock()
	if s.late.timed = len(s.late.fns) > 0 && s.ctx.Err() == nil; s.late.timed {
		time.AfterFunc(next, s.flushOnTime)
	}
}

// lateWrite returns the write with which a batch begins, or nil. Only the commit loop calls it.
func (s *Store) lateWrite() *write {
	fns := s.lateWaiting()
	if len(fns) == 0 {
		return nil
	}
	return &write{done: make(chan struct{}), fn: func(ctx context.Context, tx *Tx) error {
		for _, fn := range fns {
			if err := fn(ctx, tx); err != nil {
				s.log.Error("cannot write the record of a read", zap.String("reason", Reason(err)))
				return err
			}
		}
		tx.AfterCommit(func() {
			s.late.mu.Lock()
			defer s.late.mu.Unlock()
			s.late.fns = slices.Clone(s.late.fns[len(fns):])
		})
		return nil
	}}
}
