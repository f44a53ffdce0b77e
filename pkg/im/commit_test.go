package im

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/state"
)

func TestWritesShareACommitButNotAFailure(t *testing.T) {
	t.Parallel()
	file, err := state.OpenFile(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	sealer, _ := secret.NewSealer(secret.Generate())
	store, err := state.New(file, sealer)
	if err != nil {
		t.Fatal(err)
	}
	c := newCommitter(store)
	for _, bad := range []int{-1, 2} {
		var all sync.WaitGroup
		transactions := map[*state.Tx]bool{}
		c.leader <- struct{}{}
		for i := range 5 {
			all.Go(func() {
				key := fmt.Sprint(bad, i)
				err := c.commit(func(tx *state.Tx) error {
					transactions[tx] = true
					return errors.Join(tx.Put("b", key, i), map[bool]error{true: errGone}[i == bad])
				})
				if stored, _ := store.Get("b", key, new(int)); stored != (i != bad) || stored != (err == nil) {
					t.Errorf("write %d: stored is %v, with the error %v", i, stored, err)
				}
			})
		}
		connectortest.Eventually(t, "five writes", func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			return len(c.queued) == 5
		})
		<-c.leader
		if all.Wait(); bad < 0 && len(transactions) != 1 {
			t.Errorf("five writes took %d transactions", len(transactions))
		}
	}
}
