package turn

import (
	"math/bits"
	"time"

	xagentv1 "github.com/xagent-fleet/xagent/proto/xagent/v1"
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
func nextAttempt(a attempt, tries int, elapsed time.Duration) (pause time.Duration, again bool) {
	f := a.failure
	asked := min(maxRetryAfter, time.Duration(f.GetRetryAfterMillis())*time.Millisecond)
	pause = max(asked, min(firstPlanPause<<(tries-1), maxPlanPause))
	switch {
	case f.GetContextOverflow():
		return 0, tries < maxPlanAttempts
	case !f.GetRetryable(), f.GetSilent() && elapsed >= maxSilentTime:
		return 0, false
	case a.unreached:
		return pause, tries < maxPlannerAttempts
	case f.GetRateLimited() && asked == 0:
		return firstThrottledPause << (tries - 1), tries < maxThrottledAttempts
	}
	return pause, tries < maxPlanAttempts
}

// smallerBudget is the number of tokens to plan for after a request has overflowed the context.
func smallerBudget(budget int, req *xagentv1.PlanRequest, f *xagentv1.Failure) int {
	half := min(budget, textTokens(req)) / 2
	if f.GetTokensRead() == 0 {
		return half
	}
	// A server that cuts a request reads between half of its context and all of it, and a context is a power of two.
	context := 1 << bits.Len64(uint64(f.GetTokensRead()-1))
	if context < min(budget, textTokens(req)) {
		return context
	}
	return half
}
