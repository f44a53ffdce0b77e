package storage

import (
	"bytes"
	"context"
	"reflect"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestAPreviewIsSealedAndGoesWithItsSession(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		const private = "bo@example.com"
		facts := core.Facts{Operations: []string{"echo " + private}}
		a := core.Approval{ID: "a1", UserID: "u1", SessionID: "s1", Status: core.ApprovalPending, Facts: facts}
		want := &protocol.Preview{Diff: "-" + private}
		save(t, s, (*Tx).SaveCall, core.Call{ID: "c1", UserID: "u1", Status: core.CallWaiting, Facts: facts})
		save(t, s, (*Tx).SaveApproval, a)
		change(t, s, func(ctx context.Context, tx *Tx) error { return tx.AddPreview(ctx, a, want) })

		got, err := s.AnyPreview(t.Context(), a.ID)
		must(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the preview is %+v", got)
		}
		stored, err := column[[]byte](t.Context(), s.Reader, `SELECT sealed FROM previews
			UNION ALL SELECT sealed_facts FROM approvals UNION ALL SELECT sealed_facts FROM calls`)
		must(t, err)
		for _, value := range stored {
			if len(value) == 0 || bytes.Contains(value, []byte(private)) {
				t.Errorf("this is stored: %q", value)
			}
		}

		save(t, s, (*Tx).DeleteSession, newSession("u1", "s1"))
		if left := countRows(t, s, "previews"); left != 0 {
			t.Errorf("%d previews have outlived their session", left)
		}
	})
}
