package ilink

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

const (
	maxFileBytes = 100 << 20

	// The values of media_type, which are not those of an item's type.
	imageMedia = 1
	videoMedia = 2
	fileMedia  = 3
)

// mediaRef is the Ref of an attachment.
type mediaRef struct {
	Media  media  `json:"media"`
	HexKey string `json:"aeskey,omitempty"`
	Image  bool   `json:"image,omitempty"`
}

// key returns nil for an image that is not encrypted.
func (r mediaRef) key() ([]byte, error) {
	key, _ := base64.StdEncoding.DecodeString(r.Media.Key)
	switch {
	case r.HexKey != "":
		key, _ = hex.DecodeString(r.HexKey)
	case r.Media.Key == "" && r.Image:
		return nil, nil
	case len(key) == 2*aes.BlockSize:
		key, _ = hex.DecodeString(string(key))
	}
	if len(key) != aes.BlockSize {
		return nil, driver.Fail(platform.Refused, "file.no_key")
	}
	return key, nil
}

// Download implements platform.Downloader.
func (a *bot) Download(ctx context.Context, attachment platform.Attachment, to io.Writer) error {
	var ref mediaRef
	if json.Unmarshal([]byte(attachment.Ref), &ref) != nil || ref.Media.URL+ref.Media.Param == "" {
		return driver.Fail(platform.Refused, "file.no_address")
	}
	key, err := ref.key()
	if err != nil {
		return err
	}
	path := "/download?" + url.Values{"encrypted_query_param": {ref.Media.Param}}.Encode()
	resp, err := a.d.cdn(ctx, ref.Media.URL, path, nil, 0)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if key == nil {
		_, err = io.Copy(to, resp.Body)
		return err
	}
	return decrypt(to, resp.Body, key)
}

type uploadRequest struct {
	request
	FileKey   string `json:"filekey"`
	MediaType int    `json:"media_type"`
	To        string `json:"to_user_id"`
	RawSize   int64  `json:"rawsize"`
	RawMD5    string `json:"rawfilemd5"`
	Size      int64  `json:"filesize"`
	HexKey    string `json:"aeskey"`
	NoThumb   bool   `json:"no_need_thumb"`
}

// upload puts a file on the CDN, and returns the item that shows it.
func (a *bot) upload(ctx context.Context, user string, f platform.File) (item, error) {
	if f.Size > maxFileBytes {
		return item{}, driver.Fail(platform.Refused, "file.too_big", maxFileBytes>>20)
	}
	sum := md5.New()
	if _, err := io.Copy(sum, f.Content); err != nil {
		return item{}, err
	}
	if _, err := f.Content.Seek(0, io.SeekStart); err != nil {
		return item{}, err
	}
	key := random16()
	size := cipherSize(f.Size)
	in := uploadRequest{
		request: a.request(),
		FileKey: hex.EncodeToString(random16()),
		To:      user,
		RawSize: f.Size,
		RawMD5:  hex.EncodeToString(sum.Sum(nil)),
		Size:    size,
		HexKey:  hex.EncodeToString(key),
		NoThumb: true,
	}
	// The phone wants base64 of the key's hex. With base64 of the key itself, it shows a grey box.
	body := &mediaBody{Media: media{Key: base64.StdEncoding.EncodeToString([]byte(in.HexKey)), EncryptType: 1}}
	var it item
	switch f.MIMEType {
	case "image/jpeg", "image/png", "image/gif", "image/webp", "image/bmp":
		in.MediaType = imageMedia
		it = item{Type: imageItem, Image: body}
		body.MidSize = size
	case "video/mp4", "video/quicktime":
		in.MediaType = videoMedia
		it = item{Type: videoItem, Video: body}
		body.VideoSize = size
	default:
		in.MediaType = fileMedia
		it = item{Type: fileItem, File: body}
		body.Name = cmp.Or(f.Name, "file")
		body.Len = id(strconv.FormatInt(f.Size, 10))
	}
	var out struct {
		URL   string `json:"upload_full_url"`
		Param string `json:"upload_param"`
	}
	switch err := a.post(ctx, callTimeout, "getuploadurl", in, &out); {
	case codeOf(err) == codeSessionTimeout:
		return item{}, platform.Errorf(platform.Held, "%s", untilTheUserWrites(err.Error()))
	case err != nil:
		return item{}, final(err)
	case out.URL+out.Param == "":
		return item{}, driver.Fail(platform.Refused, "file.no_upload_address")
	}
	path := "/upload?" + url.Values{"encrypted_query_param": {out.Param}, "filekey": {in.FileKey}}.Encode()
	resp, err := a.d.cdn(ctx, out.URL, path, newEncrypter(f.Content, key), size)
	if err != nil {
		return item{}, err
	}
	defer resp.Body.Close()
	body.Media.Param = resp.Header.Get("x-encrypted-param")
	if body.Media.Param == "" {
		return item{}, driver.Fail(platform.Transient, "file.unconfirmed")
	}
	return it, nil
}

// cdn posts body, or makes a GET if that is nil. It goes to the URL that WeChat has named, or else to path.
func (d *Driver) cdn(ctx context.Context, named, path string, body io.Reader, size int64) (*http.Response, error) {
	address, ok := follow(d.CDNURL, named)
	if !ok {
		address = d.CDNURL + path
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Method = http.MethodPost
		req.ContentLength = size
		req.Header.Set("Content-Type", "application/octet-stream")
	}
	resp, err := d.http.Do(req)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	_ = resp.Body.Close()
	if resp.StatusCode/100 != 4 {
		return nil, driver.Fail(platform.Transient, "file.server_answered", resp.StatusCode)
	}
	answered := driver.Texts.English("file.server_answered", resp.StatusCode)
	words := cmp.Or(resp.Header.Get("x-error-message"), http.StatusText(resp.StatusCode))
	return nil, platform.Errorf(platform.Refused, "%s: %.100s", answered, words)
}

func random16() []byte {
	b := make([]byte, 16)
	_, _ = rand.Read(b)
	return b
}
