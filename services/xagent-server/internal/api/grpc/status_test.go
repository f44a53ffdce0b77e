package grpc

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAnErrorKeepsItsCodeAndItsChineseOverGRPC(t *testing.T) {
	plain := core.NewError(core.Conflict, "call.idempotency_key_reused")
	if got := fromStatus(toStatus(plain)); !core.HasCode(got, "call.idempotency_key_reused") {
		t.Errorf("%v lost its code", got)
	}
	for _, sent := range []error{plain, core.NewError(core.Conflict, "user.name_taken", "ann")} {
		got := core.Shown(fromStatus(toStatus(sent)))
		for _, language := range []string{core.English, core.Chinese} {
			if want := core.Shown(sent).In(language); got.Kind != core.Conflict || got.In(language) != want {
				t.Errorf("got %q of kind %d, want %q", got.In(language), got.Kind, want)
			}
		}
	}
}
