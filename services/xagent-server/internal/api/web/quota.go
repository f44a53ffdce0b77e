package web

import (
	"errors"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// Quota bounds the long-lived connections of one kind in this process, and tells a client which limit it has met.
type Quota struct {
	kind        locale.Code
	total, each int
	open        *fair.Quota[string]
}

// NewQuota makes a Quota of a total, of which one holder may have each. Kind names the connections, in the plural.
func NewQuota(kind locale.Code, total, each int) *Quota {
	return &Quota{kind: kind, total: total, each: each, open: fair.NewQuota[string](int64(total), int64(each))}
}

// Take claims a place. Call release once, when the connection has ended.
func (q *Quota) Take(holder string) (release func(), err error) {
	err = q.open.Take(holder, 1)
	if errors.Is(err, fair.ErrShareUsed) {
		return nil, core.NewError(core.TooMany, "user.too_many_open", q.each, texts.Of(q.kind))
	}
	if err != nil {
		return nil, core.NewError(core.Unavailable, "server.too_many_open", q.total, texts.Of(q.kind))
	}
	return func() { q.open.Return(holder, 1) }, nil
}
