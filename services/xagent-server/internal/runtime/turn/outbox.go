package turn

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/notice"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
	"go.uber.org/zap"
)

const (
	// maxSenders bounds the conversations that one process is sending to at once.
	maxSenders = 1024
	// deliveryLifetime is how long a pending reply is tried. A held one waits without limit.
	deliveryLifetime = 24 * time.Hour
	deliveryTimeout  = 15 * time.Minute
	deliveryLinkWait = 5 * time.Second
	retryPause       = 2 * time.Second
	relinkPause      = 50 * time.Millisecond
)

// say adds an assistant message, and with toChat its outbox state, in one row. The caller saves the session.
func (r *Runner) say(ctx context.Context, tx *storage.Tx, s *core.Session, m *core.Message, toChat bool) error {
	m.Role = core.FromAssistant
	if toChat && s.IsChat() && (strings.TrimSpace(m.Text) != "" || len(m.Files) > 0) {
		if err := r.post(ctx, tx, s, m); err != nil {
			return err
		}
	}
	return tx.AddMessage(ctx, s, m)
}

// post makes a reply pending, or held if an earlier one is, so that it cannot overtake that.
func (r *Runner) post(ctx context.Context, tx *storage.Tx, s *core.Session, m *core.Message) error {
	held, err := tx.FirstHeld(ctx, s.ID)
	if !core.IsNotFound(err) {
		m.Delivery, m.DeliveryReason = core.DeliveryHeld, held.DeliveryReason
		return err
	}
	m.Delivery, m.DeliveryReason, m.DeliverBy = core.DeliveryPending, "", tx.Clock.In(deliveryLifetime)
	r.takeOutbox(tx, s)
	return nil
}

// Resend puts a failed reply back in the outbox. It keeps its id, so the connector goes on from the first unsent part.
func (r *Runner) Resend(ctx context.Context, tx *storage.Tx, s core.Session, seq int64) error {
	m, err := tx.Message(ctx, s.ID, seq)
	if err != nil || m.Delivery != core.DeliveryFailed {
		return cmp.Or(err, core.NewError(core.Conflict, "delivery.not_failed"))
	}
	_, err = tx.Connection(ctx, s.UserID, s.ConnectionID)
	if core.IsNotFound(err) {
		return core.NewError(core.Conflict, "delivery.reconnect_first")
	}
	if err != nil {
		return err
	}
	if err := r.post(ctx, tx, &s, &m); err != nil {
		return err
	}
	return errors.Join(tx.UpdateMessage(ctx, m), tx.SaveSession(ctx, s))
}

func (r *Runner) releaseHeld(ctx context.Context, tx *storage.Tx, s *core.Session) error {
	if _, err := tx.FirstHeld(ctx, s.ID); core.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	r.takeOutbox(tx, s)
	return tx.ReleaseHeld(ctx, *s, tx.Clock.In(deliveryLifetime))
}

// takeOutbox makes this process the session's sender once the caller commits, unless there is one or a retry is not yet due.
func (r *Runner) takeOutbox(tx *storage.Tx, s *core.Session) bool {
	if s.SenderUntil > tx.Clock.Now() || r.draining.Load() {
		return false
	}
	s.Sender, s.SenderUntil = protocol.NewID("sender"), tx.Clock.In(storage.LeaseTime)
	ref, sessionID, sender := s.Ref(), s.ID, s.Sender
	tx.AfterCommit(func() {
		r.sending.Add(1)
		go func() {
			defer r.sending.Add(-1)
			if err := r.sendAll(ref, sender); err != nil && !core.IsNotFound(err) {
				r.warn("an outbox is left to the sweep", err, zap.String("session", string(sessionID)))
				r.drop(storage.OnSession(ref.UserID, ref.ID), func(ctx context.Context, tx *storage.Tx) error {
					if s, err := tx.AnySession(ctx, sessionID); err != nil || s.Sender != sender {
						return err
					}
					return tx.SetSender(ctx, sessionID, "", 0)
				})
			}
		}()
	})
	return true
}

// outcome is what one attempt made of a reply.
type outcome struct {
	state  core.Delivery
	reason string
}

