package audit

import (
	"encoding/csv"
	"io"
	"slices"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/usertext"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage/storagetest"
)

func TestAnExportWithASlowReaderHoldsNoShare(t *testing.T) {
	store := storagetest.SQLite(t, nil)
	svc := NewService(store)
	ann := storagetest.AddUser(t, store, "ann", core.RoleUser)
	const count = 2*exportPageSize + 1
	record(t, store, ann, count)

	download, sent := io.Pipe()
	defer download.Close()
	go func() { sent.CloseWithError(svc.Export(t.Context(), ann, core.AuditFilter{}, sent)) }()
	rows := csv.NewReader(download)
	header, err := rows.Read()
	must(t, err)
	if header[0] != string(usertext.ByteOrderMark)+"seq" {
		t.Errorf("the export starts with %q", header[0])
	}

	// The export now waits in the middle of its first page.
	_, err = svc.List(t.Context(), ann, core.AuditFilter{}, core.Paging{})
	must(t, err)

	all, err := rows.ReadAll()
	must(t, err)
	if len(all) != count {
		t.Fatalf("the export has %d rows, want %d", len(all), count)
	}
	if subject := all[count-1][slices.Index(header, "subject")]; subject != "'=0" {
		t.Errorf("the oldest row's subject is %q", subject)
	}
}

func TestWhichAuditCellsGetAnApostrophe(t *testing.T) {
	cells := map[string]bool{"=1": true, "\nx": true, " \tx": true, " \rx": true, "a\nx": false, "": false}
	for cell, want := range cells {
		if needsApostrophe(cell) != want {
			t.Errorf("%q: want %v", cell, want)
		}
	}
}
