package approval

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/leaktest"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/clocktest"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"github.com/xagent-fleet/xagent/testbed/postgres"
	"go.uber.org/zap"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Ann makes the calls. Bo is another user, who has no login to their resource.
var (
	ann   = core.User{ID: "usr_ann", Username: "ann", Role: core.RoleUser}
	bo    = core.User{ID: "usr_bo", Username: "bo", Role: core.RoleUser}
	admin = core.User{ID: "usr_admin", Username: "admin", Role: core.RoleAdmin}
)

type rig struct {
	*Service
	t     *testing.T
	clock clocktest.Clock
}

// newRig opens a store with the three users: on SQLite, unless it is given a URL.
func newRig(t *testing.T, databaseURL secret.Value) *rig {
	r := &rig{t: t}
	sealer, err := secret.NewSealer("a key of sixteen characters")
	must(t, err)
	store, err := storage.Open(t.Context(), storage.Options{
		DatabaseURL: databaseURL,
		DataDir:     t.TempDir(),
		Sealer:      sealer,
		Log:         zap.NewNop(),
		Clock:       r.clock.Time,
	})
	must(t, err)
	t.Cleanup(store.Close)
	r.Service = NewService(store)
	for _, u := range []core.User{ann, bo, admin} {
		r.write(u, func(ctx context.Context, tx *storage.Tx) error { return tx.SaveUser(ctx, u) })
	}
	return r
}

func (r *rig) write(owner core.User, change storage.Change) {
	r.t.Helper()
	must(r.t, r.store.Write(r.t.Context(), storage.OnCatalog().And(storage.OnUser(owner.ID)), change))
}

// ask stores a call of Ann's that waits for approval, as the Executor does. The session may be empty.
func (r *rig) ask(approver core.Approver, sessionID core.SessionID) core.Approval {
	a := core.Approval{
		ID:          core.NewApprovalID(),
		CallID:      core.NewCallID(),
		UserID:      ann.ID,
		SessionID:   sessionID,
		ToolID:      "add",
		ConnectorID: "resource.counter",
		Resource:    "left",
		Approver:    approver,
		Grantable:   sessionID != "",
		Status:      core.ApprovalPending,
		CreatedAt:   r.store.Clock.Now(),
		ExpiresAt:   r.store.Clock.In(core.ApprovalLifetime),
	}
	c := core.Call{ID: a.CallID, UserID: ann.ID, SessionID: sessionID, Status: core.CallWaiting, ApprovalID: a.ID}
	r.write(ann, func(ctx context.Context, tx *storage.Tx) error { return tx.SaveApproval(ctx, a) })
	r.write(ann, func(ctx context.Context, tx *storage.Tx) error { return tx.SaveCall(ctx, c) })
	return a
}

func (r *rig) expectCall(a core.Approval, status core.CallStatus, code protocol.Code) core.Call {
	r.t.Helper()
	c, err := r.store.AnyCall(r.t.Context(), a.CallID)
	must(r.t, err)
	if c.Status != status || c.ErrorCode != code {
		r.t.Fatalf("the call is %s %q, want %s %q", c.Status, c.ErrorCode, status, code)
	}
	return c
}

func (r *rig) audited(action string) []core.AuditEntry {
	r.t.Helper()
	must(r.t, r.store.ChainAudit(r.t.Context()))
	page, err := r.store.AuditLog(r.t.Context(), core.AuditFilter{Action: action}, "", 100)
	must(r.t, err)
	return page.Items
}

func TestAnApprovedDirectCallGetsAJob(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	resumed := make(chan core.CallID, 1)
	stop, err := r.store.Work(storage.Workers{ResumeCall: func(id core.CallID) { resumed <- id }})
	must(t, err)
	defer stop(t.Context())

	a := r.ask(core.ByOwner, "")
	_, err = r.Decide(t.Context(), ann, a.ID, core.Decision{Approve: true})
	must(t, err)
	if id := <-resumed; id != a.CallID {
		t.Errorf("the job is for %s, not %s", id, a.CallID)
	}
	if c := r.expectCall(a, core.CallRunning, ""); c.DecidedBy != "ann" || c.LeaseUntil == 0 {
		t.Errorf("the call is %+v", c)
	}
	recent, err := r.RecentlyApproved(t.Context(), ann)
	must(t, err)
	if len(recent) != 1 || recent[0].Outcome.ID != a.CallID {
		t.Errorf("recently approved: %+v", recent)
	}
}

func TestARejectionEndsTheCallAndBothAreAudited(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	a := r.ask(core.ByAdmin, "")
	_, err := r.Decide(t.Context(), ann, a.ID, core.Decision{}) // she may take back what she may not approve
	must(t, err)
	r.expectCall(a, core.CallDenied, core.CodeRejected)
	for _, action := range []string{"approval.decide", core.ActionCall} {
		rows := r.audited(action)
		if len(rows) != 1 || rows[0].Decision != core.ApprovalRejected || rows[0].DecidedBy != "ann" {
			t.Errorf("the rows of %s are %+v", action, rows)
		}
	}
}

