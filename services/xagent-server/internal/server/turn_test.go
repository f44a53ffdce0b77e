package server_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func wantText(t *testing.T, m core.Message, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(m.Text, part) {
			t.Fatalf("%q lacks %q", m.Text, part)
		}
	}
}

func TestAnApprovalOutlivesARestartAndHoldsLaterMessages(t *testing.T) {
	r := newRig(t, calling("tally_add", "{}"))
	r.post("first")
	prompt := r.await(core.StateWaiting)
	wantText(t, prompt, "tally_add", "Left counter (left)", "@{approval:"+string(prompt.ApprovalID)+"} approve")
	r.post("second")
	r.Restart()
	if r.post("/status"); r.count.Load() != 0 || len(r.model.Requests()) != 1 {
		t.Fatal("something ran before the decision")
	}
	wantText(t, r.await(core.StateWaiting), string(prompt.ApprovalID), "1 messages waiting")
	r.post("@{approval:" + string(prompt.ApprovalID) + "} 同意")
	second := r.await(core.StateWaiting)
	r.post("@{approval:" + string(prompt.ApprovalID) + "} reject")
	wantText(t, r.await(core.StateWaiting), "already approved")
	wantText(t, r.ask("@{approval:"+string(second.ApprovalID)+"} reject"), "approval_rejected")

	var roles []string
	last := r.model.Requests()[3]
	for _, m := range last.Messages {
		roles = append(roles, m.Role)
	}
	if got := strings.Join(
		roles,
		" ",
	); got != "user assistant tool assistant user assistant tool" ||
		r.count.Load() != 1 {
		t.Fatalf("the model read %q, and the write ran %d times", got, r.count.Load())
	}
	if body := string(
		last.Body,
	); strings.Contains(body, "@{approval:apr_") || strings.Contains(body, "/status") ||
		!strings.Contains(last.System, "counts sheep") {
		t.Fatalf("a command reached the model, or the resource did not:\n%s", body)
	}
}

func TestSilenceRejects(t *testing.T) {
	r := newRig(t, calling("tally_add", "{}"))
	r.post("add")
	r.await(core.StateWaiting)
	r.Clock.Advance(core.ApprovalLifetime)
	if wantText(t, r.await(core.StateIdle), "approval_expired"); r.count.Load() != 0 {
		t.Fatal("the write ran")
	}
}

func TestStop(t *testing.T) {
	thinking := make(chan struct{})
	r := newRig(t, func(req model.Request) model.Reply {
		switch req.LastUser() {
		case "think":
			close(thinking)
			return model.Reply{Text: "hmm", Stall: true}
		case "hello":
			return model.Say("hi")
		}
		return model.Reply{
			Reasoning: "two",
			Calls: []model.Call{
				{Name: "tally_add", Arguments: `{"hold":true}`},
				{Name: "tally_add", Arguments: "{}"},
			},
		}
	})
	wantText(t, r.ask("/stop"), "Nothing is running")

	r.post("waits for approval")
	approval := r.await(core.StateWaiting).ApprovalID
	wantText(t, r.ask("/stop"), "Stopped")
	yes := core.Decision{Approve: true}
	if _, err := r.Approvals.Decide(t.Context(), r.Admin, approval, yes); core.KindOf(err) != core.Conflict {
		t.Fatalf("a stopped turn's approval gave %v", err)
	}

	r.allowAll()
	r.post("runs a tool")
	<-r.held
	wantText(t, r.ask("/stop"), "Stopped")

	r.post("think")
	<-thinking
	r.post("hello")
	// The strict model refuses a history in which a stop has left a call without its result.
	if wantText(t, r.ask("/stop"), "hi"); r.count.Load() != 0 {
		t.Fatalf("%d stopped writes ran", r.count.Load())
	}
}

func TestATurnThatCannotFinishSaysWhy(t *testing.T) {
	var attempts atomic.Int32
	r := newRig(t, func(req model.Request) model.Reply {
		switch text := req.LastUser(); {
		case text == "loop":
			return model.Reply{Reasoning: "again", Calls: []model.Call{{Name: "tally_add", Arguments: "{}"}}}
		case text == "broken":
			return model.Reply{Reasoning: "again", Calls: []model.Call{{Name: "tally_add", Arguments: `{"pad":"cut`}}}
		case text == "refused":
			return model.Reply{Error: &model.Error{Status: 401, Message: "bad key " + model.Key}}
		case text == "empty":
			return model.Reply{}
		case attempts.Add(1) < 3:
			return model.Reply{Text: "half an ans", StreamError: model.Overloaded()}
		}
		return model.Say("a whole answer")
	}, func(c *server.Config) { c.MaxSteps = 4 })
	r.allowAll()
	wantText(t, r.ask("broken"), "could not be read")
	wantText(t, r.ask("loop"), "after 4 steps")
	wantText(t, r.ask("empty"), "empty answer")
	before := len(r.model.Requests())
	if m := r.ask("refused"); !m.Failed || strings.Contains(m.Text, model.Key) || len(r.model.Requests()) != before+1 {
		t.Fatalf("got %q after %d requests", m.Text, len(r.model.Requests())-before)
	}
	if m := r.ask("flaky"); m.Text != "a whole answer" || r.count.Load() != 4 {
		t.Fatalf("got %q, and %d writes", m.Text, r.count.Load())
	}
}

