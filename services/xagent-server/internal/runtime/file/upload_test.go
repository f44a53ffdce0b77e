package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage/storagetest"
)

const maxTestBytes = 4 << 20

// trickle is an upload's content that does not come until the test lets it.
type trickle struct {
	// started gets a value when the upload is first read, which shows that it has a place.
	started chan<- struct{}
	end     <-chan struct{}
}

func (r trickle) Read([]byte) (int, error) {
	r.started <- struct{}{}
	<-r.end
	return 0, io.EOF
}

// rig is a Service with uploads that trickle.
type rig struct {
	*Service
	t       *testing.T
	started chan struct{}
	end     chan struct{}
	results chan error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	const room = 128
	return &rig{
		Service: NewService(storagetest.SQLite(t, nil), maxTestBytes),
		t:       t,
		started: make(chan struct{}, room),
		end:     make(chan struct{}),
		results: make(chan error, room),
	}
}

func (r *rig) addUser(name string) core.User {
	return storagetest.AddUser(r.t, r.store, name, core.RoleUser)
}

func (r *rig) startTrickles(u core.User, count int) {
	for range count {
		go func() { r.results <- r.save(r.t.Context(), u, trickle{started: r.started, end: r.end}) }()
	}
}

func (r *rig) awaitStarts(count int) {
	for range count {
		<-r.started
	}
}

func (r *rig) finishTrickles(count int) {
	r.t.Helper()
	close(r.end)
	for range count {
		must(r.t, <-r.results)
	}
}

func (r *rig) save(ctx context.Context, u core.User, content io.Reader) error {
	_, err := r.Save(ctx, u, "notes.txt", "", content)
	return err
}

func TestUploadsThatTrickleHoldUpOnlyTheirUser(t *testing.T) {
	r := newRig(t)
	admitted := uploadLimits.Share + uploadLimits.Queue
	r.startTrickles(r.addUser("slow"), admitted+1)
	r.awaitStarts(uploadLimits.Share)
	if err := <-r.results; !core.HasCode(err, "file.too_many_uploads") {
		t.Errorf("an upload past the queue gave %v", err)
	}

	must(t, r.save(t.Context(), r.addUser("other"), strings.NewReader("notes")))
	if extra := len(r.started); extra > 0 {
		t.Errorf("%d uploads were read beyond the user's share", extra)
	}
	r.finishTrickles(admitted)
}

func TestUsersWhoTrickleLeaveRoomUpToTheTotal(t *testing.T) {
	r := newRig(t)
	greedy := (uploadLimits.Total - uploadLimits.Reserve) / uploadLimits.Share
	for i := range greedy {
		r.startTrickles(r.addUser(fmt.Sprint("greedy", i)), uploadLimits.Share)
		r.awaitStarts(uploadLimits.Share)
	}
	// Each of these asks for two places, and gets one.
	for i := range uploadLimits.Reserve {
		r.startTrickles(r.addUser(fmt.Sprint("late", i)), 2)
		r.awaitStarts(1)
	}

	// With a context that has ended, an upload that must wait gives up at once.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	unread := strings.NewReader("notes")
	err := r.save(ended, r.addUser("last"), unread)
	if !errors.Is(err, context.Canceled) || unread.Len() == 0 {
		t.Errorf("an upload past the total gave %v, with %d bytes unread", err, unread.Len())
	}
	r.finishTrickles(uploadLimits.Total + uploadLimits.Reserve)
}

func TestAnUploadThatFailsGivesItsPlaceBack(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann")
	err := r.save(t.Context(), ann, bytes.NewReader(make([]byte, maxTestBytes+1)))
	if !core.HasCode(err, "file.too_large") {
		t.Errorf("a file past the limit gave %v", err)
	}
	err = r.save(t.Context(), ann, iotest.ErrReader(io.ErrUnexpectedEOF))
	if !core.HasCode(err, "file.upload_broke_off") {
		t.Errorf("a body that breaks off gave %v", err)
	}
	must(t, r.save(t.Context(), ann, bytes.NewReader(make([]byte, maxTestBytes))))
	if held, _ := r.uploads.Load(); held > 0 {
		t.Errorf("%d places are still held", held)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
