package turn

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

func TestTheWaitForAFailingModelEnds(t *testing.T) {
	silent := &plan.Failure{Retryable: true, Silent: true}
	for _, c := range []struct {
		name    string
		failure *plan.Failure
		each    time.Duration
		tries   int
		seconds int
	}{
		{"a hosted API that hangs", silent, 3 * time.Minute, 2, 360},
		{"a local server that hangs", silent, 10 * time.Minute, 1, 600},
		{"an overload", &plan.Failure{Retryable: true}, 0, 4, 1},
		{"a limit by the minute", &plan.Failure{Retryable: true, RateLimited: true}, 0, 6, 62},
		{"a limit for an hour", &plan.Failure{Retryable: true, RateLimited: true, RetryAfter: time.Hour}, 0, 4, 180},
		{"a refusal", &plan.Failure{}, 0, 1, 0},
	} {
		tries, elapsed := 1, c.each
		for {
			pause, again := nextAttempt(c.failure, tries, elapsed)
			if !again {
				break
			}
			tries++
			elapsed += pause + c.each
		}
		if tries != c.tries || int(elapsed.Seconds()) != c.seconds {
			t.Errorf("%s took %d attempts and %v", c.name, tries, elapsed)
		}
	}
}

func TestOnlySilenceShowsAsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown atomic.Value
		var told atomic.Bool
		shown.Store("")
		w := newWait(core.Chinese)
		w.show = func(text string) { shown.Store(text) }
		w.tellChat = func() { told.Store(true) }
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		joined := make(chan core.Event)
		go w.watch(ctx, joined)
		want := func(text string, toldChat bool) {
			t.Helper()
			synctest.Wait()
			if shown.Load() != text || told.Load() != toldChat {
				t.Errorf("the console shows %q, and the chat was told: %t", shown.Load(), told.Load())
			}
		}

		for range 60 {
			time.Sleep(time.Second)
			w.heard()
		}
		want("", false)
		time.Sleep(7 * time.Second)
		want("仍在等待模型（第 1 次尝试，已等待 1 分 5 秒）。", false)
		joined <- core.Event{}
		want("仍在等待模型（第 1 次尝试，已等待 1 分 7 秒）。", false)
		time.Sleep(23 * time.Second)
		want("仍在等待模型（第 1 次尝试，已等待 1 分 30 秒）。", true)
	})
}
