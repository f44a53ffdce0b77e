package connector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/state"
)

const (
	callBucket    = "kit.calls"
	callAgeBucket = "kit.calls.age" // "<start time>/<key>", so the oldest come first
	callTTL       = 24 * time.Hour
	sweepBatch    = 10_000
)

var errNotRecorded = errors.New("the call could not be recorded")

// journal makes a call with an effect run at most once for its id.
type journal struct {
	store   *state.Store
	mu      sync.Mutex
	running map[string]chan struct{}
}

// record is written before a call runs, and again, with Done, after it.
type record struct {
	Fingerprint string          `json:"fingerprint"`
	Done        bool            `json:"done,omitempty"`
	Result      json.RawMessage `json:"result,omitempty"`
	Error       *protocol.Error `json:"error,omitempty"`
}

func newJournal(store *state.Store) *journal {
	return &journal{store: store, running: map[string]chan struct{}{}}
}

// once returns the recorded outcome of key, waiting for it if need be. With no record it calls
// prepare, and unless that fails, notes the call, runs what prepare returned, and notes the outcome.
func (j *journal) once(ctx context.Context, key, fingerprint string, prepare func() (func() (json.RawMessage, error), error)) (json.RawMessage, error) {
	release, err := j.acquire(ctx, key)
	if err != nil {
		return nil, err
	}
	defer release()
	var r record
	found, err := j.store.Get(callBucket, key, &r)
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeOutcomeUnknown, "the connector cannot read its record of calls")
	}
	if found {
		return r.replay(fingerprint)
	}
	run, err := prepare()
	if err != nil {
		return nil, err
	}
	ageKey := fmt.Sprintf("%013d/%s", time.Now().UnixMilli(), key)
	err = j.store.Update(func(tx *state.Tx) (err error) {
		// Asked again, for a store that several processes share.
		if found, err = tx.Get(callBucket, key, &r); found || err != nil {
			return err
		}
		return errors.Join(tx.Put(callBucket, key, record{Fingerprint: fingerprint}), tx.Put(callAgeBucket, ageKey, true))
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotRecorded, err)
	}
	if found {
		return r.replay(fingerprint)
	}
	result, err := run()
	failure, _ := errors.AsType[*protocol.Error](err)
	// If this commit fails the caller still gets the outcome, and a repeat gets outcome_unknown.
	_ = j.store.Update(func(tx *state.Tx) error {
		if failure != nil && failure.Retryable { // nothing happened, so the id stays free
			return errors.Join(tx.Delete(callBucket, key), tx.Delete(callAgeBucket, ageKey))
		}
		return tx.Put(callBucket, key, record{Fingerprint: fingerprint, Done: true, Result: result, Error: failure})
	})
	return result, err
}

func (r record) replay(fingerprint string) (json.RawMessage, error) {
	switch {
	case r.Fingerprint != fingerprint:
		return nil, protocol.Errorf(protocol.CodeCallConflict, "this tool_call_id was already used for a different call")
	case !r.Done:
		return nil, protocol.Errorf(protocol.CodeOutcomeUnknown, "the connector stopped while this call was running, so it may or may not have taken effect")
	case r.Error != nil:
		return nil, r.Error
	}
	return r.Result, nil
}

func (j *journal) acquire(ctx context.Context, key string) (release func(), err error) {
	for {
		j.mu.Lock()
		done, taken := j.running[key]
		if !taken {
			done = make(chan struct{})
			j.running[key] = done
		}
		j.mu.Unlock()
		if !taken {
			return func() {
				j.mu.Lock()
				delete(j.running, key)
				j.mu.Unlock()
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			// The same cancellation has reached the first call, which is about to say how it ended.
			select {
			case <-done:
			case <-time.After(4 * time.Second):
				return nil, protocol.Errorf(protocol.CodeOutcomeUnknown, "the call was canceled, and has not yet ended")
			}
		}
	}
}

func (j *journal) sweep(now time.Time) error {
	cutoff := fmt.Sprintf("%013d/", now.Add(-callTTL).UnixMilli())
	for {
		var old []string
		err := j.store.Update(func(tx *state.Tx) error {
			err := tx.Keys(callAgeBucket, "", func(key string) bool {
				if key < cutoff {
					old = append(old, key)
				}
				return key < cutoff && len(old) < sweepBatch
			})
			for _, key := range old {
				err = errors.Join(err, tx.Delete(callAgeBucket, key), tx.Delete(callBucket, key[len(cutoff):]))
			}
			return err
		})
		if err != nil || len(old) < sweepBatch {
			return err
		}
	}
}
