package im

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

const (
	// retryWait is how long a check waits for the outcome of the receiver's next attempt.
	retryWait = 5 * time.Second
	// An account that ails is checked every firstRecheck, and less and less often if the platform answers.
	firstRecheck   = 30 * time.Second
	longestRecheck = time.Hour
)

// Check implements connector.Checker. It asks the platform, and has a receiver that has failed try again at once.
func (e *Engine) Check(ctx context.Context, b tool.Binding) {
	l := e.login(b.ID)
	if l == nil {
		return
	}
	answered := l.check(ctx)
	l.account.retryNow(ctx, answered)
}

// check lets the status follow the driver's Check, and reports whether that succeeded.
func (l *login) check(ctx context.Context) bool {
	a := l.account
	home := l.seat.Home()
	checker, ok := a.client.(platform.Checker)
	if !ok {
		return false
	}
	var access *platform.Access
	err := a.call(ctx, home, quickTimeout, func(ctx context.Context) (err error) {
		access, err = checker.Check(ctx, home)
		return err
	})
	switch {
	case err == nil:
		a.report(func(h *health) { h.unanswered = "" })
	case ctx.Err() == nil && !platform.Is(err, platform.LoginNeeded):
		a.report(func(h *health) { h.unanswered = advised(err) })
	}
	if access != nil {
		l.setProblem(access.Problem)
	}
	return err == nil
}

// retryNow waits a while for the next attempt of a receiver that has failed.
func (a *account) retryNow(ctx context.Context, platformAnswers bool) {
	failures := a.currentHealth().failures
	if failures == 0 {
		return
	}
	signal(a.hurry)
	waiting, cancel := context.WithTimeout(ctx, retryWait)
	defer cancel()
	for sleep(waiting, 20*time.Millisecond) {
		if a.currentHealth().failures != failures {
			return
		}
	}
	if platformAnswers && a.e.traits.HeldPolls && ctx.Err() == nil {
		a.report((*health).receiving)
	}
}

// needsCheck reports a fault that the receiver would not notice the end of.
func (a *account) needsCheck(h health) bool {
	return h.expired == "" && (h.unanswered != "" || (h.warning != "" && a.e.traits.RecheckWarnings))
}

// keepChecking lets such a fault end without a message or a click.
func (a *account) keepChecking() {
	for {
		select {
		case <-a.ailing:
		case <-a.ctx.Done():
			return
		}
		pause := firstRecheck
		for a.needsCheck(a.currentHealth()) && sleep(a.ctx, a.e.Settings.pause(pause)) {
			members := a.members()
			if len(members) > 0 && a.needsCheck(a.currentHealth()) {
				members[0].check(a.ctx)
			}
			// Calls that a platform answers may count against a quota.
			if a.currentHealth().unanswered == "" {
				pause = min(2*pause, longestRecheck)
			}
		}
	}
}
