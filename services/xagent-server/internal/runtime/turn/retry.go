package turn

import (
	"math/bits"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/plan"
)

const (
	// maxStepTime bounds one step, with its compaction and all of its attempts.
	maxStepTime = 20 * time.Minute
	// maxSilentTime is the age of a step from which an API that has gone silent is not asked again.
	maxSilentTime = 5 * time.Minute

	maxPlanAttempts = 4
	// maxPlannerAttempts outlasts a restart of a Planner that runs apart.
	maxPlannerAttempts = 8
	firstPlanPause     = 250 * time.Millisecond
	maxPlanPause       = 4 * time.Second
	maxRetryAfter      = time.Minute

	// A rate limit that does not say when it ends is taken to be by the minute: these pauses add up to 62 seconds.
	maxThrottledAttempts = 6
	firstThrottledPause  = 2 * time.Second
)

// nextAttempt says whether another attempt follows the failure of attempt number tries, and after how long.
func nextAttempt(f *plan.Failure, tries int, elapsed time.Duration) (pause time.Duration, again bool) {
	asked := min(maxRetryAfter, f.RetryAfter)
	pause = max(asked, min(firstPlanPause<<(tries-1), maxPlanPause))
	switch {
	case f.TimedOut:
		return 0, false
	case f.ContextOverflow:
		return 0, tries < maxPlanAttempts
	case !f.Retryable, f.Silent && elapsed >= maxSilentTime:
		return 0, false
	case f.Unreached:
		return pause, tries < maxPlannerAttempts
	case f.RateLimited && asked == 0:
		return firstThrottledPause << (tries - 1), tries < maxThrottledAttempts
	}
	return pause, tries < maxPlanAttempts
}

// smallerBudget is the number of tokens to plan for after a request has overflowed the context.
func smallerBudget(budget int, req plan.Request, f *plan.Failure) int {
	sent := min(budget, req.TextBytes()/plan.BytesPerToken)
	half := sent / 2
	if f.TokensRead == 0 {
		return half
	}
	// A server that cuts a request reads between half of its context and all of it, and a context is a power of two.
	context := 1 << bits.Len64(uint64(f.TokensRead-1))
	if context < sent {
		return context
	}
	return half
}
