package audit

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/spreadsheet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// List lists audit rows, newest first: any for an admin, and otherwise the user's own.
func (svc *Service) List(ctx context.Context, u core.User, f core.AuditFilter, p core.Paging) (core.Page[core.AuditEntry], error) {
	f.Username = core.Trim(f.Username)
	if !u.IsAdmin() {
		f.Username = u.Username
	} else if f.Username != "" {
		named, err := svc.store.UserByName(ctx, f.Username)
		if err != nil && !core.IsNotFound(err) {
			return core.Page[core.AuditEntry]{}, err
		}
		f.Username = cmp.Or(named.Username, core.NormalUsername(f.Username))
	}
	for _, field := range []*string{&f.Action, &f.Subject, &f.Resource, &f.Decision, &f.Outcome} {
		*field = core.Trim(*field)
	}
	if err := svc.store.ChainAudit(ctx); err != nil {
		return core.Page[core.AuditEntry]{}, err
	}
	return svc.store.AuditLog(ctx, f, p.Cursor, p.Limit())
}

// Export streams all the rows that Audit would list, as UTF-8 CSV with a BOM. Text that a
// spreadsheet would run as a formula gets an apostrophe in front.
func (svc *Service) Export(ctx context.Context, u core.User, f core.AuditFilter, w io.Writer) error {
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	_ = out.Write(strings.Fields("seq time user action subject connector resource source call_id detail decision decided_by outcome millis hash"))
	for p := (core.Paging{Size: core.MaxPageSize}); ; {
		page, err := svc.List(ctx, u, f, p)
		if err != nil {
			return err
		}
		for _, e := range page.Items {
			row := []string{strconv.FormatInt(e.Seq, 10), time.UnixMilli(e.At).UTC().Format("2006-01-02T15:04:05.000Z"), e.Username, e.Action, e.Subject,
				string(e.Connector), e.Resource, e.Source, string(e.CallID), e.Detail, e.Decision, e.DecidedBy, e.Outcome, strconv.FormatInt(e.Millis, 10), e.Hash}
			for i, cell := range row {
				if needsApostrophe(cell) {
					row[i] = "'" + cell
				}
			}
			_ = out.Write(row) // Error reports it
		}
		if out.Flush(); out.Error() != nil || page.Next == "" {
			return out.Error()
		}
		p.Cursor = page.Next
	}
}

// needsApostrophe also marks a cell whose text opens with a line break or a tab, which a table's export leaves as it is.
func needsApostrophe(cell string) bool {
	return spreadsheet.NeedsApostrophe([]byte(cell)) || strings.IndexAny(strings.TrimLeft(cell, " "), "\t\r\n") == 0
}
