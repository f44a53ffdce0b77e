package outbox

import (
	"context"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
)

// withPreviews returns the text of a prompt for its chat. Previews join it only now, so that no stored message
// holds one, and only in a chat that is the owner's alone.
func (o *Outbox) withPreviews(ctx context.Context, a *attempt) (string, error) {
	owner, err := o.store.User(ctx, a.session.UserID)
	if err != nil {
		return "", err
	}
	var approvals []core.Approval
	for _, id := range a.reply.Approvals() {
		shown, err := o.shownIn(ctx, a.session, owner, id)
		if err != nil {
			return "", err
		}
		a.stalePrompt = a.stalePrompt || shown.Status != core.ApprovalPending
		approvals = append(approvals, shown)
	}
	return notice.WithPreviews(owner.Language, a.reply.Text, approvals), nil
}

// shownIn returns what a chat may see of an approval. That is only the id if others read it, or the approval is gone.
func (o *Outbox) shownIn(
	ctx context.Context, s core.Session, owner core.User, id core.ApprovalID,
) (core.Approval, error) {
	if s.Kind != core.KindDirect || s.Shared {
		return core.Approval{ID: id}, nil
	}
	stored, err := o.store.Approval(ctx, owner, id)
	if core.IsNotFound(err) {
		return core.Approval{ID: id}, nil
	}
	if err != nil {
		return core.Approval{}, err
	}
	shown, err := approval.ShownTo(ctx, o.store.Reader, owner, stored)
	if err != nil {
		return core.Approval{}, err
	}
	connector, _ := o.fleet.Connector(shown.ConnectorID)
	return notice.Translated(owner.Language, connector.Card, shown), nil
}

// sentWithAnotherPreview reports whether a connector has refused a prompt because it knows its id with another text.
// That happens if the answer to an earlier attempt was lost, and the call has since ended and taken its preview along.
func (a *attempt) sentWithAnotherPreview(ack protocol.ChatAck) bool {
	return a.stalePrompt && ack.Code == protocol.CodeInvalidArguments
}
