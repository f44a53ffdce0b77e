package web

import (
	"sync"

	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// Quota bounds the long-lived connections of one kind in this process, in all and for each holder.
type Quota struct {
	// Name is the kind, in the plural.
	Name        locale.Code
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
		return nil, core.NewError(core.TooMany, "user.too_many_open", q.Each, texts.Of(q.Name))
	case q.all >= q.Total:
		return nil, core.NewError(core.Unavailable, "server.too_many_open", q.Total, texts.Of(q.Name))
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
