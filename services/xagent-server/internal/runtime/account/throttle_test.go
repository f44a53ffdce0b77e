package account

import (
	"fmt"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// countFailure counts a failed login without the time that a hash takes.
func (r *rig) countFailure(name, address string) {
	r.t.Helper()
	must(r.t, throttleOf(name, client(address)).charge(r.t.Context(), r.store))
}

func TestGuessesOfOneNameFromOneAddressAreThrottled(t *testing.T) {
	r := newRig(t)
	r.addUser("ann", core.RoleUser)
	for range 10 {
		wantCode(t, r.tryLogin(" ANN ", "a guess", away), "user.wrong_login")
	}
	wantCode(t, r.tryLogin("ann", password, away), "user.too_many_failed_logins")
	must(t, r.tryLogin("ann", password, home))

	r.clock.Advance(29 * time.Second)
	wantCode(t, r.tryLogin("ann", "a guess", away), "user.too_many_failed_logins")
	r.clock.Advance(time.Second)
	wantCode(t, r.tryLogin("ann", "a guess", away), "user.wrong_login")
	wantCode(t, r.tryLogin("ann", "a guess", away), "user.too_many_failed_logins")
}

func TestGuessesOfOneNameFromManyAddressesAreThrottled(t *testing.T) {
	r := newRig(t)
	r.addUser("ann", core.RoleUser)
	r.addUser("bob", core.RoleUser)
	for i := range 50 {
		r.countFailure("ann", fmt.Sprint("198.51.100.", i))
	}
	wantCode(t, r.tryLogin("ann", password, home), "user.too_many_failed_logins")
	must(t, r.tryLogin("bob", password, home))

	r.clock.Advance(10 * time.Second)
	must(t, r.tryLogin("ann", password, home))
}

func TestGuessesOfManyNamesFromOneAddressAreThrottled(t *testing.T) {
	r := newRig(t)
	r.addUser("ann", core.RoleUser)
	for i := range 100 {
		r.countFailure(fmt.Sprint("user", i), away)
	}
	wantCode(t, r.tryLogin("ann", password, away), "user.too_many_failed_logins")
	must(t, r.tryLogin("ann", password, home))

	r.clock.Advance(3 * time.Second)
	must(t, r.tryLogin("ann", password, away))
}

func TestARightPasswordCostsNoAllowance(t *testing.T) {
	r := newRig(t)
	r.addUser("ann", core.RoleUser)
	for range 9 {
		r.countFailure("ann", home)
	}
	for range 3 {
		must(t, r.tryLogin("ann", password, home))
	}
}
