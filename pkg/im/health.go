package im

import (
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// offlineAfter failures in a row turn degraded into offline.
const offlineAfter = 3

// health is what is known of an account. Each reason in it ends with the step that mends it.
type health struct {
	// failures counts the receiver's failures in a row, and failure is the latest.
	failures int
	failure  string
	// needsMending means that the latest failure will not pass by itself.
	needsMending bool
	// unanswered is why the latest send or check did not get through.
	unanswered string
	// expired is the whole reason of that status, and tried is when the refused credential was last used.
	expired string
	tried   time.Time
	warning string
}

// advised returns a failure's reason, with a step that mends it.
func advised(err error) string {
	failure := platform.Classify(err)
	if failure.Advises {
		return failure.Reason
	}
	return failure.Reason + "; " + texts.English("status.keeps_trying") + "; " + texts.English("status.check_network")
}

func degraded(reason string) connector.Status {
	return connector.Status{State: protocol.StatusDegraded, Reason: reason}
}

func (h health) status(label string) connector.Status {
	switch {
	case h.expired != "":
		return connector.Status{State: protocol.StatusExpired, Reason: h.expired}
	case h.failures > 0:
		status := degraded(texts.English("status.cannot_receive", label) + ": " + h.failure)
		if h.failures >= offlineAfter {
			status.State = protocol.StatusOffline
		}
		return status
	case h.unanswered != "":
		return degraded(texts.English("status.cannot_send", label) + ": " + h.unanswered)
	case h.warning != "":
		return degraded(h.warning)
	}
	return connector.Status{State: protocol.StatusConnected}
}

func (a *account) currentHealth() health {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.health
}

func (a *account) status() connector.Status { return a.currentHealth().status(a.e.Label) }

// report edits the health, and tells the host if that changes the status.
func (a *account) report(edit func(*health)) health {
	a.mu.Lock()
	before := a.health
	edit(&a.health)
	now := a.health
	a.mu.Unlock()
	if a.needsCheck(now) {
		signal(a.ailing)
	}
	was, is := before.status(""), now.status("")
	if was.State != is.State || was.Reason != is.Reason {
		for _, l := range a.members() {
			a.e.rt.Changed(l.binding.ChannelID)
		}
	}
	return now
}

// receiving notes that the receiver works. An outage that has ended for it has ended for sends too.
func (h *health) receiving() {
	if h.failures > 0 {
		h.unanswered = ""
	}
	h.failures = 0
}

// noteSend lets the status follow the last attempt at a part. Any verdict of the platform shows that it answers.
func (a *account) noteSend(err error) {
	unanswered := ""
	if platform.Is(err, platform.Transient) {
		unanswered = advised(err)
	}
	a.report(func(h *health) { h.unanswered = unanswered })
}
