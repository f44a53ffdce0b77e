package weixintest

import (
	"bytes"
	"crypto/aes"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// upload is a getuploadurl request.
type upload struct {
	FileKey   string `json:"filekey"`
	MediaType int    `json:"media_type"`
	To        string `json:"to_user_id"`
	RawSize   int    `json:"rawsize"`
	RawMD5    string `json:"rawfilemd5"`
	Size      int    `json:"filesize"`
	Key       string `json:"aeskey"`
	NoThumb   bool   `json:"no_need_thumb"`
}

// blob is a file on the CDN. Only those of a bot have an upload.
type blob struct {
	data   []byte
	upload *upload
}

type sentMedia struct {
	Media struct {
		Param       string `json:"encrypt_query_param"`
		Key         string `json:"aes_key"`
		EncryptType int    `json:"encrypt_type"`
	} `json:"media"`
	MidSize   int    `json:"mid_size"`
	VideoSize int    `json:"video_size"`
	Name      string `json:"file_name"`
	Len       string `json:"len"`
}

type sentItem struct {
	Type int `json:"type"`
	Text struct {
		Text string `json:"text"`
	} `json:"text_item"`
	Image sentMedia `json:"image_item"`
	File  sentMedia `json:"file_item"`
	Video sentMedia `json:"video_item"`
}

// SendImage sends the bot a picture, whose key is bare hex beside the media.
func (b *Bot) SendImage(data []byte) uint64 {
	key := random(16)
	return b.Post(object{
		"type":       2,
		"image_item": object{"media": b.s.store(data, key, nil), "aeskey": hex.EncodeToString(key)},
	})
}

// SendFile sends the bot a file, whose key is base64 of hex.
func (b *Bot) SendFile(name string, data []byte) uint64 {
	key := random(16)
	return b.Post(object{"type": 4, "file_item": object{"media": b.s.store(data, key, hex.AppendEncode(nil, key)),
		"file_name": name, "len": strconv.Itoa(len(data)), "md5": md5Hex(data)}})
}

// SendVideo sends the bot a video, whose key is base64 of the raw bytes.
func (b *Bot) SendVideo(data []byte) uint64 {
	key := random(16)
	return b.Post(object{
		"type":       5,
		"video_item": object{"media": b.s.store(data, key, key), "video_size": cipherSize(len(data))},
	})
}

// SendVoice sends the bot a voice message with WeChat's transcript, which may be empty.
func (b *Bot) SendVoice(transcript string, silk []byte) uint64 {
	key := random(16)
	return b.Post(object{"type": 3, "voice_item": object{"media": b.s.store(silk, key, hex.AppendEncode(nil, key)),
		"text": transcript, "encode_type": 6, "playtime": 1200}})
}

func (s *Server) store(data, key, toldKey []byte) object {
	pad := aes.BlockSize - len(data)%aes.BlockSize
	sealed := append(bytes.Clone(data), bytes.Repeat([]byte{byte(pad)}, pad)...)
	block, _ := aes.NewCipher(key)
	for i := 0; i < len(sealed); i += aes.BlockSize {
		block.Encrypt(sealed[i:], sealed[i:])
	}
	param := opaque()
	media := object{"encrypt_query_param": param, "aes_key": base64.StdEncoding.EncodeToString(toldKey)}
	s.change(func() {
		s.blobs[param] = &blob{data: sealed}
		if !s.rules.NoFullURLs {
			media["full_url"] = s.CDNURL + "/download?encrypted_query_param=" + url.QueryEscape(param)
		}
	})
	return media
}

func (b *Bot) getUploadURL(c *call) object {
	u := &upload{}
	if !c.decode(u) || !isHex16(u.FileKey) || !isHex16(u.Key) || !isHex16(u.RawMD5) ||
		u.MediaType < 1 || u.MediaType > 4 || u.To != b.UserID || !u.NoThumb {
		return refusal(-2, "invalid upload")
	}
	param := opaque()
	b.s.uploads[param] = u
	if b.s.rules.NoFullURLs {
		return object{"upload_param": param}
	}
	return object{
		"upload_full_url": b.s.CDNURL + "/upload?" +
			url.Values{"encrypted_query_param": {param}, "filekey": {u.FileKey}}.Encode(),
	}
}

func (s *Server) cdnUpload(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 101<<20))
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.uploads[r.URL.Query().Get("encrypted_query_param")]
	if err != nil || u == nil || u.FileKey != r.URL.Query().Get("filekey") || r.ContentLength < 0 ||
		r.Header.Get("Content-Type") != "application/octet-stream" || r.Header.Get("Authorization") != "" {
		w.Header().Set("x-error-message", "bad upload")
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	param := opaque()
	s.blobs[param] = &blob{data, u}
	w.Header().Set("x-encrypted-param", param)
}

