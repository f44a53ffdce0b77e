package im

import (
	"math"

	"github.com/xagent-fleet/xagent/pkg/fair"
)

// What one login may use at once, so that a user who floods or stalls holds up only their own messages.
const (
	// downloadShare bounds the attachments that a login fetches, and maxDownloads those of all logins.
	downloadShare = 4
	maxDownloads  = 256
	// forwardShare bounds the messages that wait for the host's ack. The host takes only so many on a link.
	forwardShare = 32
	// replyShare bounds the replies that are being sent, or wait for a throttled chat.
	replyShare = 256
	// inboxOverflow is how far a login's inbox grows past its limit while the bot receives for other logins.
	inboxOverflow = 10_000
)

// shares holds the pools that the logins share, by their keys.
type shares struct {
	downloads *fair.Semaphore[string]
	forwards  *fair.Semaphore[string]
	replies   *fair.Semaphore[string]
}

// newShares sets no limit on the queues, because each conversation has at most one request in each.
func newShares() shares {
	const unlimited = math.MaxInt
	return shares{
		downloads: fair.New[string](fair.Limits{Total: maxDownloads, Share: downloadShare, Queue: unlimited}),
		forwards:  fair.New[string](fair.Limits{Total: unlimited, Share: forwardShare, Queue: unlimited}),
		replies:   fair.New[string](fair.Limits{Total: unlimited, Share: replyShare}),
	}
}
