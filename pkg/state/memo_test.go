package state

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestAMemoFollowsWritesThatItWasNotToldOf(t *testing.T) {
	for name, wrap := range map[string]func(Backend) Backend{
		"a file":          func(b Backend) Backend { return b },
		"another backend": func(b Backend) Backend { return struct{ Backend }{b} },
	} {
		t.Run(name, func(t *testing.T) {
			store, _, err := open(t, filepath.Join(t.TempDir(), "state.db"), key)
			must(t, err)
			followWrites(t, store, NewMemo[*string](&Store{wrap(store.backend), store.sealer}, "b"))
		})
	}
}

func followWrites(t *testing.T, store *Store, m *Memo[*string]) {
	for _, want := range []string{"one", "two"} {
		must(t, store.Put("b", "k", want))
		first, found, err := m.Get("k")
		must(t, store.Put("b", "other", want))
		if again, _, _ := m.Get("k"); err != nil || !found || *first != want || again != first {
			t.Fatalf("got %v and %v, %v", first, again, err)
		}
	}
	must(t, store.Update(func(tx *Tx) (err error) {
		for i := 0; i <= maxMemos && err == nil; i++ {
			err = tx.Put("b", fmt.Sprint(i), "v")
		}
		must(t, err)
		return tx.Delete("b", "k")
	}))
	if v, found, err := m.Get("k"); v != nil || found || err != nil {
		t.Errorf("after a delete: %v, %v, %v", v, found, err)
	}
	for i := 0; i <= maxMemos; i++ {
		if _, found, _ := m.Get(fmt.Sprint(i)); !found || len(m.known) > maxMemos {
			t.Fatalf("value %d: found %v, with %d kept", i, found, len(m.known))
		}
	}
}
