package im

import "time"

// WithLimits shortens the time before a message is given up, and before a preview is withdrawn.
func WithLimits(c Config, giveUp, previewLife time.Duration) Config {
	c.giveUp, c.previewLife = giveUp, previewLife
	return c
}

// Sweep removes what will have expired by then.
func (e *Engine) Sweep(then time.Time) error { return e.removeExpired(then) }