func TestToolCommandNeedsNoModel(t *testing.T) {
	r := newRig(t, nil)
	wantText(t, r.ask("hello"), "No model is set up")
	wantText(t, r.ask("/tool tally.get {“pad”: “curly”}"), `{"count":0,"pad":"curly"}`)
	wantText(t, r.ask("/tool tally.get not json"), "`tally_add`")
	wantText(t, r.ask("/tool nothing"), "no tool")
	r.Admin.Language = core.Chinese
	wantText(t, r.ask("/help"), "重新开始")
}

func TestLongSessionsAreCompactedBetweenExchanges(t *testing.T) {
	call := calling("tally_add", fmt.Sprintf(`{"pad":%q}`, strings.Repeat("x", 900)))
	r := newRig(t, func(req model.Request) model.Reply {
		if len(req.Tools) == 0 {
			return model.Say("SUMMARY-OF-THE-PAST")
		}
		return call(req)
	})
	r.allowAll()
	for i := range 20 {
		wantText(t, r.ask(fmt.Sprintf("question-%d.", i)), fmt.Sprintf(`"count":%d`, i+1))
	}
	requests := r.model.Requests()
	last := string(requests[len(requests)-1].Body)
	if !strings.Contains(last, "SUMMARY-OF-THE-PAST") || strings.Contains(last, "question-0.") || len(last) > 8000*3 {
		t.Fatalf("the last request has %d bytes:\n%.2000s", len(last), last)
	}
	r.ask("/new")
	r.ask("afresh")
	requests = r.model.Requests()
	if last := string(
		requests[len(requests)-1].Body,
	); strings.Contains(last, "SUMMARY") ||
		strings.Contains(last, "question-") {
		t.Fatalf("/new kept the past:\n%s", last)
	}
}

func TestAnOverflowCompactsAndTriesAgain(t *testing.T) {
	r := newRig(t, func(req model.Request) model.Reply {
		if len(req.Tools) > 0 && len(req.Messages) > 6 {
			return model.Reply{Error: model.ContextOverflow()}
		}
		return model.Say("fine")
	})
	for range 6 {
		wantText(t, r.ask(strings.Repeat("words ", 200)), "fine")
	}
}

func TestDeltasPrecedeTheirMessage(t *testing.T) {
	seen := make(chan struct{})
	r := newRig(t, func(model.Request) model.Reply {
		return model.Reply{Text: "first half, second half", ChunkSize: 11, AfterChunk: func(int) { <-seen }}
	})
	events, cancel, err := r.Sessions.Watch(t.Context(), r.Admin, r.session)
	r.must(err)
	defer cancel()
	r.post("hello")
	delta := <-events
	for delta.Type != core.EventDelta {
		delta = <-events
	}
	// One who joins now still gets the answer from its start.
	late, cancelLate, err := r.Sessions.Watch(t.Context(), r.Admin, r.session)
	r.must(err)
	defer cancelLate()
	if first := <-late; first != delta {
		t.Errorf("a late watcher got %+v, not %+v", first, delta)
	}
	close(seen)
	if final := r.await(core.StateIdle); final.ID != delta.MessageID || !strings.HasPrefix(final.Text, delta.Text) {
		t.Fatalf("the delta %+v does not belong to %+v", delta, final)
	}
}

func TestAModelReachesOnlyItsSessionsFiles(t *testing.T) {
	r := newRig(t, func(req model.Request) model.Reply {
		text := req.LastUser()
		return calling(
			"file_read",
			fmt.Sprintf(`{"file_ref":%q}`, strings.Trim(text[strings.LastIndex(text, " ")+1:], "]")),
		)(
			req,
		)
	})
	f, err := r.Files.Save(t.Context(), r.Admin, "notes.txt", "", strings.NewReader("private words"))
	r.must(err)
	wantText(t, r.ask("read "+string(f.ID)), "there is no file")
	r.post("read this", f.ID)
	wantText(t, r.await(core.StateIdle), "private words")

	r.must(r.Sessions.Delete(t.Context(), r.Admin, r.session))
	_, _, err = r.Files.Open(t.Context(), r.Admin, f.ID)
	audit, _ := r.Audit.List(t.Context(), r.Admin, core.AuditFilter{Subject: "file_read"}, core.Paging{})
	if !core.IsNotFound(err) ||
		!slices.EqualFunc(
			audit.Items,
			[]string{"ok", "invalid_arguments"},
			func(e core.AuditEntry, want string) bool { return e.Outcome == want },
		) {
		t.Fatalf("the file gave %v, and the audit log has %+v", err, audit.Items)
	}
}
