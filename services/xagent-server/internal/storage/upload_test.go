package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func upload(t *testing.T, s *Store, content io.Reader) *Upload {
	t.Helper()
	u, err := s.Upload(t.Context(), "u1", "../a\u202eb.bin", "", content)
	must(t, err)
	return u
}

// adopt gives one of u1's files to one of their sessions.
func adopt(t *testing.T, s *Store, sessionID core.SessionID, id core.FileID) (f core.File) {
	t.Helper()
	scope := OnSession("u1", sessionID).And(OnFile("u1", id))
	must(t, s.Write(t.Context(), scope, func(ctx context.Context, tx *Tx) (err error) {
		f, err = tx.AdoptFile(ctx, newSession("u1", sessionID), id)
		return err
	}))
	return f
}

func readFile(t *testing.T, s *Store, id core.FileID) []byte {
	t.Helper()
	f, err := s.File(t.Context(), "u1", id)
	must(t, err)
	content, err := io.ReadAll(s.Content(t.Context(), f))
	must(t, err)
	return content
}

func TestAFileComesBackWholeAtEverySize(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		for _, size := range []int{0, 1, chunkBytes - 1, chunkBytes, chunkBytes + 1} {
			data := make([]byte, size)
			_, _ = rand.Read(data)
			u := upload(t, s, bytes.NewReader(data))
			save(t, s, (*Tx).AddFile, u)
			u.Close()
			if got := readFile(t, s, u.ID); !bytes.Equal(got, data) {
				t.Errorf("a file of %d bytes came back with %d", size, len(got))
			}
			if u.Name != "ab.bin" || u.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) {
				t.Errorf("a file of %d bytes is described as %+v", size, u.File)
			}
		}
	})
}

func TestAFileNamed32TimesIsStoredOnceAndUntilItsLastName(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *Store, opts Options) {
		s, advance := openWithClock(t, opts)
		data := bytes.Repeat([]byte("0123456789\x00"), 250_000)
		const chunks = 3
		u := upload(t, s, bytes.NewReader(data))
		u.SessionID = "s1"
		save(t, s, (*Tx).AddFile, u)
		advance(time.Hour)
		var last core.File
		for i := range 32 {
			last = adopt(t, s, core.SessionID(fmt.Sprint("other", i%4)), u.ID)
		}
		if stored := countRows(t, s, "file_chunks"); stored != chunks {
			t.Fatalf("%d chunks are stored, want %d", stored, chunks)
		}

		save(t, s, (*Tx).DeleteSession, newSession("u1", "s1"))
		must(t, s.Expire(t.Context(), time.Minute))
		if !bytes.Equal(readFile(t, s, last.ID), data) {
			t.Error("the content went with its first file")
		}
		advance(time.Hour)
		must(t, s.Expire(t.Context(), time.Minute))
		if stored := countRows(t, s, "file_chunks"); stored != 0 {
			t.Errorf("%d chunks outlived their last file", stored)
		}
	})
}

func TestAnUploadThatBecomesNoFileIsRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *Store, opts Options) {
		s, advance := openWithClock(t, opts)
		wantChunks := func(want int, when string) {
			t.Helper()
			if got := countRows(t, s, "file_chunks"); got != want {
				t.Errorf("%d chunks are stored %s, want %d", got, when, want)
			}
		}
		upload(t, s, strings.NewReader("closed")).Close()
		wantChunks(0, "after Close")

		broken := io.MultiReader(io.LimitReader(rand.Reader, chunkBytes+1), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := s.Upload(t.Context(), "u1", "a", "", broken); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a broken source gave %v", err)
		}
		wantChunks(0, "after the source broke")

		upload(t, s, strings.NewReader("its process dies"))
		must(t, s.Expire(t.Context(), 0))
		wantChunks(1, "while an upload is on its way")
		advance(uploadLifetime + time.Second)
		must(t, s.Expire(t.Context(), 0))
		wantChunks(0, "after the upload's time")
	})
}

func TestUploadTellsItsDatabaseFromItsSource(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		s.Close()
		if _, err := s.Upload(t.Context(), "u1", "a", "", strings.NewReader("a")); !errors.Is(err, ErrNotStored) {
			t.Errorf("a closed store gave %v", err)
		}
	})
}

// It is not parallel, so that the allocations are its own.
func TestAFileIsStoredWithoutBeingHeldInMemory(t *testing.T) {
	const size = 32 << 20
	s := open(t, newOptions(t, "sqlite"))
	addUsers(t, s)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	u := upload(t, s, io.LimitReader(rand.Reader, size))
	save(t, s, (*Tx).AddFile, u)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; u.Size != size || allocated > size/2 {
		t.Errorf("a file of %d bytes took %d", u.Size, allocated)
	}
}
