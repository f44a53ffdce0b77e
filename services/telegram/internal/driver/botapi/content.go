package botapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

// medium is a file of a message. Its unique id, unlike its Ref, stays the same from one update to the next.
type medium struct {
	platform.Attachment
	unique string
}

func media(m *models.Message) []medium {
	var all []medium
	add := func(id, unique, name, mimeType string, size int64) {
		attachment := platform.Attachment{Ref: id, Name: name, MIMEType: mimeType, Size: size}
		all = append(all, medium{attachment, unique})
	}
	named := func(kind, extension string) string { return fmt.Sprintf("%s_%d.%s", kind, m.ID, extension) }
	sizes := m.Photo
	if live := m.LivePhoto; live != nil {
		add(live.FileID, live.FileUniqueID, named("video", "mp4"), live.MimeType, int64(live.FileSize))
		if len(sizes) == 0 {
			sizes = live.Photo
		}
	}
	if len(sizes) > 0 {
		p := slices.MaxFunc(sizes, func(a, b models.PhotoSize) int { return a.Width*a.Height - b.Width*b.Height })
		add(p.FileID, p.FileUniqueID, named("photo", "jpg"), "image/jpeg", int64(p.FileSize))
	}
	switch {
	case m.Animation != nil: // it comes as a document too
		f := m.Animation
		add(f.FileID, f.FileUniqueID, cmp.Or(f.FileName, named("animation", "mp4")), f.MimeType, f.FileSize)
	case m.Document != nil:
		f := m.Document
		add(f.FileID, f.FileUniqueID, cmp.Or(f.FileName, named("file", "bin")), f.MimeType, f.FileSize)
	case m.Video != nil:
		f := m.Video
		name := cmp.Or(f.FileName, named("video", "mp4"))
		add(f.FileID, f.FileUniqueID, name, cmp.Or(f.MimeType, "video/mp4"), f.FileSize)
	case m.Audio != nil:
		f := m.Audio
		add(f.FileID, f.FileUniqueID, cmp.Or(f.FileName, named("audio", "mp3")), f.MimeType, f.FileSize)
	case m.Voice != nil:
		f := m.Voice
		add(f.FileID, f.FileUniqueID, named("voice", "ogg"), cmp.Or(f.MimeType, "audio/ogg"), f.FileSize)
	case m.VideoNote != nil:
		f := m.VideoNote
		add(f.FileID, f.FileUniqueID, named("video", "mp4"), "video/mp4", int64(f.FileSize))
	case m.Sticker != nil && m.Sticker.IsVideo:
		f := m.Sticker
		add(f.FileID, f.FileUniqueID, named("sticker", "webm"), "video/webm", int64(f.FileSize))
	case m.Sticker != nil && !m.Sticker.IsAnimated: // only Telegram can play an animated one
		f := m.Sticker
		add(f.FileID, f.FileUniqueID, named("sticker", "webp"), "image/webp", int64(f.FileSize))
	}
	return all
}

func attachments(m *models.Message) (all []platform.Attachment) {
	for _, f := range media(m) {
		all = append(all, f.Attachment)
	}
	return all
}

func mediaID(m *models.Message) string {
	var ids []string
	for _, f := range media(m) {
		ids = append(ids, f.unique)
	}
	return strings.Join(ids, " ")
}

// describe puts into words what a message holds besides its text and files.
func describe(m *models.Message) string {
	switch {
	case m.Venue != nil:
		at := m.Venue.Location
		return fmt.Sprintf("[Location: %s, %s (%g, %g)]", m.Venue.Title, m.Venue.Address, at.Latitude, at.Longitude)
	case m.Location != nil:
		return fmt.Sprintf("[Location: %g, %g]", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		name := strings.TrimSpace(m.Contact.FirstName + " " + m.Contact.LastName)
		return joinLines(fmt.Sprintf("[Contact: %s, %s]", name, m.Contact.PhoneNumber), m.Contact.VCard)
	case m.Poll != nil:
		lines := []string{"[Poll: " + m.Poll.Question + "]", m.Poll.Description}
		for _, option := range m.Poll.Options {
			lines = append(lines, fmt.Sprintf("- %s (%d votes)", option.Text, option.VoterCount))
		}
		return joinLines(append(lines, m.Poll.Explanation)...)
	case m.Checklist != nil:
		lines := []string{"[Checklist: " + m.Checklist.Title + "]"}
		for _, task := range m.Checklist.Tasks {
			box := "- [ ] "
			if task.CompletionDate != 0 {
				box = "- [x] "
			}
			lines = append(lines, box+task.Text)
		}
		return joinLines(lines...)
	case m.Sticker != nil:
		return strings.TrimSpace("[Sticker "+m.Sticker.Emoji) + "]"
	case m.Dice != nil:
		return fmt.Sprintf("[Dice %s: %d]", m.Dice.Emoji, m.Dice.Value)
	case m.Audio != nil && m.Audio.Performer+m.Audio.Title != "":
		return "[Audio: " + strings.Trim(m.Audio.Performer+" - "+m.Audio.Title, " -") + "]"
	case m.Game != nil:
		return joinLines("[Game: "+m.Game.Title+"]", m.Game.Description)
	case m.Invoice != nil:
		return joinLines("[Invoice: "+m.Invoice.Title+"]", m.Invoice.Description)
	case m.RichMessage != nil:
		var tree any
		if encoded, err := json.Marshal(m.RichMessage); err == nil {
			_ = json.Unmarshal(encoded, &tree)
		}
		return cmp.Or(strings.TrimSpace(richText(tree, "")), "[A rich message without text]")
	case m.Story != nil:
		return "[A story, which bots cannot read]"
	case m.PaidMedia != nil:
		return "[Paid media, which bots cannot read]"
	case m.Giveaway != nil:
		return "[A giveaway]"
	}
	return ""
}

var richTextFields = []string{"summary", "text", "expression", "blocks", "items", "cells", "caption", "credit", "url"}

// richText gathers the words of a rich message, whose many kinds of block keep them under a few names.
func richText(node any, gap string) string {
	var pieces []string
	switch node := node.(type) {
	case string:
		return node
	case []any:
		for _, child := range node {
			pieces = append(pieces, richText(child, " | "))
		}
		return strings.Join(pieces, gap)
	case map[string]any:
		for _, name := range richTextFields {
			gap := ""
			if name == "blocks" || name == "items" || name == "cells" {
				gap = "\n"
			}
			if text := richText(node[name], gap); text != "" {
				pieces = append(pieces, text)
			}
		}
	}
	return strings.Join(pieces, " ")
}
