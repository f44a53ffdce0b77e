package im_test

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/im/imtest"
)

func TestEveryReasonIsTranslated(t *testing.T) {
	t.Parallel()
	files := []string{"account.go", "check.go", "code.go", "deliver.go", "engine.go", "expiry.go", "forward.go",
		"health.go", "login.go", "pace.go", "receive.go", "store.go", "tool.go"}
	imtest.SourceIsTranslated(t, im.Translations("Board", "看板"), "Board", files,
		"the driver's account is neither a Poller nor a Listener", "panic in the driver",
		"the host answered %.40s (%.40s)")
}
