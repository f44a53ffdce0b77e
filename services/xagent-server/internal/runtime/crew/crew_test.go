package crew_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/leaktest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/crew"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func ref(user core.UserID, n int) core.SessionRef {
	return core.SessionRef{UserID: user, ID: core.SessionID(fmt.Sprint(user, n))}
}

func TestAFloodLeavesRoomAndASessionWaitsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := crew.New(fair.Limits{Total: 4, Share: 2, Queue: 10})
		var flooded, quiet atomic.Int32
		finish := make(chan struct{})
		slow := func(context.Context) {
			flooded.Add(1)
			<-finish
		}
		c.Go(ref("flood", 0), slow)
		c.Go(ref("flood", 1), slow)
		for range 100 {
			c.Go(ref("flood", 2), slow)
		}
		c.Go(ref("quiet", 0), func(context.Context) { quiet.Add(1) })
		synctest.Wait()
		if flooded.Load() != 2 || quiet.Load() != 1 || c.HasRoom("flood") || !c.HasRoom("quiet") {
			t.Errorf("%d of the flood and %d of the other user's have begun", flooded.Load(), quiet.Load())
		}
		close(finish)
		synctest.Wait()
		if flooded.Load() != 3 {
			t.Errorf("three sessions ran %d times", flooded.Load())
		}
		c.Shutdown(t.Context())
	})
}

func TestShutdownDropsWhatWaitsAndThenCutsShortWhatRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := crew.New(fair.Limits{Total: 1, Share: 1, Queue: 10})
		var begun atomic.Int32
		work := func(ctx context.Context) {
			begun.Add(1)
			<-ctx.Done()
		}
		c.Go(ref("u", 0), work)
		c.Go(ref("u", 1), work)
		synctest.Wait()
		patience, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		c.Shutdown(patience)
		c.Go(ref("u", 2), work)
		synctest.Wait()
		if begun.Load() != 1 || patience.Err() == nil {
			t.Errorf("%d began, and Shutdown returned with %v", begun.Load(), patience.Err())
		}
	})
}
