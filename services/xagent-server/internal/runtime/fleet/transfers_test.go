package fleet

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

// fileHost is a connector's file routes. The file "stalls" stops after its first byte, and an upload gets no answer.
type fileHost struct {
	*client.Client
	// stalled gets a value for each transfer that has begun to stall.
	stalled chan struct{}
}

func startFileHost(t *testing.T) fileHost {
	host := fileHost{stalled: make(chan struct{}, maxTransfers)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "x")
			_ = http.NewResponseController(w).Flush()
		}
		if !strings.HasSuffix(r.URL.Path, "/fine") {
			host.stalled <- struct{}{}
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	var err error
	host.Client, err = client.New(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	return host
}

// newFleetOf makes a fleet whose store has these users.
func newFleetOf(t *testing.T, users ...core.UserID) *Fleet {
	sealer, err := secret.NewSealer("a key for a test")
	if err != nil {
		t.Fatal(err)
	}
	store, err := storage.Open(t.Context(), storage.Options{DataDir: t.TempDir(), Sealer: sealer, Log: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	for _, id := range users {
		err := store.Write(t.Context(), storage.OnUser(id), func(ctx context.Context, tx *storage.Tx) error {
			return tx.SaveUser(ctx, core.User{ID: id, Username: string(id)})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return New(store, zap.NewNop(), time.Hour)
}

func download(ctx context.Context, f *Fleet, user core.UserID, from fileHost, ref string) error {
	stored, err := f.Download(ctx, user, from.Client, protocol.File{Ref: ref}, 100)
	if err == nil {
		stored.Close()
	}
	return err
}

// stall starts twice as many downloads as a user's share, and returns when that share is full.
func stall(t *testing.T, f *Fleet, user core.UserID, from fileHost) {
	var stalling sync.WaitGroup
	t.Cleanup(stalling.Wait)
	for range 2 * userShare {
		stalling.Go(func() { _ = download(t.Context(), f, user, from, "stalls") })
	}
	for range userShare {
		<-from.stalled
	}
}

func TestAUsersStalledDownloadsHoldUpNobodyElse(t *testing.T) {
	f := newFleetOf(t, "ann", "bob")
	host := startFileHost(t)
	stall(t, f, "ann", host)
	if err := download(t.Context(), f, "bob", host, "fine"); err != nil {
		t.Fatal(err)
	}
	if held, _ := f.transfers.connectors.Load(); held != userShare {
		t.Fatalf("one user holds %d places", held)
	}
}

func TestAConnectorThatStallsHoldsUpNoOther(t *testing.T) {
	users := []core.UserID{"ann", "bob", "cy", "di"}
	f := newFleetOf(t, users...)
	for range (maxTransfers - reservedTransfers) / connectorShare {
		stalling := startFileHost(t)
		for _, user := range users {
			stall(t, f, user, stalling)
		}
	}
	if err := download(t.Context(), f, "ann", startFileHost(t), "fine"); err != nil {
		t.Fatal(err)
	}
}

func TestATransferThatStallsEndsAndGivesItsPlaceBack(t *testing.T) {
	f := newFleetOf(t, "ann")
	f.transfers.timeout = 50 * time.Millisecond
	host := startFileHost(t)
	if err := download(t.Context(), f, "ann", host, "stalls"); !errors.Is(err, errTooSlow) || !IsFinal(err) {
		t.Errorf("the download ended with %v", err)
	}
	_, err := f.Upload(t.Context(), Channel{Client: host.Client}, core.File{UserID: "ann"})
	if !errors.Is(err, errTooSlow) {
		t.Errorf("the upload ended with %v", err)
	}
	ofUsers, _ := f.transfers.lanes.Load()
	ofConnectors, _ := f.transfers.connectors.Load()
	if ofUsers+ofConnectors > 0 {
		t.Errorf("users still hold %d places, and connectors %d", ofUsers, ofConnectors)
	}
}
