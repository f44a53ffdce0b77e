package notice

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAChatIsToldWhatWentWrongWithACall(t *testing.T) {
	for _, c := range [][2]string{
		{Setback(core.English, core.SetbackOf([]byte(`{"exit_code":3,"stdout":""}`))), "failed with exit code 3"},
		{Setback(core.Chinese, core.SetbackOf([]byte(`{"timed_out":true}`))), "超时"},
		{CallFailed(core.Chinese, "db_query", string(core.CodeDenied), "policy denies this call"), "策略不允许"},
		{CallFailed(core.English, "db_query", string(core.CodeDenied), "*no*"), "did not succeed: `*no*`"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("%q lacks %q", c[0], c[1])
		}
	}
	if got := Setback(core.English, core.SetbackOf([]byte(`{"exit_code":0}`))); got != "" {
		t.Errorf("a command that succeeded got %q", got)
	}
}
