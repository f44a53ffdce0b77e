package storage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	// metaAuditHead is "seq.hash" of the newest row, so that removing the last rows shows too.
	metaAuditHead  = "audit_head"
	maxAuditDetail = 16 << 10
	verifyBatch    = 2000
)

var audit = newTable("audit", "request.audit_row_not_found", 1, "seq, at, user_id, username, action, subject, connector, resource, source, call_id, decision, decided_by, outcome, millis, hash, detail",
	func(_ *Store, e *core.AuditEntry) []any {
		return []any{&e.Seq, &e.At, &e.UserID, &e.Username, &e.Action, &e.Subject, &e.Connector, &e.Resource, &e.Source, &e.CallID, &e.Decision, &e.DecidedBy, &e.Outcome, &e.Millis, &e.Hash, &e.Detail}
	})

var searchedAuditColumns = []string{
	"username", "action", "subject", "connector", "resource", "call_id", "decided_by", "outcome", "detail",
}

// chainHash is the SHA-256 of the previous hash and each field, every one as "length:text".
func chainHash(previous string, e core.AuditEntry) string {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	var b []byte
	for _, field := range []string{previous, number(e.Seq), number(e.At), string(e.UserID), e.Username, e.Action, e.Subject, string(e.Connector),
		e.Resource, e.Source, string(e.CallID), e.Detail, e.Decision, e.DecidedBy, e.Outcome, number(e.Millis)} {
		field = core.Storable(field)
		b = append(append(strconv.AppendInt(b, int64(len(field)), 10), ':'), field...)
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

func (r Reader) auditHead(ctx context.Context) (int64, string, error) {
	head, err := r.Meta(ctx, metaAuditHead)
	if err != nil {
		return 0, "", err
	}
	return parseCursor(head, 0)
}

// Audit appends a row to the chain.
func (tx *Tx) Audit(ctx context.Context, e core.AuditEntry) (err error) {
	seq, previous := tx.headSeq, tx.headHash
	if seq == 0 {
		if seq, previous, err = tx.auditHead(ctx); err != nil {
			return err
		}
	}
	if len(e.Detail) > maxAuditDetail {
		e.Detail = fmt.Sprintf("%s sha256:%x", core.Clip(e.Detail, maxAuditDetail), sha256.Sum256([]byte(e.Detail)))
	}
	e.Seq, e.At, e.Outcome = seq+1, cmp.Or(e.At, tx.Clock.Now()), cmp.Or(e.Outcome, "ok")
	e.Subject, e.Resource = core.Clip(e.Subject, 512), core.Clip(e.Resource, 512)
	e.Hash = chainHash(previous, e)
	if err := audit.insert(ctx, tx, &e); err != nil {
		return err
	}
	tx.headSeq, tx.headHash = e.Seq, e.Hash
	return nil
}

// saveAuditHead ends a write, so that a batch of rows stores its head once.
func (tx *Tx) saveAuditHead(ctx context.Context) error {
	if tx.headSeq == 0 {
		return nil
	}
	return tx.SetMeta(ctx, metaAuditHead, strconv.FormatInt(tx.headSeq, 10)+"."+tx.headHash)
}

// AuditChange appends the row of a change that a user made.
func (tx *Tx) AuditChange(ctx context.Context, by core.User, action, subject, detail string) error {
	return tx.Audit(ctx, core.AuditEntry{UserID: by.ID, Username: by.Username, Action: action, Subject: subject, Detail: detail})
}

// AuditLog lists matching rows, newest first: by the chain, or by the clock if a time is given,
// so that an old date is found without passing every newer row.
func (r Reader) AuditLog(ctx context.Context, f core.AuditFilter, cursor string, size int) (core.Page[core.AuditEntry], error) {
	before, atText, err := parseCursor(cursor, math.MaxInt64)
	at, _, atErr := parseCursor(atText, math.MaxInt64)
	if err := cmp.Or(err, atErr); err != nil {
		return core.Page[core.AuditEntry]{}, err
	}
	var conditions []string
	args := []any{size + 1}
	where := func(condition string, v any) {
		if v != "" && v != int64(0) {
			args = append(args, v)
			conditions = append(conditions, fmt.Sprintf("%s $%d", condition, len(args)))
		}
	}
	// A partial index is used only by a query that repeats its condition.
	unusual := func(column, v, usual string) {
		if where(column+" =", v); v != "" && v != usual {
			conditions = append(conditions, column+" <> '"+usual+"'")
		}
	}
	order := "seq DESC"
	if f.From == 0 && f.Until == 0 {
		where("seq <", max(before, 1))
	} else {
		if f.Until != 0 && f.Until <= at {
			at, before = f.Until, 0
		}
		args, order = append(args, at, before), "at DESC, seq DESC"
		conditions = append(conditions, "(at, seq) < ($2, $3)")
	}
	where("username =", f.Username)
	unusual("action", f.Action, core.ActionCall)
	where("subject =", f.Subject)
	where("resource =", f.Resource)
	unusual("decision", f.Decision, "allowed")
	unusual("outcome", f.Outcome, "ok")
	where("at >=", f.From)
	found, args, err := r.search(f.Query, args, searchedAuditColumns...)
	if err != nil {
		return core.Page[core.AuditEntry]{}, err
	}
	conditions = append(conditions, found)
	all, err := audit.list(ctx, r, "WHERE "+strings.Join(conditions, " AND ")+" ORDER BY "+order+" LIMIT $1", args...)
	return page(all, size, func(e core.AuditEntry) string { return fmt.Sprint(e.Seq, ".", e.At) }), err
}

// VerifyAudit recomputes the chain, and returns its length and head hash. If known, a head
// that was kept elsewhere, is not empty, the chain must pass through it.
func (r Reader) VerifyAudit(ctx context.Context, known string) (rows int64, head string, err error) {
	wantRows, wantHead, err := r.auditHead(ctx)
	if err != nil {
		return 0, "", err
	}
	passed := known == ""
	for more := true; more; {
		batch, err := audit.list(ctx, r, "WHERE seq > $1 ORDER BY seq LIMIT $2", rows, verifyBatch)
		if err != nil {
			return rows, head, err
		}
		for _, e := range batch {
			switch {
			case e.Seq != rows+1:
				return rows, head, fmt.Errorf("audit row %d was removed", rows+1)
			case e.Hash != chainHash(head, e), e.Seq == wantRows && e.Hash != wantHead:
				return rows, head, fmt.Errorf("audit row %d was altered", e.Seq)
			}
			rows, head = e.Seq, e.Hash
			passed = passed || head == known
		}
		more = len(batch) == verifyBatch
	}
	switch {
	case rows < wantRows:
		return rows, head, fmt.Errorf("audit row %d was removed", rows+1)
	case !passed:
		return rows, head, fmt.Errorf("no audit row has the hash %s: the chain was rewritten or cut since that head was kept", known)
	}
	return rows, head, nil
}