// sendAll delivers a session's pending replies in order, for as long as the outbox is this sender's.
func (r *Runner) sendAll(ref core.SessionRef, sender string) error {
	sessionID := ref.ID
	defer r.Store.HoldOutbox(ref, sender)()
	r.senders <- struct{}{}
	defer func() { <-r.senders }()
	for more := true; more; {
		s, err := r.Store.AnySession(r.ctx, sessionID)
		if err != nil || s.Sender != sender {
			return err
		}
		var result outcome
		m, err := r.Store.NextPending(r.ctx, sessionID)
		if err == nil {
			result = r.deliver(s, m)
			r.deliveries.WithLabelValues(string(result.state)).Inc()
		} else if !core.IsNotFound(err) {
			return err
		}
		err = r.Store.Write(context.WithoutCancel(r.ctx), storage.OnSession(ref.UserID, ref.ID), func(ctx context.Context, tx *storage.Tx) (err error) {
			more, err = r.noteDelivery(ctx, tx, s, m, result)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// noteDelivery stores an attempt's outcome, and gives the outbox up unless there is more to send now.
func (r *Runner) noteDelivery(ctx context.Context, tx *storage.Tx, before core.Session, m core.Message, result outcome) (more bool, err error) {
	s, err := tx.AnySession(ctx, before.ID)
	if err != nil || s.Sender != before.Sender {
		return false, err
	}
	if result.state == core.DeliveryPending && m.DeliverBy < tx.Clock.Now() {
		result = outcome{core.DeliveryFailed, texts.English("delivery.given_up", result.reason)}
	}
	switch {
	case result.state == core.DeliveryHeld && s.Inbound == before.Inbound:
		err = tx.HoldPending(ctx, s, result.reason)
	case result.state == core.DeliveryHeld: // the user wrote meanwhile, so it stays pending
	case result.state != "" && result != outcome{m.Delivery, m.DeliveryReason}:
		m.Delivery, m.DeliveryReason = result.state, core.Clip(result.reason, 2000)
		err = tx.UpdateMessage(ctx, m)
	}
	if err != nil {
		return false, err
	}
	if result.state == core.DeliveryPending && !r.draining.Load() {
		return false, tx.SetSender(ctx, s.ID, "", tx.Clock.In(retryPause))
	}
	if _, err := tx.NextPending(ctx, s.ID); !core.IsNotFound(err) && !r.draining.Load() {
		return true, err
	}
	return false, tx.SetSender(ctx, s.ID, "", 0)
}

func (r *Runner) deliver(s core.Session, m core.Message) outcome {
	ctx, cancel := context.WithTimeout(r.ctx, deliveryTimeout)
	defer cancel()
	ack, err := r.sendReply(ctx, s, m)
	if errors.Is(err, client.ErrLost) { // a silent link has cost 10 s already, and the next is about to open
		time.Sleep(relinkPause)
		ack, err = r.sendReply(ctx, s, m)
	}
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case core.IsNotFound(err):
		return outcome{core.DeliveryFailed, texts.English(fleet.ReasonDisconnected)}
	case errors.Is(err, fleet.ErrKeyRefused), errors.Is(err, fleet.ErrDisabled):
		return outcome{core.DeliveryPending, err.Error()}
	case refused:
		ack = protocol.Reject(string(m.ID), refusal)
	case err != nil:
		return outcome{core.DeliveryPending, texts.English("delivery.no_answer")}
	}
	reason := cmp.Or(ack.Message, string(ack.Code))
	switch {
	case ack.Held():
		return outcome{core.DeliveryHeld, reason}
	case ack.Status != protocol.ChatAccepted && ack.Status != protocol.ChatDuplicate && ack.Retryable:
		return outcome{core.DeliveryPending, reason}
	case ack.Status != protocol.ChatAccepted && ack.Status != protocol.ChatDuplicate:
		return outcome{core.DeliveryFailed, cmp.Or(reason, texts.English("delivery.refused"))}
	case ack.Unconfirmed:
		return outcome{core.DeliveryUnconfirmed, reason}
	}
	return outcome{state: core.DeliveryDelivered}
}

func (r *Runner) sendReply(ctx context.Context, s core.Session, m core.Message) (protocol.ChatAck, error) {
	c, err := r.Store.Connection(ctx, s.UserID, s.ConnectionID)
	if err != nil {
		return protocol.ChatAck{}, err
	}
	ch, err := r.Fleet.Open(ctx, c, deliveryLinkWait)
	if err != nil {
		return protocol.ChatAck{}, err
	}
	out := protocol.ChatMessage{ID: string(m.ID), Text: m.Text, Actions: m.Actions, CreatedAt: m.CreatedAt}
	for _, f := range m.Files {
		if err := r.attach(ctx, ch, s.UserID, f, &out); err != nil {
			return protocol.ChatAck{}, err
		}
	}
	// Opening the channel and uploading take time, in which the login may have come to reach another person.
	now, err := r.Store.AnySession(ctx, s.ID)
	if err != nil {
		return protocol.ChatAck{}, err
	}
	if now.ConnectionID != c.ID {
		return protocol.ChatAck{}, core.NewError(core.NotFound, "connection.not_found")
	}
	ack, err := ch.Link.SendChat(ctx, ch.ID, s.Conversation, out)
	if protocol.CodeOf(err) == protocol.CodeChannelNotOpen {
		ch.Reset()
		err = fleet.ErrOffline
	}
	return ack, err
}

// attach uploads a reply's file. One that has expired, or that the connector refuses, becomes a line of text.
func (r *Runner) attach(ctx context.Context, ch fleet.Channel, userID core.UserID, f core.File, out *protocol.ChatMessage) error {
	var uploaded protocol.File
	stored, err := r.Store.File(ctx, userID, f.ID)
	if err == nil {
		uploaded, err = r.Fleet.Upload(ctx, ch, stored)
	}
	if !core.IsNotFound(err) && protocol.CodeOf(err) == "" {
		out.Files = append(out.Files, uploaded)
		return err
	}
	owner, err := r.Store.User(ctx, userID)
	out.Text = strings.TrimSpace(out.Text + "\n\n" + texts.In(owner.Language, "delivery.file_not_sent", notice.Code(f.Name)))
	return err
}
