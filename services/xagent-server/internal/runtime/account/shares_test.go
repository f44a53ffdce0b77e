package account

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAFloodOfLoginsHoldsUpOnlyItsOwnAddress(t *testing.T) {
	r := newRig(t)
	ann := r.addUser("ann", core.RoleUser)

	// This stands for a hash of the flood's that has not ended. All its other logins line up behind it.
	endHash, err := r.hashing.Acquire(t.Context(), away)
	must(t, err)
	defer endHash()
	ctx, stopFlood := context.WithCancel(t.Context())
	defer stopFlood()
	admitted := attemptLimits.Share + attemptLimits.Queue
	answers := make(chan error, admitted+1)
	for i := range admitted + 1 {
		go func() {
			_, err := r.Login(ctx, fmt.Sprint("user", i), "a guess", away)
			answers <- err
		}()
	}
	wantCode(t, <-answers, "user.too_many_passwords_waiting")

	must(t, r.tryLogin("ann", password, home))
	must(t, r.ChangePassword(t.Context(), ann, core.Token{}, password, newPassword))
	r.addUser("bob", core.RoleUser)
	if len(answers) > 0 {
		t.Fatalf("a login of the flood passed its share, and gave %v", <-answers)
	}

	stopFlood()
	for range admitted {
		if err := <-answers; !errors.Is(err, context.Canceled) {
			t.Errorf("a login that was given up gave %v", err)
		}
	}
	endHash()
	must(t, r.tryLogin("bob", password, away))
}
