package connector_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func invoke(ctx context.Context, ch *connectortest.Channel, toolID, callID, args string) (string, error) {
	ack, err := ch.Link.Invoke(ctx, ch.ID, "", protocol.Invoke{
		ToolID:    toolID,
		Arguments: json.RawMessage(args),
		Context:   protocol.CallContext{CallID: callID},
	})
	return string(ack.Result), err
}

func TestArgumentsAndResourcesAreChecked(t *testing.T) {
	t.Parallel()
	_, c := startNotes(t)
	_, err := c.Open().Call(t.Context(), "read", `{"text":"a"}`)
	wantCode(t, err, protocol.CodeNotAuthenticated)
	ch := login(c, " RED ")
	for args, code := range map[string]protocol.Code{
		`{"text":"a"}`: "", `{"text":"a","times":null}`: "", `{"text":"a","times":2.0}`: "",
		`{}`: protocol.CodeInvalidArguments, `{"text":1}`: protocol.CodeInvalidArguments,
		`[]`:                                 protocol.CodeInvalidArguments,
		`{"text":"a","times":0}`:             protocol.CodeInvalidArguments,
		`{"text":"a","extra":1}`:             protocol.CodeInvalidArguments,
		`{"text":"a","text":"b"}`:            protocol.CodeInvalidArguments,
		`{"text":"a","resource_key":"blue"}`: protocol.CodeResourceNotFound,
	} {
		if _, err := ch.Call(t.Context(), "read", args); protocol.CodeOf(err) != code {
			t.Errorf("%s: got %v, want %q", args, err, code)
		}
	}
	_, err = ch.Call(t.Context(), "nothing", `{}`)
	wantCode(t, err, protocol.CodeToolNotFound)

	ch.Login("form", map[string]string{"resource_key": "blue", "password": password + "\r\n"})
	_, err = ch.Call(t.Context(), "read", `{"text":"a"}`)
	wantCode(t, err, protocol.CodeInvalidArguments)
	_, err = ch.Link.Invoke(t.Context(), ch.ID, "red",
		protocol.Invoke{ToolID: "read", Arguments: []byte(`{"text":"a","resource_key":"blue"}`)})
	wantCode(t, err, protocol.CodeInvalidArguments)
	var out noteResult
	ch.MustCall("read", `{"text":"a","resource_key":"blue"}`, &out)
	if out.Book != "blue" {
		t.Fatalf("ran on %q", out.Book)
	}
}

func TestARepeatedCallRunsOnce(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	first, err := invoke(t.Context(), ch, "write", "c1", `{"text":"a","times":1}`)
	wantCode(t, err, "")
	c.Restart()
	ch = c.Reopen(ch.ID, client.Host{})
	if _, err := ch.Link.Logout(t.Context(), ch.ID, ""); err != nil {
		t.Fatal(err)
	}
	again, err := invoke(t.Context(), ch, "write", "c1", `{ "times":1, "text":"a" }`)
	if err != nil || again != first || n.writes.Load() != 1 {
		t.Fatalf("got %s, %v after %d writes; want %s", again, err, n.writes.Load(), first)
	}
	_, err = invoke(t.Context(), ch, "write", "c1", `{"text":"b"}`)
	wantCode(t, err, protocol.CodeCallConflict)
}

func TestAWriteOutlivesItsLinkAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	lost := make(chan error)
	go func() { _, err := invoke(t.Context(), ch, "write", "c1", `{"text":"wait"}`); lost <- err }()
	<-n.started
	ch.MustCall("read", `{"text":"quick"}`, nil)
	ch.Link.Close()
	if err := <-lost; err == nil {
		t.Fatal("a closed link gave an answer")
	}
	close(n.release)
	result, err := invoke(t.Context(), c.Reopen(ch.ID, client.Host{}), "write", "c1", `{"text":"wait"}`)
	if err != nil || n.writes.Load() != 1 {
		t.Fatalf("got %s, %v after %d writes", result, err, n.writes.Load())
	}
}

