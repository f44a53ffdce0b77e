package ilink

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

const (
	// WeChat holds a poll for about 35 s, unless it names another time.
	pollMargin         = 5 * time.Second
	defaultPollTimeout = 35*time.Second + pollMargin
	maxPollTimeout     = 2 * time.Minute

	recentKey = "recent"
	maxRecent = 200
	// unnumbered starts the id of a message that came without one.
	unnumbered = "print:"
)

// lastPoll is kept because WeChat may not repeat a batch that could not be stored.
type lastPoll struct {
	cursor string
	batch  platform.Batch
}

// sighting ties a message's fingerprint to its id, because a repeat may come without the id.
type sighting struct {
	Print string `json:"print"`
	ID    string `json:"id"`
}

var (
	errTokenRefused = driver.Advise(platform.LoginNeeded, "bot.token_refused")
	// errHeldTooLong is a poll that got no answer, where a dial would have failed sooner.
	errHeldTooLong = driver.Texts.Error("api.no_answer")
)

// Poll implements platform.Poller.
func (a *bot) Poll(ctx context.Context, cursor string) (platform.Batch, error) {
	a.reportWindow()
	if !a.announced {
		a.announced = true
		a.announce(ctx, "msg/notifystart")
	}
	batch, err := a.Probe(ctx, cursor)
	if errors.Is(err, errHeldTooLong) {
		// That counts as an empty poll, unless WeChat answers nothing else either.
		return platform.Batch{}, a.reach(ctx)
	}
	return batch, err
}

// Probe implements platform.Prober.
func (a *bot) Probe(ctx context.Context, cursor string) (platform.Batch, error) {
	if next := a.last.batch.Cursor; cursor == a.last.cursor && next != "" && next != cursor {
		return a.last.batch, nil
	}
	in := struct {
		request
		Cursor string `json:"get_updates_buf"`
	}{a.request(), cursor}
	var out struct {
		Messages []json.RawMessage `json:"msgs"`
		Cursor   string            `json:"get_updates_buf"`
		HoldMS   int64             `json:"longpolling_timeout_ms"`
	}
	began := time.Now()
	switch err := a.post(ctx, a.pollTimeout, "getupdates", in, &out); {
	case codeOf(err) == codeSessionTimeout:
		a.announced = false
		return platform.Batch{}, errTokenRefused
	case errors.Is(err, context.DeadlineExceeded) && time.Since(began) >= a.pollTimeout:
		return platform.Batch{}, errHeldTooLong
	case err != nil:
		return platform.Batch{}, err
	}
	if out.HoldMS > 0 {
		hold := min(out.HoldMS, (maxPollTimeout - pollMargin).Milliseconds())
		a.pollTimeout = time.Duration(hold)*time.Millisecond + pollMargin
	}
	a.last = lastPoll{cursor, platform.Batch{Cursor: out.Cursor, Updates: a.updates(out.Messages)}}
	return a.last.batch, nil
}

func (a *bot) updates(raw []json.RawMessage) (updates []platform.Update) {
	var recent []sighting
	// Without the list, a repeat that lacks its id passes as new. That is better than losing the batch.
	_ = a.env.Store.View(func(tx platform.Tx) error {
		_, err := tx.Get(recentKey, &recent)
		return err
	})
	for _, data := range raw {
		var wire message
		_ = json.Unmarshal(data, &wire) // an odd field is left empty, and costs no other
		if wire.Type == fromBot || wire.GroupID != "" || wire.From == "" {
			continue
		}
		m := wire.decode()
		seen := sighting{Print: wire.fingerprint()}
		seen.ID = cmp.Or(string(wire.ID), unnumbered+seen.Print)
		for _, earlier := range recent {
			if earlier.Print == seen.Print && (wire.ID == "" || strings.HasPrefix(earlier.ID, unnumbered)) {
				seen.ID = earlier.ID
			}
		}
		m.ID = seen.ID
		recent = append(recent, seen)
		updates = append(updates, platform.Update{Message: &m, Stored: func(tx platform.Tx) error {
			if err := noteSighting(tx, seen); err != nil {
				return err
			}
			return renew(tx, wire.From, wire.Token, m.Time)
		}})
	}
	return updates
}

func noteSighting(tx platform.Tx, seen sighting) error {
	var recent []sighting
	if _, err := tx.Get(recentKey, &recent); err != nil {
		return err
	}
	recent = append(recent, seen)
	return tx.Put(recentKey, recent[max(0, len(recent)-maxRecent):])
}

// Resolve implements platform.Resolver. It narrows a quote to the part that the user selected.
func (a *bot) Resolve(_ context.Context, m *platform.Message) error {
	var part partialText
	if err := json.Unmarshal(m.Raw, &part); err != nil {
		return err
	}
	return a.env.Store.View(func(tx platform.Tx) (err error) {
		if m.Quote == "" {
			m.Quote, _, err = tx.Recall(m.QuoteID)
		}
		m.Quote = part.of(m.Quote)
		return err
	})
}
