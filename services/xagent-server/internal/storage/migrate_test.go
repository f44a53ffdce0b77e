package storage

import (
	"context"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// backToFormat1 undoes the second migration, which leaves the tables and rows that the first release wrote.
var backToFormat1 = []string{
	"DROP INDEX approvals_by_decider",
	"ALTER TABLE approvals DROP COLUMN decided_at",
	"ALTER TABLE calls DROP COLUMN sealed_arguments",
	"DELETE FROM goose_db_version WHERE version_id > 1",
}

func TestAWaitingCallOfFormat1OpensWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		arguments := json.RawMessage(`{"sql":"UPDATE t SET n = 9007199254740993"}`)
		call := core.Call{ID: "c1", UserID: "u1", Status: core.CallWaiting, ApprovalID: "a1", Arguments: arguments}
		approval := core.Approval{ID: "a1", CallID: "c1", UserID: "u1", Status: core.ApprovalPending, Arguments: arguments}
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.SaveCall(ctx, call) })
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.SaveApproval(ctx, approval) })
		for _, statement := range backToFormat1 {
			change(t, s, func(ctx context.Context, tx *Tx) error { return tx.exec(ctx, statement) })
		}
		s.Close()

		read := open(t, opts).Reader
		gotCall, err := read.AnyCall(t.Context(), "c1")
		must(t, err)
		gotApproval, err := read.AnyApproval(t.Context(), "a1")
		must(t, err)
		if !reflect.DeepEqual(gotCall, call) || !reflect.DeepEqual(gotApproval, approval) {
			t.Errorf("after the migration: %+v and %+v", gotCall, gotApproval)
		}
	})
}

func TestTheSealedPartOfACallLastsUntilItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		sealed := &core.Sealed{Arguments: json.RawMessage(`{"text":"hunter2"}`), Secrets: []string{"hunter2"}}
		call := core.Call{ID: "c1", UserID: "u1", Status: core.CallRunning, Sealed: sealed}
		for _, want := range []*core.Sealed{sealed, nil} {
			change(t, s, func(ctx context.Context, tx *Tx) error { return tx.SaveCall(ctx, call) })
			stored, err := s.AnyCall(t.Context(), "c1")
			must(t, err)
			if !reflect.DeepEqual(stored.Sealed, want) {
				t.Errorf("a call that is %s has the sealed part %+v", call.Status, stored.Sealed)
			}
			call.Status = core.CallOK
		}
	})
}
