package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func join(t *testing.T, s *Semaphore[string], key string) *Ticket[string] {
	t.Helper()
	ticket, err := s.Join(key)
	if err != nil {
		t.Fatalf("%s cannot join: %v", key, err)
	}
	return ticket
}

func wantIdle[K comparable](t *testing.T, s *Semaphore[K]) {
	t.Helper()
	if s.held != 0 || len(s.accounts) != 0 || s.turns.Len() != 0 {
		t.Errorf("left over: %d places, %d accounts, %d turns", s.held, len(s.accounts), s.turns.Len())
	}
}

func TestOnlyTheKeyThatFloodsIsRefused(t *testing.T) {
	s := New[string](Limits{Total: 4, Share: 2, Queue: 1})
	for range 3 {
		join(t, s, "flood")
	}
	if _, err := s.Acquire(t.Context(), "flood"); !errors.Is(err, ErrBusy) {
		t.Errorf("past its share and its queue, the key got %v", err)
	}
	if _, ok := s.TryAcquire("flood"); ok {
		t.Error("TryAcquire passed the share")
	}
	if _, ok := s.TryAcquire("other"); !ok {
		t.Error("another key got no place")
	}
	if held, waiting := s.Load(); held != 3 || waiting != 1 {
		t.Errorf("%d places are held, and %d requests wait", held, waiting)
	}
}

func TestTheReserveIsForKeysThatHoldNothing(t *testing.T) {
	s := New[string](Limits{Total: 4, Share: 3, Reserve: 2, Queue: 9})
	first := join(t, s, "a")
	second := join(t, s, "a")
	third := join(t, s, "a")
	join(t, s, "b")
	if quiet := join(t, s, "c"); third.holds || !quiet.holds {
		t.Fatal("the reserve went to the greedy key")
	}
	first.Release()
	if third.holds {
		t.Fatal("a freed place of the reserve went to the greedy key")
	}
	second.Release()
	if !third.holds {
		t.Fatal("a key that holds nothing still waits")
	}

	q := NewQuota[string](10, 9).WithReserve(4, 2)
	if q.Take("a", 6) != nil || !errors.Is(q.Take("a", 1), ErrTotalUsed) || q.Take("b", 2) != nil {
		t.Error("the quota's reserve is not kept for the key that uses little")
	}
}

func TestKeysThatWaitTakeTurns(t *testing.T) {
	s := New[string](Limits{Total: 1, Share: 1, Queue: 9})
	var tickets []*Ticket[string]
	for _, key := range "aaaabbc" {
		tickets = append(tickets, join(t, s, string(key)))
	}
	var order []int
	for range tickets {
		holder := slices.IndexFunc(tickets, func(ticket *Ticket[string]) bool { return ticket.holds })
		order = append(order, holder)
		tickets[holder].Release()
		tickets[holder].Release()
	}
	if want := []int{0, 4, 6, 1, 5, 2, 3}; !slices.Equal(order, want) {
		t.Errorf("the order was %v, not %v", order, want)
	}
	wantIdle(t, s)
}

func TestAWaitEndsAtItsLimitOrWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New[string](Limits{Total: 1, Share: 1, Queue: 1, Wait: time.Minute})
		holder := join(t, s, "a")
		started := time.Now()
		if _, err := s.Acquire(t.Context(), "b"); !errors.Is(err, ErrBusy) || time.Since(started) != time.Minute {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Acquire(ctx, "b"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		holder.Release()
		wantIdle(t, s)
	})
}

func TestTheLimitsHoldWhileWaitsAreCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New[int](Limits{Total: 5, Share: 2, Reserve: 1, Queue: 3, Wait: 4 * time.Second})
		var total, served atomic.Int32
		var byKey [4]atomic.Int32
		var callers sync.WaitGroup
		for seed := range uint64(24) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 1))
				someTime := func() time.Duration { return time.Duration(random.IntN(6)) * time.Second }
				for range 100 {
					time.Sleep(someTime())
					key := random.IntN(len(byKey))
					ctx, cancel := context.WithTimeout(t.Context(), someTime())
					release, err := s.Acquire(ctx, key)
					cancel()
					if err != nil {
						continue
					}
					if all, own := total.Add(1), byKey[key].Add(1); all > 5 || own > 2 {
						t.Errorf("%d places are held, %d of them by one key", all, own)
					}
					served.Add(1)
					time.Sleep(someTime())
					total.Add(-1)
					byKey[key].Add(-1)
					release()
				}
			})
		}
		callers.Wait()
		if served.Load() == 0 {
			t.Error("nobody got a place")
		}
		wantIdle(t, s)
	})
}

func TestAQuotaHasATotalAndShares(t *testing.T) {
	q := NewQuota[string](10, 6)
	for _, step := range []struct {
		key    string
		amount int64
		want   error
	}{
		{"a", 6, nil},
		{"a", 1, ErrShareUsed},
		{"b", 5, ErrTotalUsed},
		{"b", 4, nil},
	} {
		if err := q.Take(step.key, step.amount); !errors.Is(err, step.want) {
			t.Errorf("%+v: got %v", step, err)
		}
	}
	q.Force("a", 3)
	q.Return("a", 9)
	q.Return("b", 4)
	if q.used != 0 || len(q.byKey) != 0 {
		t.Errorf("left over: %d, %v", q.used, q.byKey)
	}
}
