package driver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const testIdleTime = time.Minute

// fakeServer lists its connections. Opening one takes a second, and so does closing it.
type fakeServer struct {
	places *Places

	mu sync.Mutex
	// open has the user of each connection, oldest first.
	open []string
	peak int
}

type fakeConn struct {
	server *fakeServer
	user   string
}

func newFakeServer(total int) *fakeServer { return &fakeServer{places: NewPlaces(total, testIdleTime)} }

func (s *fakeServer) logIn(t *testing.T, user string, maxConnections int) *Pool[fakeConn] {
	target := Target{Places: s.places, Owner: user, MaxConnections: maxConnections}
	pool := NewPool(target, func(context.Context) (fakeConn, error) {
		s.mu.Lock()
		s.open = append(s.open, user)
		s.peak = max(s.peak, len(s.open))
		s.mu.Unlock()
		time.Sleep(time.Second)
		return fakeConn{s, user}, nil
	})
	t.Cleanup(pool.Close)
	return pool
}

func (c fakeConn) Quit() {
	time.Sleep(time.Second)
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	i := slices.Index(c.server.open, c.user)
	c.server.open = slices.Delete(c.server.open, i, i+1)
}

func (s *fakeServer) wantOpen(t *testing.T, users ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.open, users) {
		t.Errorf("the connections belong to %q, want %q", s.open, users)
	}
}

func borrowWithin(t *testing.T, pool *Pool[fakeConn], limit time.Duration) (*Loan[fakeConn], error) {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	return pool.Borrow(ctx)
}

func borrow(t *testing.T, pool *Pool[fakeConn]) *Loan[fakeConn] {
	t.Helper()
	loan, err := borrowWithin(t, pool, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	return loan
}

func TestTheLongestIdleConnectionMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newFakeServer(4) // three places for calls
		pools := map[string]*Pool[fakeConn]{}
		for _, user := range []string{"ann", "bo", "cy", "ann", "di"} {
			if pools[user] == nil {
				pools[user] = server.logIn(t, user, 16)
			}
			borrow(t, pools[user]).Keep()
		}
		server.wantOpen(t, "ann", "cy", "di")

		time.Sleep(testIdleTime + 2*time.Second)
		server.wantOpen(t)
	})
}

func TestOneUserGetsAllButTheSparePlaces(t *testing.T) {
	for total, want := range map[int]int{MinPlaces: 1, 10: 7, 32: 22, 33: 23, 100 + SparePlaces: 100} {
		synctest.Test(t, func(t *testing.T) {
			server := newFakeServer(total)
			greedy := server.logIn(t, "greedy", total)
			for range want {
				defer borrow(t, greedy).Keep()
			}
			// A second login does not make a second user.
			if _, err := borrowWithin(t, server.logIn(t, "greedy", 1), time.Hour); !errors.Is(err, errDatabaseBusy) {
				t.Errorf("with a cap of %d, connection %d got %v", total, want+1, err)
			}
			borrow(t, server.logIn(t, "quiet", 1)).Keep()
		})
	}
}

func TestAFailedWaitNamesItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newFakeServer(MinPlaces)
		ann := server.logIn(t, "ann", 1)
		if _, err := borrowWithin(t, ann, time.Second/2); !errors.Is(err, ErrTimedOut) {
			t.Errorf("a slow login gave %v", err)
		}
		first := borrow(t, ann)
		if _, err := borrowWithin(t, ann, time.Minute); !errors.Is(err, errLoginBusy) {
			t.Errorf("a call past max_connections gave %v", err)
		}
		time.AfterFunc(time.Minute, first.Discard)
		if _, err := borrowWithin(t, ann, time.Minute+3*time.Second/2); !HasKind(err, Busy) {
			t.Errorf("a call whose turn came too late for a login gave %v", err)
		}
	})
}

func TestTheCapHoldsWhileCallsComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newFakeServer(10) // nine places for calls
		var callers sync.WaitGroup
		for user := range uint64(12) {
			pool := server.logIn(t, fmt.Sprint(user), 3)
			for caller := range uint64(4) {
				callers.Go(func() { callAtRandom(t, pool, rand.New(rand.NewPCG(user, caller))) })
			}
		}
		callers.Wait()
		time.Sleep(2 * testIdleTime)
		server.wantOpen(t)
		server.places.mu.Lock()
		defer server.places.mu.Unlock()
		if server.peak != 9 || server.places.busy != 0 || len(server.places.idle) != 0 {
			t.Errorf("the peak was %d, and %d places are busy and %d idle",
				server.peak, server.places.busy, len(server.places.idle))
		}
	})
}

func callAtRandom(t *testing.T, pool *Pool[fakeConn], random *rand.Rand) {
	upTo := func(seconds int) time.Duration { return time.Duration(random.IntN(seconds)) * time.Second }
	for range 50 {
		time.Sleep(upTo(90))
		loan, err := borrowWithin(t, pool, upTo(10))
		if err != nil {
			continue
		}
		time.Sleep(upTo(8))
		if random.IntN(4) == 0 {
			loan.Discard()
		} else {
			loan.Keep()
		}
	}
}
