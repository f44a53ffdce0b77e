package ilink

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
)

const (
	fromBot  = 2 // message_type
	finished = 2 // message_state

	textItem  = 1
	imageItem = 2
	fileItem  = 4
	videoItem = 5
)

// message is an inbound message.
type message struct {
	Seq       id           `json:"seq"`
	ID        id           `json:"message_id"`
	From      string       `json:"from_user_id"`
	CreatedMS int64        `json:"create_time_ms"`
	GroupID   string       `json:"group_id"`
	Type      int          `json:"message_type"`
	Items     []item       `json:"item_list"`
	Token     secret.Value `json:"context_token"`
}

// item is a part of a message, in either direction.
type item struct {
	Type  int        `json:"type"`
	ID    id         `json:"msg_id,omitempty"`
	Text  *textBody  `json:"text_item,omitempty"`
	Image *mediaBody `json:"image_item,omitempty"`
	Voice *mediaBody `json:"voice_item,omitempty"`
	File  *mediaBody `json:"file_item,omitempty"`
	Video *mediaBody `json:"video_item,omitempty"`
	Quote *quote     `json:"ref_msg,omitempty"`
}

type textBody struct {
	Text string `json:"text"`
}

// mediaBody has the fields of all four kinds of media.
type mediaBody struct {
	Media      media  `json:"media"`
	HexKey     string `json:"aeskey,omitempty"`
	Transcript string `json:"text,omitempty"`
	Name       string `json:"file_name,omitempty"`
	Len        id     `json:"len,omitempty"`
	MidSize    int64  `json:"mid_size,omitempty"`
	VideoSize  int64  `json:"video_size,omitempty"`
}

type media struct {
	Param       string `json:"encrypt_query_param,omitempty"`
	Key         string `json:"aes_key,omitempty"`
	EncryptType int    `json:"encrypt_type,omitempty"`
	URL         string `json:"full_url,omitempty"`
}

type quote struct {
	Title    string       `json:"title"`
	Item     *item        `json:"message_item"`
	ServerID id           `json:"svr_id"`
	Partial  *partialText `json:"partial_text"`
}

// decode fills in all but the id. The result is never empty, because only a message
// that reaches the host releases the replies that it holds.
func (w message) decode() platform.Message {
	m := platform.Message{Chat: platform.Chat{ID: w.From}, SenderID: w.From}
	if w.CreatedMS > 0 {
		m.Time = time.UnixMilli(w.CreatedMS)
	}
	var lines []string
	for _, it := range w.Items {
		if text := it.text(); text != "" {
			lines = append(lines, text)
			m.Indirect = m.Indirect || it.Text == nil
		}
		m.Attachments = append(m.Attachments, it.attachments()...)
		if it.Quote != nil {
			it.Quote.fill(&m)
		}
	}
	m.Text = strings.Join(lines, "\n")
	if strings.TrimSpace(m.Text) == "" && len(m.Attachments) == 0 {
		m.Text = "[A message that WeChat does not show to bots.]"
		m.Indirect = true
	}
	return m
}

func (it item) text() string {
	switch {
	case it.Text != nil:
		return it.Text.Text
	case it.Voice != nil:
		return it.Voice.Transcript
	}
	return ""
}

// attachments leaves out the audio of a voice message that has a transcript: little can play SILK.
func (it item) attachments() []platform.Attachment {
	var a platform.Attachment
	var body *mediaBody
	switch {
	case it.Image != nil:
		body = it.Image
		a.Name = "image"
	case it.Video != nil:
		body = it.Video
		a.Name = "video.mp4"
		a.MIMEType = "video/mp4"
	case it.File != nil:
		body = it.File
		a.Name = cmp.Or(it.File.Name, "file")
		a.Size, _ = strconv.ParseInt(string(body.Len), 10, 64)
	case it.Voice != nil && it.Voice.Transcript == "":
		body = it.Voice
		a.Name = "voice.silk"
		a.MIMEType = "audio/silk"
	default:
		return nil
	}
	ref, _ := json.Marshal(mediaRef{body.Media, body.HexKey, it.Image != nil})
	a.Ref = string(ref)
	return []platform.Attachment{a}
}

func (q quote) fill(m *platform.Message) {
	m.QuoteID = string(q.ServerID)
	if q.Item != nil {
		m.Quote = q.Item.text()
		m.QuoteID = cmp.Or(m.QuoteID, string(q.Item.ID))
		for _, a := range q.Item.attachments() {
			m.Quote = cmp.Or(m.Quote, "["+a.Name+"]")
			m.Attachments = append(m.Attachments, a)
		}
	}
	if m.Quote == "" && m.QuoteID == "" {
		m.Quote = q.Title
	}
	if q.Partial != nil {
		m.Raw, _ = json.Marshal(q.Partial)
	}
}

// fingerprint is the same for a message and its repeats, and differs between two
// messages with the same text. A repeat's token may differ, so that is the last resort.
func (w message) fingerprint() string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %d", w.From, w.CreatedMS)
	if w.CreatedMS == 0 {
		fmt.Fprintf(h, " %q %q", w.Seq, w.Token.Reveal())
	}
	for _, it := range w.Items {
		fmt.Fprintf(h, " %d %q %q", it.Type, it.ID, it.text())
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// partialText marks a selection by its first and last characters, and which of their occurrences it means.
type partialText struct {
	Start      string `json:"start"`
	End        string `json:"end"`
	StartIndex int    `json:"startindex"`
	EndIndex   int    `json:"endindex"`
	MD5        string `json:"quotemd5"`
}

// of returns the selection, or else the whole text. Clients count the end's occurrences
// from the top or from after the start, so the checksum decides.
func (p partialText) of(whole string) string {
	from := occurrence(whole, p.Start, 0, p.StartIndex)
	if from < 0 {
		return whole
	}
	for _, origin := range []int{0, from + len(p.Start), from} {
		if to := occurrence(whole, p.End, origin, p.EndIndex); to >= from {
			selected := whole[from : to+len(p.End)]
			if sum := md5.Sum([]byte(selected)); p.MD5 == "" || strings.EqualFold(hex.EncodeToString(sum[:]), p.MD5) {
				return selected
			}
		}
	}
	return whole
}

// occurrence finds the nth mark at or after from, counted from 0, or returns -1.
func occurrence(text, mark string, from, n int) int {
	for ; mark != "" && n >= 0; n-- {
		at := strings.Index(text[from:], mark)
		if at < 0 {
			break
		}
		if n == 0 {
			return from + at
		}
		from += at + len(mark)
	}
	return -1
}
