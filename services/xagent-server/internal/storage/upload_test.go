package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// It is not parallel, so that the allocations are its own.
func TestAFileIsStoredWithoutBeingHeldInMemory(t *testing.T) {
	const size = 32 << 20
	options := newOptions(t, "sqlite")
	s := open(t, options)
	change(t, s, func(ctx context.Context, tx *Tx) error { return tx.SaveUser(ctx, core.User{ID: "u1", Username: "one"}) })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f, err := s.Spool("large.bin", "", io.LimitReader(rand.Reader, size))
	must(t, err)
	defer f.Close()
	f.UserID = "u1"
	change(t, s, func(ctx context.Context, tx *Tx) error { return tx.AddFile(ctx, f) })
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; f.Size != size || allocated > size/4 {
		t.Errorf("a file of %d bytes took %d", f.Size, allocated)
	}
	if left, _ := filepath.Glob(filepath.Join(options.DataDir, ".spool-*")); len(left) > 0 {
		t.Errorf("a crash would leave %q", left)
	}
}

func TestSpoolTellsItsDiskFromItsSource(t *testing.T) {
	s := &Store{dataDir: t.TempDir()}
	if _, err := s.Spool("a", "", iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken source gave %v", err)
	}
	s.dataDir = filepath.Join(s.dataDir, "missing")
	if _, err := s.Spool("a", "", strings.NewReader("a")); !errors.Is(err, ErrSpool) || strings.Contains(err.Error(), "missing") {
		t.Errorf("a missing folder gave %v", err)
	}
}
