package im

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
)

func testCommitter(t *testing.T) *committer {
	file, err := state.OpenFile(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	sealer, _ := secret.NewSealer(secret.Generate())
	store, err := state.New(file, sealer)
	if err != nil {
		t.Fatal(err)
	}
	return newCommitter(store)
}

func awaitQueued(t *testing.T, c *committer, n int) {
	t.Helper()
	connectortest.Eventually(t, "the writes to queue", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.queued) == n
	})
}

func TestWritesShareACommitButNotAFailure(t *testing.T) {
	t.Parallel()
	c := testCommitter(t)
	for _, bad := range []int{-1, 2} {
		var all sync.WaitGroup
		transactions := map[*state.Tx]bool{}
		c.leader <- struct{}{}
		for i := range 5 {
			commit := c.commit
			if i == 0 {
				commit = c.commitLate
			}
			all.Go(func() {
				key := fmt.Sprint(bad, i)
				err := commit(func(tx *state.Tx) error {
					transactions[tx] = true
					if err := tx.Put("b", key, i); err != nil || i != bad {
						return err
					}
					return errGone
				})
				if stored, _ := c.store.Get("b", key, new(int)); stored != (i != bad) || stored != (err == nil) {
					t.Errorf("write %d: stored is %v, with the error %v", i, stored, err)
				}
			})
		}
		awaitQueued(t, c, 5)
		<-c.leader
		all.Wait()
		if bad < 0 && len(transactions) != 1 {
			t.Errorf("five writes took %d transactions", len(transactions))
		}
	}
}

func TestALateWriteCommitsAloneIfNoOtherComes(t *testing.T) {
	t.Parallel()
	c := testCommitter(t)
	err := c.commitLate(func(tx *state.Tx) error { return tx.Put("b", "key", 1) })
	if stored, _ := c.store.Get("b", "key", new(int)); err != nil || !stored {
		t.Errorf("stored is %v, with the error %v", stored, err)
	}
}
