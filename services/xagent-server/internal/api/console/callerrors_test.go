package console

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAReasonIsTranslatedByItsFormats(t *testing.T) {
	v := &visit{language: core.Chinese}
	for text, want := range map[string]string{
		"the arguments do not fit the tool: sql: timed out":             "参数不符合工具的要求：sql: 已超时",
		`there is no login to a resource "a"; the bound ones are: b, c`: `尚未登录资源 "a"；已绑定的资源有：b, c`,
		"the call did not run: an admin has disabled the connector":     "调用未执行：管理员已停用该连接器",
		"Connect timeout": "Connect timeout",
		"ERROR: 3 rows":   "ERROR: 3 rows",
	} {
		if got := v.reason(nil, text); got != want {
			t.Errorf("%q gave %q; want %q", text, got, want)
		}
	}
}
