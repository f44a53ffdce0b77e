package im

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/locale"
)

// Settings are those of every chat connector. Embed them in the connector's own, starting from DefaultSettings.
type Settings struct {
	// Language is that of the notices which the connector itself writes in a chat: en, zh-CN or both.
	Language string `yaml:"language"`
	// PacePercent scales the gaps between sends, previews and retries.
	// At 0 only a platform's retry-after slows sending.
	PacePercent int `yaml:"pace_percent"`
	// AlbumQuietMillis is how long after its latest item an album counts as whole.
	AlbumQuietMillis int `yaml:"album_quiet_ms"`
	// MaxInboxMessages is how many messages of one login may wait for the host before no more are taken.
	MaxInboxMessages int `yaml:"max_inbox_messages"`
}

// both is the language setting for notices in English and then Chinese.
const both = "both"

// DefaultSettings returns the settings before any file is read.
func DefaultSettings() Settings {
	return Settings{Language: both, PacePercent: 100, AlbumQuietMillis: 1500, MaxInboxMessages: 10_000}
}

// Check validates the settings, and normalizes the language.
func (s *Settings) Check() error {
	tag := strings.ToLower(strings.TrimSpace(s.Language))
	language, _, _ := strings.Cut(strings.ReplaceAll(tag, "_", "-"), "-")
	switch language {
	case "en":
		s.Language = locale.English
	case "zh":
		s.Language = locale.Chinese
	case both, "":
		s.Language = both
	default:
		return errors.New("language must be en, zh-CN or both")
	}
	switch {
	case s.PacePercent < 0 || s.PacePercent > 1000:
		return errors.New("pace_percent must be from 0 to 1000")
	case s.AlbumQuietMillis < 0 || s.AlbumQuietMillis > 60_000:
		return errors.New("album_quiet_ms must be from 0 to 60000")
	case s.MaxInboxMessages < 1:
		return errors.New("max_inbox_messages must be above 0")
	}
	return nil
}

// Say returns a notice in the configured language.
func (s Settings) Say(notice locale.Text) string {
	if s.Language == locale.English || s.Language == locale.Chinese {
		return notice.In(s.Language)
	}
	return notice.In(locale.English) + "\n" + notice.In(locale.Chinese)
}

func (s Settings) scaled(d time.Duration) time.Duration {
	return d * time.Duration(s.PacePercent) / 100
}

// pause is like scaled, but never zero, so that a loop does not spin however low the pace is set.
func (s Settings) pause(d time.Duration) time.Duration { return max(s.scaled(d), d/50) }

// backoff is the pause after a number of failures in a row: from 1 s, doubling up to 30 s.
func (s Settings) backoff(failures int) time.Duration {
	return s.pause(min(time.Second<<min(failures-1, 5), 30*time.Second))
}

// Pause waits between two polls of a login flow, at the configured pace. It fails only when ctx ends.
func (s Settings) Pause(ctx context.Context, d time.Duration) error {
	sleep(ctx, s.pause(d))
	return ctx.Err()
}
