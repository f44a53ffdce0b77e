package outbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/approval"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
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
		approvals = append(approvals, shown)
	}
	a.stillAsks = slices.ContainsFunc(approvals, func(one core.Approval) bool {
		return one.Status == core.ApprovalPending
	})
	return notice.WithPreviews(owner.Language, a.reply.Text, approvals), nil
}

// shownIn returns what a chat may see of an approval. If others read the chat, that is only the id and the status.
func (o *Outbox) shownIn(
	ctx context.Context, s core.Session, owner core.User, id core.ApprovalID,
) (core.Approval, error) {
	stored, err := o.store.Approval(ctx, owner, id)
	if core.IsNotFound(err) {
		return core.Approval{ID: id}, nil
	}
	if err != nil {
		return core.Approval{}, err
	}
	if s.Kind != core.KindDirect || s.Shared {
		return core.Approval{ID: id, Status: stored.Status}, nil
	}
	shown, err := approval.ShownTo(ctx, o.store.Reader, owner, stored)
	if err != nil {
		return core.Approval{}, err
	}
	connector, _ := o.fleet.Connector(shown.ConnectorID)
	return notice.Translated(owner.Language, connector.Card, shown), nil
}

// sentWithAnotherPreview reports whether a connector has refused a prompt because it knows its id with another text.
// That happens if an earlier attempt sent all or a part of it, and a preview has since been erased or reads otherwise.
func (a *attempt) sentWithAnotherPreview(ack protocol.ChatAck) bool {
	return a.reply.ApprovalID != "" && ack.Code == protocol.CodeInvalidArguments
}

// sendAnew sends the whole of such a prompt as another message, unless nothing is left to decide.
// The id follows from the text, so that a further attempt goes on where this one stops.
func (a *attempt) sendAnew(ctx context.Context, ch fleet.Channel, out protocol.ChatMessage) (protocol.ChatAck, error) {
	if !a.stillAsks {
		return protocol.ChatAck{ID: out.ID, Status: protocol.ChatDuplicate}, nil
	}
	out.ID = fmt.Sprintf("%s_%.8x", out.ID, sha256.Sum256([]byte(out.Text)))
	return ch.Link.SendChat(ctx, ch.ID, a.session.Conversation, out)
}
