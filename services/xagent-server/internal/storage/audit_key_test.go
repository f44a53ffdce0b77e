package storage

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// insertFirstColumns stores an audit row with the columns that every format has.
const insertFirstColumns = `INSERT INTO audit (seq, at, user_id, username, action, subject, connector, resource, source,
	call_id, decision, decided_by, outcome, millis, hash, detail) VALUES `

// unkeyedChain returns the statements that store rows as a release without a key did, and the head that it printed.
func unkeyedChain(subjects ...string) (statements []string, head string) {
	for i, subject := range subjects {
		// Each field is "length:text": the hash before, seq, at, three empty ones, the subject, eight more, millis.
		text := fmt.Sprintf("%d:%s1:%d1:70:0:0:%d:%s%s1:0", len(head), head, i+1, len(subject), subject,
			strings.Repeat("0:", 8))
		head = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		const insert = insertFirstColumns + "(%d, 7, '', '', '', '%s', '', '', '', '', '', '', '', 0, '%s', '')"
		statements = append(statements, fmt.Sprintf(insert, i+1, subject, head))
	}
	saveHead := fmt.Sprintf("INSERT INTO meta VALUES ('audit_head', '%d.%s')", len(subjects), head)
	return append(statements, "DELETE FROM meta WHERE key = 'audit_head'", saveHead), head
}

func wantBroken(t *testing.T, s *Store, want string) {
	t.Helper()
	if _, err := s.VerifyAudit(t.Context(), ""); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("verifying gave %v, want %q", err, want)
	}
}

// stopChaining leaves new rows unchained until resume is called.
func stopChaining(t *testing.T, s *Store) (resume func()) {
	s.chain.busy <- struct{}{}
	resume = sync.OnceFunc(func() { <-s.chain.busy })
	t.Cleanup(resume)
	return resume
}

func TestRowsAndHeadsFromBeforeTheKeyStillVerify(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			opts := newOptions(t, engine)
			old, oldHead := unkeyedChain("one", "two")
			inFormat1(t, opts, old...)
			s := open(t, opts)
			if log := verified(t, s, oldHead); log != (Verified{Rows: 2, Head: oldHead, Unkeyed: 2}) {
				t.Errorf("after the upgrade the audit log is %+v", log)
			}
			save(t, s, (*Tx).Audit, core.AuditEntry{Subject: "three"})
			if log := verified(t, open(t, opts), oldHead); log.Rows != 3 || log.Unkeyed != 2 {
				t.Errorf("with a new row the audit log is %+v", log)
			}

			// The first keyed row vouches for the old ones.
			rewritten, _ := unkeyedChain("one", "forged")
			execute(t, s, "DELETE FROM audit WHERE seq <= 2", rewritten[0], rewritten[1])
			wantBroken(t, s, "row 3 was altered")
		})
	}
}

func TestAChainRecomputedWithoutTheKeyIsFound(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		save(t, s, (*Tx).Audit, core.AuditEntry{Subject: "one"}, core.AuditEntry{Subject: "two"})
		verified(t, s, "")
		forged, _ := unkeyedChain("one", "forged")
		execute(t, s, "DELETE FROM audit")
		execute(t, s, forged...)
		wantBroken(t, open(t, opts), "row 1 was altered")

		execute(t, s, "DELETE FROM meta WHERE key = 'key_check'")
		wantRefusal(t, opts, "XAGENT_SECRET_KEY")
	})
}

func TestACutChainStaysBrokenWhenItGrows(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		save(t, s, (*Tx).Audit, core.AuditEntry{}, core.AuditEntry{})
		verified(t, s, "")
		execute(t, s, "DELETE FROM audit WHERE seq = 2",
			"UPDATE meta SET value = (SELECT '1.' || hash FROM audit) WHERE key = 'audit_head'")
		wantBroken(t, s, "the head of the audit chain was altered")
		save(t, s, (*Tx).Audit, core.AuditEntry{})
		must(t, s.ChainAudit(t.Context()))
		wantBroken(t, s, "row 2 says that the head of the chain was altered")
	})
}

func TestTheChainGoesOnAfterARowThatWasPutAtItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		forged, _ := unkeyedChain("forged")
		execute(t, s, forged[0])
		save(t, s, (*Tx).Audit, core.AuditEntry{Action: "later"})
		must(t, s.ChainAudit(t.Context()))
		actions, err := column[string](t.Context(), s.Reader, "SELECT action FROM audit WHERE seq > 1 ORDER BY seq")
		if err != nil || !slices.Equal(actions, []string{actionAltered, "later"}) {
			t.Errorf("the chain went on with %q, %v", actions, err)
		}
		wantBroken(t, s, "row 1 was altered")
	})
}

func TestARowBeforeTheFirstIsFound(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		save(t, s, (*Tx).Audit, core.AuditEntry{})
		verified(t, s, "")
		execute(t, s, insertFirstColumns+"(0, 7, '', '', '', 'forged', '', '', '', '', '', '', '', 0, '', '')")
		wantBroken(t, s, "row 0 was put before")
	})
}

func TestUnchainedRowsAreReportedAndChecked(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		resume := stopChaining(t, s)
		save(t, s, (*Tx).Audit, core.AuditEntry{Subject: "one"}, core.AuditEntry{Subject: "two"})
		log, err := s.VerifyAudit(t.Context(), "")
		if err != nil || log != (Verified{Unchained: 2}) {
			t.Errorf("the audit log is %+v, %v", log, err)
		}
		execute(t, s, "UPDATE audit_unchained SET outcome = 'denied' WHERE subject = 'two'")
		wantBroken(t, s, "not chained yet, was altered")
		resume()
		must(t, s.ChainAudit(t.Context()))
		wantBroken(t, s, "row 2 says that the row that follows was altered")
	})
}

func TestARowWithLongValuesDoesNotHoldUpTheChain(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		var long string // random, because PostgreSQL compresses what it indexes
		for range 400 {
			long += rand.Text()
		}
		e := core.AuditEntry{Username: long, Action: long, Subject: long, Resource: long, Decision: long, Outcome: long}
		save(t, s, (*Tx).Audit, e)
		if log := verified(t, s, ""); log.Rows != 1 {
			t.Errorf("the audit log is %+v", log)
		}
	})
}

func TestCloseChainsWhatWaitsAndTakesNoMore(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, opts Options) {
		must(t, s.RecordRead(t.Context(), core.AuditEntry{}, nil))
		s.Close()
		if err := s.RecordRead(t.Context(), core.AuditEntry{}, nil); !errors.Is(err, errClosed) {
			t.Errorf("a record after Close gave %v", err)
		}
		if rows := countRows(t, open(t, opts), "audit"); rows != 1 {
			t.Errorf("the chain has %d rows", rows)
		}
	})
}
