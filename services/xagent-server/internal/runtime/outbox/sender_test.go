package outbox

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestThePauseGrowsOnlyWhileTheConnectorRefuses(t *testing.T) {
	for _, c := range []struct {
		waited  time.Duration
		refused bool
		want    time.Duration
	}{
		{0, true, 2 * time.Second},
		{20 * time.Second, true, 10 * time.Second},
		{time.Hour, true, time.Minute},
		{time.Hour, false, 2 * time.Second},
	} {
		a := attempt{reply: core.Message{DeliverBy: lifetime.Milliseconds()}, reachedConnector: c.refused}
		if got := a.pause(c.waited.Milliseconds()); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
