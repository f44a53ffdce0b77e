package im

import (
	"fmt"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/usertext"
)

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

// remembered is a record of the history, which is a ring. An entry has the Text of a message. A slot has the
// key of the Entry to remove when the ring next comes round, and the head has the Count of all entries ever made.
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

// remember adds a message to the history, in place of the oldest if that is full.
func (a *account) remember(tx *state.Tx, id, text string) error {
	if !a.e.traits.History || id == "" {
		return nil
	}
	var head, slot remembered
	headKey := a.key + "/head"
	if _, err := tx.Get(historyBucket, headKey, &head); err != nil {
		return err
	}
	slotKey := fmt.Sprintf("%s/slot/%d", a.key, head.Count%historySize)
	taken, err := tx.Get(historyBucket, slotKey, &slot)
	if err != nil {
		return err
	}
	if taken {
		if err := tx.Delete(historyBucket, slot.Entry); err != nil {
			return err
		}
	}
	entryKey := driverTx{tx, a.key}.key(id)
	until := after(historyLife)
	text = clip(usertext.WithoutPrivateLines(text), maxRecalledBytes)
	if err := tx.Put(historyBucket, entryKey, remembered{expiry: until, Text: text}); err != nil {
		return err
	}
	if err := tx.Put(historyBucket, slotKey, remembered{expiry: until, Entry: entryKey}); err != nil {
		return err
	}
	return tx.Put(historyBucket, headKey, remembered{expiry: until, Count: head.Count + 1})
}
