package app

import (
	"sync"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// Quota bounds the long-lived connections of one kind in this process, in all and for each holder.
type Quota struct {
	// Name is the kind, in the plural.
	Name        string
	Total, Each int

	mu   sync.Mutex
	all  int
	held map[string]int
}

// Take claims a place. Call release once, when the connection has ended.
func (q *Quota) Take(holder string) (release func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.held[holder] >= q.Each:
		return nil, core.Errorf(core.TooMany, "you already have %d %s open; close one first", q.Each, q.Name)
	case q.all >= q.Total:
		return nil, core.Errorf(core.Unavailable, "the server already has %d %s open", q.Total, q.Name)
	case q.held == nil:
		q.held = map[string]int{}
	}
	q.all++
	q.held[holder]++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.all--
		if q.held[holder]--; q.held[holder] == 0 {
			delete(q.held, holder)
		}
	}, nil
}
