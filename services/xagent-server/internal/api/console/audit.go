package console

import (
	"net/http"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

var (
	auditFields  = []string{"user", "kind", "subject", "resource", "decision", "outcome", "from", "until", "zone"}
	auditActions = []string{core.ActionCall, "approval.decide", "backup.restore", "connection.login", "connection.logout",
		"connector.add", "connector.update", "connector.remove", "grant.revoke", "model.save", "model.use", "model.delete",
		"rule.add", "rule.update", "rule.delete", "token.create", "token.revoke", "user.create", "user.update", "user.password"}
)

// auditFilter reads the query. Its days are whole days at "zone" minutes east of UTC, which the script fills in.
func (v *visit) auditFilter() (f core.AuditFilter, err error) {
	f = core.AuditFilter{Username: v.query("user"), Action: v.query("kind"), Subject: v.query("subject"),
		Resource: v.query("resource"), Decision: v.query("decision"), Outcome: v.query("outcome")}
	minutes, _ := strconv.Atoi(v.query("zone"))
	zone := time.FixedZone("", min(max(minutes, -14*60), 14*60)*60)
	day := func(name string, add int) int64 {
		text := core.Trim(v.query(name))
		if text == "" {
			return 0
		}
		t, parseErr := time.ParseInLocation(time.DateOnly, text, zone)
		if parseErr != nil {
			err = core.Errorf(core.Invalid, "a date is written like 2026-01-31")
		}
		return t.AddDate(0, 0, add).UnixMilli()
	}
	f.From, f.Until = day("from", 0), day("until", 1)
	return f, err
}

// withAuditFilter adds the filter in force to a path.
func (v *visit) withAuditFilter(path string) string {
	var pairs []string
	for _, name := range auditFields {
		pairs = append(pairs, name, v.query(name))
	}
	return withQuery(path, pairs...)
}

func showAudit(v *visit) (*page, error) {
	filter, err := v.auditFilter()
	if err != nil {
		return nil, err
	}
	entries, err := v.app.Audit(v.ctx, v.user, filter, v.paging())
	return &page{title: v.t("Audit"), section: "/audit", body: v.auditPage(entries, filter != core.AuditFilter{})}, err
}

func exportAudit(v *visit) (*page, error) {
	filter, err := v.auditFilter()
	if err != nil {
		return nil, err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="audit-`+utc(core.Now(), time.DateOnly)+`.csv"`)
	if err := v.app.ExportAudit(v.ctx, v.user, filter, v.w); err != nil {
		v.app.LogFailure("console audit export", err)
		panic(http.ErrAbortHandler) // a download that looks complete would pass for the whole log
	}
	return nil, nil
}