func TestACrashInMidCallGivesOutcomeUnknown(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	go func() { _, _ = invoke(t.Context(), ch, "write", "c1", `{"text":"wait"}`) }()
	<-n.started
	// A copy of the folder at this moment is what kill -9 would leave.
	crashed := t.TempDir()
	if err := os.CopyFS(filepath.Join(crashed, "state"), os.DirFS(filepath.Join(c.Dir, "state"))); err != nil {
		t.Fatal(err)
	}
	close(n.release)
	next := &notes{}
	_, err := invoke(t.Context(), connectortest.StartIn(t, crashed, next.definition(),
		notesConfig).Reopen(ch.ID, client.Host{}), "write", "c1", `{"text":"wait"}`)
	wantCode(t, err, protocol.CodeOutcomeUnknown)
	if next.writes.Load() != 0 {
		t.Fatal("the call ran again")
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	for toolID, code := range map[string]protocol.Code{
		"read":  protocol.CodeCanceled,
		"write": protocol.CodeOutcomeUnknown,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-n.started; cancel() }()
		_, err := ch.Call(ctx, toolID, `{"text":"wait"}`)
		wantCode(t, err, code)
	}
}

func TestStopDrainsRunningCalls(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	done := make(chan error)
	go func() { _, err := ch.Call(t.Context(), "write", `{"text":"wait"}`); done <- err }()
	<-n.started
	go c.Stop()
	connectortest.Eventually(t, "new calls to be refused", func() bool {
		_, err := ch.Call(t.Context(), "read", `{"text":"a"}`)
		return protocol.CodeOf(err) == protocol.CodeBusy
	})
	close(n.release)
	wantCode(t, <-done, "")
}

func TestAnApprovalIsVoidOnceItsTargetChanges(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	call := protocol.Invoke{ToolID: "write", Arguments: []byte(`{"text":"a"}`)}
	d, err := ch.Link.Describe(t.Context(), ch.ID, "", call)
	if err != nil || d.Summary != "write a" || n.writes.Load() != 0 {
		t.Fatalf("got %+v, %v", d, err)
	}
	call.Context.Guard = d.Guard
	_, err = ch.Link.Invoke(t.Context(), ch.ID, "", call)
	wantCode(t, err, "")
	_, err = ch.Link.Invoke(t.Context(), ch.ID, "", call)
	wantCode(t, err, protocol.CodeTargetChanged)
}

func TestUnexpectedFailuresLeakNothing(t *testing.T) {
	t.Parallel()
	_, c := startNotes(t)
	ch := login(c, "red")
	_, panicked := ch.Call(t.Context(), "read", `{"text":"panic"}`)
	_, refused := ch.Call(t.Context(), "read", `{"text":"dial"}`)
	wantCode(t, panicked, protocol.CodeToolFailed)
	wantCode(t, refused, protocol.CodeToolFailed)
	stored, _ := os.ReadFile(filepath.Join(c.Dir, "state", "state.db"))
	all := panicked.Error() + refused.Error() + c.Log() + string(stored)
	if strings.Contains(all, "marked-") || !strings.Contains(c.Log(), "connection refused") {
		t.Fatalf("a secret leaked, or the reason is missing:\n%s", c.Log())
	}
}

func TestFilesBelongToTheirChannelAndCompareByContent(t *testing.T) {
	t.Parallel()
	n, c := startNotes(t)
	ch := login(c, "red")
	var out noteResult
	var args string
	for range 2 {
		f, err := c.Upload(t.Context(), ch.ID, `C:\tmp\报告 "1".txt`, "", strings.NewReader("hello"))
		wantCode(t, err, "")
		args = `{"text":"a","file_ref":"` + f.Ref + `"}`
		result, err := invoke(t.Context(), ch, "write", "c1", args)
		if err != nil || json.Unmarshal([]byte(result), &out) != nil || n.writes.Load() != 1 {
			t.Fatalf("got %s, %v after %d writes", result, err, n.writes.Load())
		}
	}
	f, data, err := c.Download(t.Context(), protocol.File{Ref: out.Files[0].Ref}, 100)
	if err != nil || string(data) != "hello" || f.Name != `copy of 报告 "1".txt` ||
		!strings.HasPrefix(f.MIMEType, "text/plain") {
		t.Fatalf("got %+v, %q, %v", f, data, err)
	}
	_, err = login(c, "red").Call(t.Context(), "read", args)
	wantCode(t, err, protocol.CodeInvalidArguments)
}
