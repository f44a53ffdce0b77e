package im

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/state"
)

// Every key starts with the digest of its account or login, and a slash. Keys are
// not sealed, so a platform's ids enter them only as digests.
const (
	// An account's buckets.
	cursorBucket  = "im.cursor"
	seenBucket    = "im.seen"
	driverBucket  = "im.driver"
	historyBucket = "im.history"
	triedBucket   = "im.tried"
	// A login's buckets.
	inboxBucket   = "im.inbox"
	outboxBucket  = "im.outbox"
	chatBucket    = "im.chats"
	buttonBucket  = "im.buttons"
	previewBucket = "im.previews"
	problemBucket = "im.problems"
)

var buckets = []string{
	cursorBucket, seenBucket, driverBucket, historyBucket, triedBucket,
	inboxBucket, outboxBucket, chatBucket, buttonBucket, previewBucket, problemBucket,
}

// How long records are kept after their last change.
const (
	day         = 24 * time.Hour
	seenLife    = 2 * day
	buttonLife  = 7 * day
	outboxLife  = 7 * day
	partialLife = 90 * day // a held reply may wait for weeks
	historyLife = 30 * day
	chatLife    = 365 * day

	historySize      = 10_000
	maxRecalledBytes = 16 << 10
)

var errGone = errors.New("the login has ended")

// expiry is part of each record that the sweep removes.
type expiry struct {
	Expires int64 `json:"expires"`
}

func after(life time.Duration) expiry { return expiry{time.Now().Add(life).UnixMilli()} }

// digest returns 32 hex digits that depend on each of the texts.
func digest(texts ...string) string {
	h := sha256.New()
	for _, t := range texts {
		fmt.Fprintf(h, "%d:%s", len(t), t)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func erase(tx *state.Tx, owner string) (err error) {
	for _, bucket := range buckets {
		err = errors.Join(err, tx.DeletePrefix(bucket, owner+"/"))
	}
	return err
}

// eraseOrphans finishes the logouts that a crash cut short.
func (e *Engine) eraseOrphans() error {
	known := map[string]bool{}
	e.mu.Lock()
	for _, l := range e.logins {
		known[l.key], known[l.account.key] = true, true
	}
	e.mu.Unlock()
	return e.rt.State.Update(func(tx *state.Tx) (err error) {
		var orphans []string
		for _, bucket := range buckets {
			err = errors.Join(err, tx.Keys(bucket, "", func(key string) bool {
				if owner, _, _ := strings.Cut(key, "/"); !known[owner] {
					known[owner], orphans = true, append(orphans, owner)
				}
				return true
			}))
		}
		for _, owner := range orphans {
			err = errors.Join(err, erase(tx, owner))
		}
		return err
	})
}

func (e *Engine) sweep() {
	for wait := time.Minute; sleep(e.ctx, wait); wait = time.Hour {
		e.warn("cannot remove expired chat state", e.removeExpired(time.Now()))
	}
}

// removeExpired looks on a snapshot and deletes in small steps, so that it holds up no message.
func (e *Engine) removeExpired(now time.Time) (err error) {
	for _, bucket := range []string{seenBucket, historyBucket, outboxBucket, chatBucket, buttonBucket} {
		var keys []string
		err = errors.Join(err, e.rt.State.View(func(tx *state.Tx) error {
			return state.Scan(tx, bucket, "", func(key string, r expiry) bool {
				if r.Expires < now.UnixMilli() {
					keys = append(keys, key)
				}
				return true
			})
		}))
		for step := range slices.Chunk(keys, 1000) {
			err = errors.Join(err, e.rt.State.Update(func(tx *state.Tx) (err error) {
				for _, key := range step {
					var r expiry
					if _, readErr := tx.Get(bucket, key, &r); readErr == nil && r.Expires < now.UnixMilli() {
						err = errors.Join(err, tx.Delete(bucket, key))
					}
				}
				return err
			}))
		}
	}
	return err
}

// driverStore is an account's platform.Store.
type driverStore struct{ a *account }

func (s driverStore) View(fn func(platform.Tx) error) error {
	return s.a.e.rt.State.View(func(tx *state.Tx) error { return fn(driverTx{tx, s.a.key}) })
}

func (s driverStore) Update(fn func(platform.Tx) error) error {
	return s.a.update(func(tx *state.Tx) error { return fn(driverTx{tx, s.a.key}) })
}

type driverTx struct {
	tx      *state.Tx
	account string
}

func (t driverTx) key(name string) string { return t.account + "/" + digest(name) }

func (t driverTx) Get(key string, v any) (bool, error) { return t.tx.Get(driverBucket, t.key(key), v) }

func (t driverTx) Put(key string, v any) error { return t.tx.Put(driverBucket, t.key(key), v) }

func (t driverTx) Delete(key string) error { return t.tx.Delete(driverBucket, t.key(key)) }

// remembered is an entry of the history. The history is a ring: each slot names
// the entry that it will evict, and the head counts the entries ever made.
type remembered struct {
	expiry
	Text  string `json:"text,omitempty"`
	Entry string `json:"entry,omitempty"`
	Count int    `json:"count,omitempty"`
}

func (t driverTx) Recall(id string) (string, bool, error) {
	var r remembered
	found, err := t.tx.Get(historyBucket, t.key(id), &r)
	return r.Text, found, err
}

func (a *account) remember(tx *state.Tx, id, text string) error {
	if !a.e.traits.History || id == "" {
		return nil
	}
	var head, slot remembered
	headKey, entry, until := a.key+"/head", driverTx{tx, a.key}.key(id), after(historyLife)
	if _, err := tx.Get(historyBucket, headKey, &head); err != nil {
		return err
	}
	slotKey := fmt.Sprintf("%s/slot/%d", a.key, head.Count%historySize)
	taken, err := tx.Get(historyBucket, slotKey, &slot)
	if taken && err == nil {
		err = tx.Delete(historyBucket, slot.Entry)
	}
	return errors.Join(err,
		tx.Put(historyBucket, entry, remembered{expiry: until, Text: clip(text, maxRecalledBytes)}),
		tx.Put(historyBucket, slotKey, remembered{expiry: until, Entry: entry}),
		tx.Put(historyBucket, headKey, remembered{expiry: until, Count: head.Count + 1}))
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
