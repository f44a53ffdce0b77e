package executor

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// A direct read gets its description with its answer. One with an idempotency key is recorded first,
// and so has a tool.describe of its own. Both must keep and answer the same.
func TestAReadKeepsTheSameWhicheverWayItIsDescribed(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		arguments, audited, answer string
		code                       protocol.Code
		runs                       int32
	}{
		{`{"note":"plain"}`, `{"note":"plain"}`, `{"note":"plain"}`, "", 1},
		{`{"note":"open-sesame"}`, `{"note":"[hidden secret]"}`, `{"note":"[hidden secret]"}`, "", 1},
		{`{"note":"plain","fail":true}`, `"note":"plain"`, "plain is wrong", protocol.CodeToolFailed, 1},
		{`{"note":"open-sesame","fail":true}`, protocol.Hidden, "[hidden secret] is", protocol.CodeToolFailed, 1},
		{`{"note":"riddle"}`, `{"note":"[not kept]"}`, "makes no sense", protocol.CodeToolFailed, 0},
		{`{"note":"open-sesame","hold":7}`, `"note":"[not kept]"`, "hold", protocol.CodeInvalidArguments, 0},
	} {
		for _, key := range []string{"", c.arguments} {
			r.runs.Store(0)
			req := r.direct("peek", c.arguments)
			req.IdempotencyKey = key
			got := r.do(req)
			r.expectRuns(c.runs)
			answer, entry := string(got.Result)+got.ErrorMessage, r.audited()[0]
			if got.ErrorCode != c.code || !strings.Contains(answer, c.answer) || !strings.Contains(entry.Detail, c.audited) {
				t.Errorf("%s with the key %q: %s %s, audited as %s", c.arguments, key, got.ErrorCode, answer, entry.Detail)
			}
			stored := r.stored(got.ID)
			stored.IdempotencyKey = ""
			r.expectNoTrace(answer, entry, stored)
		}
	}
}

func TestAReadThatIsCutOffBeforeItsDescriptionKeepsNoArguments(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-r.held
		r.link.Cut()
		cancel()
	}()
	_, _ = r.Execute(ctx, r.direct("peek", `{"note":"open-sesame","hold":true}`))
	entry := r.audited()[0]
	if !strings.Contains(entry.Detail, `"note":"[not kept]"`) {
		t.Errorf("it is audited as %s", entry.Detail)
	}
	r.expectNoTrace(entry)
}

func (r *rig) expectNoTrace(kept ...any) {
	r.t.Helper()
	text, err := json.Marshal(kept)
	must(r.t, err)
	if strings.Contains(string(text), "sesame") || strings.Contains(string(text), "riddle") {
		r.t.Errorf("this is kept: %s", text)
	}
}
