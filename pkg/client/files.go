package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"unicode"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// ErrFileGone means that a file cannot be had, however often it is asked for.
var ErrFileGone = errors.New("the file is not available")

// Upload gives the connector a file, for use on one channel.
func (c *Client) Upload(
	ctx context.Context, channelID, name, mimeType string, content io.Reader,
) (protocol.File, error) {
	name = strings.Join(strings.FieldsFunc(name, unicode.IsControl), " ") // a header cannot hold them
	body, contentType := fileForm(name, mimeType, content)
	header := c.keyHeader()
	header.Set("Content-Type", contentType)
	header.Set(protocol.ChannelHeader, channelID)
	resp, err := c.do(ctx, http.MethodPost, c.URL("files/uploads"), header, body)
	if err != nil {
		return protocol.File{}, err
	}
	defer resp.Body.Close()
	var upload protocol.Upload
	err = json.NewDecoder(io.LimitReader(resp.Body, maxDocumentBytes)).Decode(&upload)
	if err != nil || upload.Ref == "" {
		return protocol.File{}, errors.New("the connector's answer to an upload has no file_ref")
	}
	return protocol.File{
		Type:      cmp.Or(upload.Type, protocol.FileType(mimeType)),
		Ref:       upload.Ref,
		Name:      cmp.Or(upload.Name, name),
		MIMEType:  mimeType,
		Size:      upload.Size,
		ExpiresAt: upload.ExpiresAt,
	}, nil
}

// fileForm streams content as the field "file" of a multipart form.
func fileForm(name, mimeType string, content io.Reader) (body io.Reader, contentType string) {
	// The writer makes what stands before and after the content. Writes to a buffer cannot fail.
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	_, _ = form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", cmp.Or(name, "file"))},
		"Content-Type":        {cmp.Or(cleanMIME(mimeType), "application/octet-stream")},
	})
	before := buffer.String()
	buffer.Reset()
	_ = form.Close()
	return io.MultiReader(strings.NewReader(before), content, &buffer), form.FormDataContentType()
}

func cleanMIME(text string) string {
	kind, params, err := mime.ParseMediaType(text)
	if err != nil {
		return ""
	}
	return mime.FormatMediaType(kind, params)
}

// Download is Open for a file that is wanted in memory. It fills in the size too.
func (c *Client) Download(ctx context.Context, f protocol.File, limit int64) (protocol.File, []byte, error) {
	f, content, err := c.Open(ctx, f, limit)
	if err != nil {
		return f, nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return f, nil, err
	}
	f.Size = int64(len(data))
	return f, data, nil
}

// Open streams a file of at most limit bytes, from the connector's own origin only. It returns f
// with the name and type filled in. ErrFileGone is final, and so is ErrTooLarge, which a read may return too.
func (c *Client) Open(ctx context.Context, f protocol.File, limit int64) (protocol.File, io.ReadCloser, error) {
	u, err := c.downloadURL(f)
	if err != nil {
		return f, nil, err
	}
	if f.Size > limit {
		return f, nil, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	resp, err := c.do(ctx, http.MethodGet, u, nil, nil) //nolint:bodyclose // the caller closes it
	if errors.Is(err, errRedirected) {
		return f, nil, fmt.Errorf("%w: %w", ErrFileGone, err)
	}
	if refusedForGood(err) {
		return f, nil, fmt.Errorf("%w: it has expired, or the connector does not know it", ErrFileGone)
	}
	if err != nil {
		return f, nil, err
	}
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition"))
	f.Name = cmp.Or(f.Name, params["filename"], "file")
	f.MIMEType = cmp.Or(cleanMIME(f.MIMEType), cleanMIME(resp.Header.Get("Content-Type")), "application/octet-stream")
	return f, &boundedBody{ReadCloser: resp.Body, limit: limit}, nil
}

func (c *Client) downloadURL(f protocol.File) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(f.DownloadURL, "files/refs/"+url.PathEscape(f.Ref)))
	if err == nil && !u.IsAbs() && u.Host == "" {
		relative := u
		u = c.URL(relative.Path)
		u.RawPath = c.base.EscapedPath() + "/" + strings.TrimPrefix(relative.EscapedPath(), "/")
		u.RawQuery = relative.RawQuery
	}
	if err != nil || !c.sameOrigin(u) {
		return nil, fmt.Errorf("%w: its address is not on the connector's own origin", ErrFileGone)
	}
	return u, nil
}

// refusedForGood reports whether the connector would answer a request the same way again.
func refusedForGood(err error) bool {
	answer, ok := errors.AsType[*StatusError](err)
	if !ok {
		return errors.Is(err, ErrWrongKey)
	}
	passing := answer.Status == http.StatusTooManyRequests || answer.Status == http.StatusRequestTimeout
	return answer.Status < 500 && !passing
}
