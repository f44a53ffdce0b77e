package connector

import (
	"sync"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const screenshotTTL = time.Minute

var screenshotLimits = fair.Limits{Total: 64, Share: 16, Reserve: 16}

// screenshots are held in memory only, and each can be read once.
type screenshots struct {
	places *fair.Semaphore[string]

	mu   sync.Mutex
	held map[string]screenshot
}

type screenshot struct {
	picture []byte
	release func()
}

func newScreenshots() *screenshots {
	return &screenshots{places: fair.New[string](screenshotLimits), held: map[string]screenshot{}}
}

// put returns the picture's ref, or "" when there is no picture or the channel has no room.
func (s *screenshots) put(channelID string, picture []byte) string {
	if len(picture) == 0 {
		return ""
	}
	release, ok := s.places.TryAcquire(channelID)
	if !ok {
		return ""
	}
	ref := protocol.NewID("shot")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[ref] = screenshot{picture, release}
	time.AfterFunc(screenshotTTL, func() { s.take(ref) })
	return ref
}

// take returns nil for a ref that is not held.
func (s *screenshots) take(ref string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	shot, held := s.held[ref]
	if !held {
		return nil
	}
	delete(s.held, ref)
	shot.release()
	return shot.picture
}
