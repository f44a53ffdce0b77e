package feishutest_test

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/leaktest"
)

// Each WebSocket client of the SDK starts a goroutine for its cache, and has no way to stop it.
// Only these tests use that client: the connector has its own.
func TestMain(m *testing.M) {
	leaktest.MainExcept(m, "github.com/larksuite/oapi-sdk-go/v3/cache.(*cron).start")
}
