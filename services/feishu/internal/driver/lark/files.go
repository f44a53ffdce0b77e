package lark

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/feishu/internal/driver"
)

const (
	maxImageBytes = 10 << 20
	maxFileBytes  = 30 << 20
)

var imageTypes = []string{"image/jpeg", "image/png", "image/gif", "image/webp", "image/bmp"}

// Download implements platform.Downloader. It does without the SDK, which would hold the whole file in memory.
func (a *app) Download(ctx context.Context, attachment platform.Attachment, to io.Writer) error {
	var r resource
	if err := json.Unmarshal([]byte(attachment.Ref), &r); err != nil {
		return err
	}
	route := "/im/v1/messages/" + url.PathEscape(r.Message) + "/resources/" + url.PathEscape(r.Key)
	resp, err := a.get(ctx, route+"?type="+r.Type, true)
	if a.note("download", err) != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(to, resp.Body)
	return err
}

type uploaded struct {
	Image string `json:"image_key,omitempty"`
	File  string `json:"file_key,omitempty"`
}

// SendFile implements platform.FileSender. An image that Feishu does not take as one goes as a file.
func (a *app) SendFile(ctx context.Context, p platform.Part, f platform.File) (platform.Sent, error) {
	switch {
	case f.Size == 0:
		return platform.Sent{}, driver.Fail(platform.Refused, "file.empty")
	case f.Size > maxFileBytes:
		return platform.Sent{}, driver.Fail(platform.Refused, "file.too_big_to_send", maxFileBytes>>20)
	case f.Size <= maxImageBytes && slices.Contains(imageTypes, f.MIMEType):
		key, err := a.upload(ctx, "images", f.Form("image", map[string]string{"image_type": "message"}))
		if a.note("upload", err) == nil {
			return a.send(ctx, p.To, p.Key, larkim.MsgTypeImage, jsonText(uploaded{Image: key.Image}))
		}
		if !platform.Is(err, platform.Refused) || isCode(err, codeNoScope, codeQuotaSpent) {
			return platform.Sent{}, err
		}
	}
	// The type of the message must follow that of the upload.
	fileType, kind := "stream", larkim.MsgTypeFile
	switch {
	case f.MIMEType == "video/mp4":
		fileType, kind = "mp4", larkim.MsgTypeMedia
	case f.MIMEType == "audio/opus" || strings.EqualFold(path.Ext(f.Name), ".opus"):
		fileType, kind = "opus", larkim.MsgTypeAudio
	}
	fields := map[string]string{"file_type": fileType, "file_name": cmp.Or(f.Name, "file")}
	key, err := a.upload(ctx, "files", f.Form("file", fields))
	if a.note("upload", err) != nil {
		return platform.Sent{}, err
	}
	return a.send(ctx, p.To, p.Key, kind, jsonText(uploaded{File: key.File}))
}

// upload does without the SDK, as Download does.
func (a *app) upload(ctx context.Context, kind string, form *platform.Form) (uploaded, error) {
	defer form.Close()
	body, err := form.Open()
	if err != nil {
		return uploaded{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.d.apiURL+"/open-apis/im/v1/"+kind, body)
	if err != nil {
		return uploaded{}, err
	}
	req.ContentLength = form.Size
	req.GetBody = form.Open
	req.Header.Set("Content-Type", form.ContentType)
	resp, err := a.Do(req)
	if err != nil {
		return uploaded{}, err
	}
	defer resp.Body.Close()
	var out struct {
		Data uploaded `json:"data"`
	}
	err = json.NewDecoder(resp.Body).Decode(&out)
	return out.Data, err
}
