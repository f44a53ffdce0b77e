package model

import (
	"context"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// testTimeout bounds the test of a model, and maxTestTextBytes the answer that is shown.
const (
	testTimeout      = time.Minute
	maxTestTextBytes = 1000
)

// TestResult is the outcome of one short request to a model.
type TestResult struct {
	OK bool
	// Text is the model's answer, or why there was none.
	Text   string
	Millis int64
}

// Test is for admins. It asks the model for a greeting, through the Planner and with a tool on offer.
func (svc *Service) Test(ctx context.Context, by core.User, id core.ModelID) (TestResult, error) {
	if err := by.RequireAdmin(); err != nil {
		return TestResult{}, err
	}
	m, err := svc.store.Model(ctx, id)
	if err != nil {
		return TestResult{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	started := svc.store.Clock.Now()
	text, ok := svc.greet(ctx, m, by.Language)
	return TestResult{OK: ok, Text: core.Clip(text, maxTestTextBytes), Millis: svc.store.Clock.Now() - started}, nil
}
