package im

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/state"
)

// An album's items are among the next albumWindow entries of its conversation.
const albumWindow = 100

// mergeAlbum makes one entry of the album at the head of a conversation, or waits for it to be quiet.
func (l *login) mergeAlbum(conversation string) error {
	var wait time.Duration
	var removed int
	err := l.update(func(tx *state.Tx) error {
		entries, err := l.entries(tx, conversation, albumWindow)
		if err != nil || len(entries) == 0 {
			return err
		}
		album := entries[0].Message.Album
		items := slices.DeleteFunc(entries, func(en entry) bool { return en.Message.Album != album })
		wait = l.untilQuiet(items)
		if wait > 0 {
			return nil
		}
		removed, err = l.storeMerged(tx, conversation, items)
		return err
	})
	if err != nil {
		return err
	}
	l.count(-removed)
	sleep(l.ctx, wait)
	return nil
}

// untilQuiet returns how much longer to wait for more items.
func (l *login) untilQuiet(items []entry) time.Duration {
	// After a restart, the platform may still hold the album's other items.
	latest := l.e.started
	for _, item := range items {
		if item.Received.After(latest) && item.Received.Before(time.Now()) {
			latest = item.Received
		}
	}
	quiet := time.Duration(l.e.Settings.AlbumQuietMillis) * time.Millisecond
	return quiet - time.Since(latest)
}

// storeMerged replaces the items by one entry, or by none if the album was not meant for the bot.
func (l *login) storeMerged(tx *state.Tx, conversation string, items []entry) (removed int, err error) {
	var known knownChat
	if _, err := tx.Get(chatBucket, l.key+"/"+conversation, &known); err != nil {
		return 0, err
	}
	merged := items[0]
	for _, item := range items[1:] {
		mergeInto(&merged.Message, item.Message)
	}
	obsolete := items
	if !merged.Message.Ambient || known.Album == merged.Message.Album {
		obsolete = items[1:]
		merged.Message.Album = ""
		if err := tx.Put(inboxBucket, merged.key, merged); err != nil {
			return 0, err
		}
	}
	for _, item := range obsolete {
		if err := tx.Delete(inboxBucket, item.key); err != nil {
			return 0, err
		}
	}
	return len(obsolete), nil
}

func mergeInto(m *platform.Message, item platform.Message) {
	m.Text = strings.TrimSpace(m.Text + "\n" + item.Text)
	m.Quote = cmp.Or(m.Quote, item.Quote)
	m.QuoteID = cmp.Or(m.QuoteID, item.QuoteID)
	m.Indirect = m.Indirect || item.Indirect
	m.Ambient = m.Ambient && item.Ambient
	for _, a := range item.Attachments {
		if !slices.Contains(m.Attachments, a) {
			m.Attachments = append(m.Attachments, a)
		}
	}
}
