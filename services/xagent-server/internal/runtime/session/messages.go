package session

import (
	"context"
	"slices"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

// Messages returns a session's newest messages, oldest first. Next leads to older ones.
func (svc *Service) Messages(
	ctx context.Context,
	u core.User,
	sessionID core.SessionID,
	p core.Paging,
) (core.Page[core.Message], error) {
	if _, err := svc.Get(ctx, u, sessionID); err != nil {
		return core.Page[core.Message]{}, err
	}
	return svc.store.Messages(ctx, sessionID, p.Cursor, p.Limit())
}

// MessagesAfter returns up to size messages that follow seq, oldest first.
func (svc *Service) MessagesAfter(
	ctx context.Context,
	u core.User,
	sessionID core.SessionID,
	seq int64,
	size int,
) ([]core.Message, error) {
	if _, err := svc.Get(ctx, u, sessionID); err != nil {
		return nil, err
	}
	return svc.store.MessagesAfter(ctx, sessionID, seq, core.Paging{Size: size}.Limit())
}

// Thread returns up to size of a session's messages from the Seq first on, in the order for reading.
// It adds up to as many earlier questions, whose turns come only here. The session is one that Get returned.
func (svc *Service) Thread(ctx context.Context, s core.Session, first int64, size int) (core.Thread, error) {
	messages, err := svc.store.MessagesAfter(ctx, s.ID, first-1, size)
	if err != nil || len(messages) == 0 {
		return core.Thread{}, err
	}
	// What came after s was read is left to the next reading, so that the messages and the session's turn agree.
	messages = slices.DeleteFunc(messages, func(m core.Message) bool { return m.Seq > s.LastSeq })
	last := first + int64(size) - 1
	unfinished := s.Turn
	if last < s.LastSeq {
		later, err := svc.store.EarliestTurnAfter(ctx, s.ID, last)
		if err != nil {
			return core.Thread{}, err
		}
		if unfinished == 0 || later < unfinished {
			unfinished = later
		}
	}

	earliest := first
	if unfinished > 0 {
		earliest = min(earliest, unfinished)
	}
	for _, m := range messages {
		earliest = min(earliest, m.Turn)
	}
	questions, err := svc.store.UnansweredBefore(ctx, s.ID, earliest, first, size)
	if err != nil {
		return core.Thread{}, err
	}
	questions = slices.DeleteFunc(questions, func(m core.Message) bool { return !m.IsQuestion() })
	thread := core.NewThread(append(questions, messages...), unfinished)
	if last >= s.LastSeq {
		return thread, nil
	}
	// A question whose answer begins on a later page stands there.
	hasReply := func(m core.Message) bool { return m.Turn == unfinished && m.Seq != unfinished }
	if !slices.ContainsFunc(messages, hasReply) {
		thread.Messages = slices.DeleteFunc(thread.Messages, func(m core.Message) bool { return m.Seq == unfinished })
	}
	thread.Waiting = nil
	return thread, nil
}

// Resend puts a failed reply back in its chat's outbox.
func (svc *Service) Resend(ctx context.Context, u core.User, sessionID core.SessionID, seq int64) error {
	return svc.change(ctx, u, sessionID, func(ctx context.Context, tx *storage.Tx, s core.Session) error {
		return svc.outbox.Resend(ctx, tx, s, seq)
	})
}
