package botapi

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

const (
	maxUploadBytes = 50 << 20
	maxPhotoBytes  = 10 << 20
)

func (a *account) Download(ctx context.Context, at platform.Attachment, to io.Writer) error {
	f, err := a.api.GetFile(ctx, &bot.GetFileParams{FileID: at.Ref})
	switch {
	case says(err, "file is too big"):
		return platform.Errorf(platform.Refused, "the file is too big: Telegram lets bots fetch 20 MiB")
	case says(err, "temporarily unavailable"):
		return platform.Errorf(platform.Transient, "Telegram cannot find the file")
	case err != nil:
		return a.failure(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.api.FileDownloadLink(f), nil)
	if err != nil {
		return a.failure(err)
	}
	resp, err := a.driver.http.Do(req)
	if err != nil {
		return a.failure(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return platform.Errorf(platform.Transient, "Telegram answered the download with HTTP %d", resp.StatusCode)
	}
	_, err = io.Copy(to, resp.Body)
	return a.failure(err)
}

// SendFile sends what Telegram can show or play as such, and falls back to a document, which may be anything.
func (a *account) SendFile(ctx context.Context, p platform.Part, f platform.File) (platform.Sent, error) {
	switch {
	case f.Size == 0:
		return platform.Sent{}, platform.Errorf(platform.Refused, "Telegram takes no empty file")
	case f.Size > maxUploadBytes:
		return platform.Sent{}, platform.Errorf(platform.Refused, "the file is too big: Telegram lets bots send 50 MB")
	}
	mimeType, _, _ := strings.Cut(f.MIMEType, ";")
	var kind string
	switch {
	case (mimeType == "image/jpeg" || mimeType == "image/png") && f.Size <= maxPhotoBytes:
		kind = "photo"
	case mimeType == "video/mp4":
		kind = "video"
	case mimeType == "audio/mpeg" || mimeType == "audio/mp4":
		kind = "audio"
	}
	sent, err := a.upload(ctx, p.To, kind, f)
	if kind != "" && platform.Is(err, platform.Refused) {
		return a.upload(ctx, p.To, "", f)
	}
	return sent, err
}

func (a *account) upload(ctx context.Context, to platform.Chat, kind string, f platform.File) (sent platform.Sent, err error) {
	err = a.to(to, func(chat int64, thread int) (err error) {
		if _, err := f.Content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		var m *models.Message
		switch content := (&models.InputFileUpload{Filename: f.Name, Data: f.Content}); kind {
		case "photo":
			m, err = a.api.SendPhoto(ctx, &bot.SendPhotoParams{ChatID: chat, MessageThreadID: thread, Photo: content})
		case "video":
			m, err = a.api.SendVideo(ctx, &bot.SendVideoParams{ChatID: chat, MessageThreadID: thread, Video: content})
		case "audio":
			m, err = a.api.SendAudio(ctx, &bot.SendAudioParams{ChatID: chat, MessageThreadID: thread, Audio: content})
		default:
			m, err = a.api.SendDocument(ctx, &bot.SendDocumentParams{ChatID: chat, MessageThreadID: thread, Document: content})
		}
		if err == nil {
			sent = sentIn(chat, m)
		}
		return err
	})
	return sent, err
}
