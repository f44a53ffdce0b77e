package api

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

func TestRetriesSlowDownWithinBounds(t *testing.T) {
	for outage, want := range map[time.Duration]time.Duration{
		0: time.Second, 20 * time.Second: 5 * time.Second, 24 * time.Hour: 30 * time.Second,
	} {
		if got := retryPause(driver.Unreachable, outage); got != want {
			t.Errorf("after %s the pause is %s, want %s", outage, got, want)
		}
	}
	if got := retryPause(driver.NotAdmitted, 24*time.Hour); got != time.Hour {
		t.Errorf("a refusal is tried again after %s", got)
	}
}
