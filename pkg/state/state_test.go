package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

const key = "a key for these tests only"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, key secret.Value) (*Store, *File, error) {
	t.Helper()
	file, err := OpenFile(path)
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	sealer, err := secret.NewSealer(key)
	must(t, err)
	store, err := New(file, sealer)
	return store, file, err
}

func fresh(t *testing.T) (*Store, *File, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.db")
	store, file, err := open(t, path, key)
	must(t, err)
	return store, file, path
}

func TestValuesAreKeptWholeAndSealed(t *testing.T) {
	type login struct {
		Token secret.Value
		Raw   json.RawMessage
	}
	store, file, path := fresh(t)
	saved := login{"marked-token", []byte(`{"n":9007199254740993,"s":"<marked>"}`)}
	must(t, store.Put("logins", "a", saved))
	must(t, file.Close())
	if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("marked")) {
		t.Fatal("the file shows a value")
	}
	store, _, err := open(t, path, key)
	must(t, err)
	var got login
	found, err := store.Get("logins", "a", &got)
	if !found || got.Token != saved.Token || !bytes.Equal(got.Raw, saved.Raw) {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestAValueCannotBeMovedToAnotherKey(t *testing.T) {
	store, file, _ := fresh(t)
	must(t, store.Put("logins", "a", 1))
	must(t, file.Transact(true, func(tx RawTx) error {
		sealed, _ := tx.Get("logins", "a")
		return tx.Put("logins", "b", bytes.Clone(sealed))
	}))
	err := store.View(func(tx *Tx) error { return Scan(tx, "logins", "", func(string, int) bool { return true }) })
	if !errors.Is(err, secret.ErrWrongKey) {
		t.Fatalf("got %v", err)
	}
}

func TestScanDeleteAndRollback(t *testing.T) {
	store, _, _ := fresh(t)
	list := func(bucket, prefix string, limit int) string {
		var seen []string
		must(t, store.View(func(tx *Tx) error {
			return Scan(tx, bucket, prefix, func(key string, v int) bool {
				seen = append(seen, fmt.Sprint(key, "=", v))
				return len(seen) < limit
			})
		}))
		return strings.Join(seen, " ")
	}
	for i, key := range []string{"b/2", "a", "b/1", "c"} {
		must(t, store.Put("x", key, i))
	}
	undo := errors.New("undo")
	err := store.Update(func(tx *Tx) error {
		must(t, tx.Delete("x", "a"))
		must(t, tx.Put("y", "a", 1))
		return undo
	})
	if !errors.Is(err, undo) {
		t.Fatalf("got %v", err)
	}
	got := []string{list("x", "b/", 9), list("x", "", 1), list("y", "", 9)}
	must(t, store.Update(func(tx *Tx) error {
		must(t, tx.DeletePrefix("x", "b/"))
		return tx.Delete("none", "a")
	}))
	if all := strings.Join(append(got, list("x", "", 9)), "|"); all != "b/1=2 b/2=0|a=1||a=1 c=3" {
		t.Fatal(all)
	}
}

func TestAStoreThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	_, file, path := fresh(t)
	must(t, file.Close())
	refused := func(key secret.Value, want string) {
		t.Helper()
		before, _ := os.ReadFile(path)
		_, file, err := open(t, path, key)
		must(t, file.Close())
		if after, _ := os.ReadFile(path); !strings.Contains(fmt.Sprint(err), want) || !bytes.Equal(before, after) {
			t.Errorf("got %v, or the file changed", err)
		}
	}
	refused(key+"!", "another key")

	_, file, _ = open(t, path, key)
	must(t, file.Transact(true, func(tx RawTx) error {
		return tx.Put(metaBucket, "format", fmt.Append(nil, formatVersion+1))
	}))
	must(t, file.Close())
	refused(key, fmt.Sprintf("format %d, and this release reads up to format %d", formatVersion+1, formatVersion))

	must(t, os.WriteFile(path, bytes.Repeat([]byte("junk"), 8192), 0o600))
	if _, err := OpenFile(path); !strings.Contains(fmt.Sprint(err), path) {
		t.Errorf("a damaged file gave %v", err)
	}
}