func TestOnlyTheRightPersonApproves(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	for _, refused := range []struct {
		approver   core.Approver
		by         core.User
		forSession bool
		code       locale.Code
	}{
		{core.ByOwner, bo, false, "approval.not_found"},
		{core.ByOwner, admin, false, "approval.not_found"},
		{core.ByOwner, ann, true, "approval.not_grantable"},
		{core.ByAdmin, ann, false, "approval.needs_admin"},
		{core.ByAdmin, bo, false, "approval.not_found"},
		{core.BySecond, ann, false, "approval.needs_second_person"},
		{core.BySecond, bo, false, "approval.not_found"},
	} {
		a := r.ask(refused.approver, "")
		decision := core.Decision{Approve: true, ForSession: refused.forSession}
		_, err := r.Decide(t.Context(), refused.by, a.ID, decision)
		if !core.HasCode(err, refused.code) {
			t.Errorf("%s for %s: got %v, want %s", refused.by.Username, refused.approver, err, refused.code)
		}
		r.expectCall(a, core.CallWaiting, "")
	}
	for _, approver := range []core.Approver{core.ByAdmin, core.BySecond} {
		a := r.ask(approver, "")
		_, err := r.Decide(t.Context(), admin, a.ID, core.Decision{Approve: true})
		must(t, err)
		r.expectCall(a, core.CallRunning, "")
	}
}

func TestADecisionWakesTheSessionAndMayLeaveAGrant(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	waiting := core.Session{ID: core.NewSessionID(), UserID: ann.ID, Kind: core.KindConsole, State: core.StateWaiting}
	r.write(ann, func(ctx context.Context, tx *storage.Tx) error { return tx.SaveSession(ctx, waiting) })
	forSession := core.Decision{Approve: true, ForSession: true}
	_, err := r.Decide(t.Context(), ann, r.ask(core.ByOwner, waiting.ID).ID, forSession)
	must(t, err)

	woken, err := r.store.AnySession(t.Context(), waiting.ID)
	must(t, err)
	if woken.State != core.StateQueued || woken.Epoch == waiting.Epoch {
		t.Errorf("the session is %s in epoch %d", woken.State, woken.Epoch)
	}
	grants, err := r.store.Grants(t.Context(), ann.ID, waiting.ID)
	must(t, err)
	if len(grants) != 1 || grants[0].ToolID != "add" || grants[0].Resource != "left" {
		t.Errorf("the grants are %+v", grants)
	}
}

func TestAnApprovalExpires(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	a := r.ask(core.ByOwner, "")
	expectTooLate := func() {
		t.Helper()
		_, err := r.Decide(t.Context(), ann, a.ID, core.Decision{Approve: true})
		if !core.HasCode(err, "approval.already_expired") {
			t.Errorf("a late decision gave %v", err)
		}
	}
	r.clock.Advance(core.ApprovalLifetime + time.Second)
	expectTooLate() // although no sweep has come yet
	must(t, WithdrawIfPending(t.Context(), r.store, a, core.ApprovalExpired))
	expectTooLate()
	r.expectCall(a, core.CallDenied, core.CodeApprovalExpired)
	if pending, err := r.Count(t.Context(), ann); err != nil || pending != 0 {
		t.Errorf("%d approvals are pending: %v", pending, err)
	}
}

func TestAWithdrawalLeavesADecisionAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	a := r.ask(core.ByOwner, "")
	_, err := r.Decide(t.Context(), ann, a.ID, core.Decision{Approve: true})
	must(t, err)
	must(t, WithdrawIfPending(t.Context(), r.store, a, core.ApprovalCanceled))
	r.expectCall(a, core.CallRunning, "")
}

func TestTheFirstDecisionWins(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		r := newRig(t, "")
		r.raceDecisions(r.Service)
	})
	t.Run("two replicas on postgres", func(t *testing.T) {
		pg, err := postgres.Start()
		must(t, err)
		t.Cleanup(pg.Stop)
		url := secret.Value(pg.URL(pg.NewDatabase(t)))
		newRig(t, url).raceDecisions(newRig(t, url).Service)
	})
}

// raceDecisions has the rig approve while the other service rejects, several times each, for several approvals.
func (r *rig) raceDecisions(other *Service) {
	const approvals, tries = 10, 4
	for range approvals {
		a := r.ask(core.ByOwner, "")
		accepted := make(chan bool, 2*tries)
		decide := func(svc *Service, approve bool) {
			_, err := svc.Decide(r.t.Context(), ann, a.ID, core.Decision{Approve: approve})
			if err == nil {
				accepted <- approve
			} else if core.KindOf(err) != core.Conflict {
				r.t.Error(err)
			}
		}
		var deciding sync.WaitGroup
		for range tries {
			deciding.Go(func() { decide(r.Service, true) })
			deciding.Go(func() { decide(other, false) })
		}
		deciding.Wait()
		if len(accepted) != 1 {
			r.t.Fatalf("%d decisions were accepted", len(accepted))
		}
		if approved := <-accepted; approved {
			r.expectCall(a, core.CallRunning, "")
		} else {
			r.expectCall(a, core.CallDenied, core.CodeRejected)
		}
	}
	if rows := r.audited("approval.decide"); len(rows) != approvals {
		r.t.Errorf("%d decisions were audited, want %d", len(rows), approvals)
	}
}
