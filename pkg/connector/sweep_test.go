package connector

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/state"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

func openStore(t *testing.T) *state.Store {
	t.Helper()
	dir := t.TempDir()
	sealer, err := LoadSealer(dir)
	if err != nil {
		t.Fatal(err)
	}
	file, err := state.OpenFile(filepath.Join(dir, "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	store, err := state.New(file, sealer)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestACallIsRememberedForADayUnlessNothingHappened(t *testing.T) {
	j, runs := newJournal(openStore(t)), 0
	for i, step := range []struct {
		sweep   time.Duration
		outcome error
		runs    int
	}{{0, protocol.Busyf("later"), 1}, {0, tool.Failf("no"), 2}, {23 * time.Hour, nil, 2}, {25 * time.Hour, nil, 3}} {
		if err := j.sweep(time.Now().Add(step.sweep)); err != nil {
			t.Fatal(err)
		}
		_, err := j.once(t.Context(), effect{
			channelID:   "ch",
			callID:      "c1",
			fingerprint: "same",
			prepare:     func() error { return nil },
			run: func() (json.RawMessage, error) {
				runs++
				return nil, step.outcome
			},
		})
		if runs != step.runs || (err == nil) != (i == 3) {
			t.Fatalf("step %d: %d runs, %v", i, runs, err)
		}
	}
}

func TestOnlyClosedChannelsWithoutALoginAreForgotten(t *testing.T) {
	s := &Server{store: openStore(t), routes: map[string][]*link{"open": {{}}}}
	s.channels = state.NewMemo[channel](s.store, channelBucket)
	now := time.Now()
	old := now.Add(-emptyChannelTTL - time.Hour).UnixMilli()
	channels := map[string]channel{
		"idle":  {Changed: old},
		"open":  {Changed: old},
		"young": {Changed: now.UnixMilli()},
		"bound": {Changed: old, Bindings: []tool.Binding{{}}},
	}
	for id, ch := range channels {
		if err := s.store.Put(channelBucket, id, ch); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.sweepChannels(now); err != nil {
		t.Fatal(err)
	}
	for id := range channels {
		if _, err := s.channel(id); (err != nil) != (id == "idle") {
			t.Errorf("%s: %v", id, err)
		}
	}
}
