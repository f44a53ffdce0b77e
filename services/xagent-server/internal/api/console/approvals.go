package console

import (
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func showApprovals(v *visit) (*page, error) {
	pending, err := v.app.Approvals(v.ctx, v.user, v.paging())
	body := v.approvalsPage(pending)
	return &page{title: v.t("Approvals"), section: "/approvals", body: body, live: body}, err
}

// showApproval also follows the call to its outcome, for the user who asked.
func showApproval(v *visit) (*page, error) {
	a, err := v.app.Approval(v.ctx, v.user, v.path("approval"))
	if err != nil {
		return nil, err
	}
	call, err := v.app.Call(v.ctx, v.user, a.CallID)
	if err != nil && !core.IsNotFound(err) {
		return nil, err
	}
	body := v.approvalPage(a, call)
	p := &page{title: v.t("Approval"), section: "/approvals", url: link("approvals", a.ID), body: body, live: body}
	if call.ID != "" && !call.Status.Final() && a.Status != core.ApprovalPending {
		p.poll = callPoll
	}
	return p, nil
}

func decide(v *visit) (*page, error) {
	decision := v.field("decision")
	if decision != "approve" && decision != "session" && decision != "reject" {
		return nil, core.Errorf(core.Invalid, "choose to approve or to reject")
	}
	_, err := v.app.Decide(v.ctx, v.user, v.path("approval"), decision != "reject", decision == "session")
	return done(localPath(v.field("back"), link("approvals", v.path("approval"))),
		pick(v.scripted(), "", pick(decision == "reject", msg("Rejected"), msg("Approved")))), err
}
