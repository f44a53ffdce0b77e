package server

import (
	"context"
	"slices"
	"sync"
	"time"
)

// DrainTime fits in the 30 s that systemd units and Kubernetes allow after SIGTERM.
const DrainTime = 20 * time.Second

// lifecycle stops a process's parts. Each part is added as it starts, so a start that fails halfway stops cleanly too.
type lifecycle struct {
	// closing is closed when the stop begins.
	closing chan struct{}
	drains  []func(context.Context)
	closers []func(context.Context)
}

// onDrain adds a part that takes in work. All of these stop side by side, while what they use still runs.
func (l *lifecycle) onDrain(drain func(context.Context)) { l.drains = append(l.drains, drain) }

// onShutdown adds a part that others use. These stop after the drains, the last one first.
func (l *lifecycle) onShutdown(shutdown func(context.Context)) {
	l.closers = append(l.closers, shutdown)
}

// onClose is onShutdown for a part that stops at once.
func (l *lifecycle) onClose(stop func()) { l.onShutdown(func(context.Context) { stop() }) }

// Close lets running work finish for up to DrainTime, hands the rest on, and releases everything.
func (l *lifecycle) Close() {
	close(l.closing)
	ctx, cancel := context.WithTimeout(context.Background(), DrainTime)
	defer cancel()
	var draining sync.WaitGroup
	for _, drain := range l.drains {
		draining.Go(func() { drain(ctx) })
	}
	draining.Wait()
	for _, shutdown := range slices.Backward(l.closers) {
		shutdown(ctx)
	}
}
