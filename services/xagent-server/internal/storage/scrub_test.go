package storage

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connectortest"
)

func filesHold(t *testing.T, dir, text string) bool {
	t.Helper()
	for _, name := range []string{FileName, FileName + "-wal"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		if bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return false
}

func TestScrubRemovesReplacedTextFromTheFiles(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "sqlite")
	s := open(t, opts)
	const marked = "marked-password"
	// The long value lies on overflow pages, which are freed whole.
	values := map[string]string{"short": marked, "long": strings.Repeat("padding "+marked, 2000)}
	for key, value := range values {
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.SetMeta(ctx, key, value) })
	}
	if !filesHold(t, opts.DataDir, marked) {
		t.Fatal("the text never reached the files")
	}

	backup, err := s.beginLong(t.Context(), s.reads, nil)
	must(t, err)
	_, err = backup.Meta(t.Context(), "short")
	must(t, err)
	for key := range values {
		change(t, s, func(ctx context.Context, tx *Tx) error {
			tx.AfterCommit(s.Scrub)
			return tx.SetMeta(ctx, key, "hidden")
		})
	}
	if busy, err := s.emptyLog(); err != nil || !busy {
		t.Fatalf("beside a reader, emptying the log gave %t, %v", busy, err)
	}
	must(t, backup.tx.Rollback())
	connectortest.Eventually(t, "the text to leave the files", func() bool {
		return !filesHold(t, opts.DataDir, marked)
	})
}
