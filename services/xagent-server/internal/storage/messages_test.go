package storage

import (
	"context"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestQuestionsAreFoundAcrossPages(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		change(t, s, func(ctx context.Context, tx *Tx) error {
			session, err := tx.AnySession(ctx, "s1")
			if err != nil {
				return err
			}
			for _, m := range []core.Message{
				{Role: core.FromUser, Text: "one"},
				{Role: core.FromUser, Text: "two"},
				{Role: core.FromUser, Text: "three", Queued: true},
				{Role: core.FromAssistant, Text: "About ONE", Turn: 1},
				{Role: core.FromAssistant, Text: "About two", Turn: 2},
			} {
				if err := tx.AddMessage(ctx, &session, &m); err != nil {
					return err
				}
			}
			return tx.DropQueued(ctx, "s1")
		})

		questions, err := s.UnansweredBefore(t.Context(), "s1", 1, 5, 10)
		must(t, err)
		if len(questions) != 2 || questions[0].Text != "two" || !questions[1].Canceled || questions[1].Queued {
			t.Errorf("before the last message these had no reply: %+v", questions)
		}
		for seq, want := range map[int64]int64{3: 1, 4: 2, 5: 0} {
			turn, err := s.EarliestTurnAfter(t.Context(), "s1", seq)
			must(t, err)
			if turn != want {
				t.Errorf("after %d the earliest turn is %d, want %d", seq, turn, want)
			}
		}
		found, err := s.FindMessage(t.Context(), "s1", "one")
		must(t, err)
		if found.Seq != 4 {
			t.Errorf("the newest match is %+v", found)
		}
	})
}