func (s *Server) cdnDownload(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	b := s.blobs[r.URL.Query().Get("encrypted_query_param")]
	s.mu.Unlock()
	if b == nil || r.Header.Get("Authorization") != "" {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(b.data)
}

// show renders an item as the phone does: media that are wrong in any way are accepted, and come out broken.
func (s *Server) show(item sentItem) (m Message, valid bool) {
	switch item.Type {
	case 1:
		return Message{Kind: Text, Text: item.Text.Text}, item.Text.Text != ""
	case 2:
		return s.open(Image, 1, item.Image, func(u *upload) bool { return item.Image.MidSize == u.Size }), true
	case 3:
		return Message{Kind: Voice}, true
	case 4:
		return s.open(File, 3, item.File,
			func(u *upload) bool { return item.File.Len == strconv.Itoa(u.RawSize) }), item.File.Name != ""
	case 5:
		return s.open(Video, 2, item.Video, func(u *upload) bool { return item.Video.VideoSize == u.Size }), true
	}
	return Message{}, false
}

func (s *Server) open(kind string, mediaType int, item sentMedia, sizeRight func(*upload) bool) Message {
	m := Message{Kind: kind, FileName: item.Name}
	b := s.blobs[item.Media.Param]
	hexKey, _ := base64.StdEncoding.DecodeString(item.Media.Key)
	switch {
	case b == nil || b.upload == nil:
		m.Broken = "encrypt_query_param is not the CDN's x-encrypted-param"
	case b.upload.MediaType != mediaType || item.Media.EncryptType != 1:
		m.Broken = "media_type or encrypt_type is wrong"
	case string(hexKey) != b.upload.Key:
		m.Broken = "aes_key is not base64 of the key's hex"
	case b.upload.Size != len(b.data) || len(b.data) != cipherSize(b.upload.RawSize):
		m.Broken = "filesize is not the size of the ciphertext"
	case !sizeRight(b.upload):
		m.Broken = "the item's size is wrong"
	}
	if m.Broken != "" {
		return m
	}
	key, _ := hex.DecodeString(b.upload.Key)
	block, _ := aes.NewCipher(key)
	plain := bytes.Clone(b.data)
	for i := 0; i < len(plain); i += aes.BlockSize {
		block.Decrypt(plain[i:], plain[i:])
	}
	plain, padding := plain[:b.upload.RawSize], plain[b.upload.RawSize:]
	if md5Hex(plain) != b.upload.RawMD5 ||
		!bytes.Equal(padding, bytes.Repeat([]byte{byte(len(padding))}, len(padding))) {
		m.Broken = "the file does not decrypt to its MD5"
		return m
	}
	m.Data = plain
	return m
}

func cipherSize(n int) int { return (n/aes.BlockSize + 1) * aes.BlockSize }

func isHex16(s string) bool {
	b, err := hex.DecodeString(s)
	return err == nil && len(b) == 16
}

func md5Hex(data []byte) string {
	sum := md5.Sum(data)
	return hex.EncodeToString(sum[:])
}
