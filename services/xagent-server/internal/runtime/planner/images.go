package planner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"net/http"
	"slices"
	"sync"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	maxImages = 20
	// maxImageSide and maxImageBytes are Anthropic's limits, which are the lowest. It takes 5 MiB of base64.
	maxImageSide  = 8000
	maxImageBytes = 5 << 20 / 4 * 3
	// scaledSide is more than models look at.
	scaledSide = 4000
	// maxDecodedBytes bounds the memory that decoding takes, and lets a photo of 50 million pixels in.
	maxDecodedBytes = 200 << 20

	maxVerdicts     = 4096
	maxVerdictBytes = 32 << 20
)

// verdict says what becomes of an image. With neither field set, it is sent as it is.
type verdict struct {
	scaled  []byte
	leftOut string
}

// imageChecker decodes images one at a time, and remembers its verdicts, because every step sends them again.
type imageChecker struct {
	decoding chan struct{}

	mu       sync.Mutex
	verdicts map[[sha256.Size]byte]verdict
	bytes    int
}

func newImageChecker() *imageChecker {
	return &imageChecker{decoding: make(chan struct{}, 1), verdicts: map[[sha256.Size]byte]verdict{}}
}

// fit keeps the newest images that the model can take, and notes each of the others in the text.
// An image that the API refuses would otherwise fail every later turn of its session.
func (c *imageChecker) fit(ctx context.Context, history []entry, m *pb.Model) {
	count := maxImages
	room := core.MaxRequestImageBytes
	filterImages(history, func(data []byte) verdict {
		if !m.GetVision() {
			return verdict{leftOut: "this model cannot see images"}
		}
		if count == 0 {
			return verdict{leftOut: "newer images took its place"}
		}
		v := c.check(ctx, data)
		if v.leftOut != "" {
			return v
		}
		if v.scaled != nil {
			data = v.scaled
		}
		if len(data) > room {
			return verdict{leftOut: "newer images took its place"}
		}
		count--
		room -= len(data)
		return v
	})
}

// dropImages leaves out all images, and reports whether there were any.
func dropImages(history []entry) (changed bool) {
	filterImages(history, func([]byte) verdict {
		changed = true
		return verdict{leftOut: "the model API refused it, or another image beside it"}
	})
	return changed
}

// filterImages applies a verdict to each image, newest first.
func filterImages(history []entry, judge func(data []byte) verdict) {
	filter := func(text *string, images *[]*pb.Image) {
		var kept []*pb.Image
		for _, original := range slices.Backward(*images) {
			data := original.GetData()
			v := judge(data)
			if v.leftOut != "" {
				*text = paragraphs(*text, core.ImageLeftOut(v.leftOut))
				continue
			}
			if v.scaled != nil {
				data = v.scaled
			}
			kept = append(kept, &pb.Image{MimeType: http.DetectContentType(data), Data: data})
		}
		slices.Reverse(kept)
		*images = kept
	}
	for i, e := range slices.Backward(history) {
		for j := range slices.Backward(e.calls) {
			filter(&e.calls[j].result, &e.calls[j].images)
		}
		filter(&history[i].text, &history[i].images)
	}
}

func (c *imageChecker) check(ctx context.Context, data []byte) verdict {
	key := sha256.Sum256(data)
	c.mu.Lock()
	v, known := c.verdicts[key]
	c.mu.Unlock()
	if known {
		return v
	}
	select {
	case <-ctx.Done():
		return verdict{leftOut: "the request has ended"}
	case c.decoding <- struct{}{}:
	}
	v = judgeImage(data)
	<-c.decoding

	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.verdicts) >= maxVerdicts || c.bytes+len(v.scaled) > maxVerdictBytes {
		clear(c.verdicts)
		c.bytes = 0
	}
	c.verdicts[key] = v
	c.bytes += len(v.scaled)
	return v
}

// judgeImage decodes the whole image, as the API will: a sound header says nothing of the rest.
func judgeImage(data []byte) verdict {
	if !slices.Contains(core.ImageTypes, http.DetectContentType(data)) {
		return verdict{leftOut: "it is not PNG, JPEG, GIF or WebP"}
	}
	damaged := verdict{leftOut: "it is damaged, or of a kind that cannot be read"}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return damaged
	}
	if int64(size.Width)*int64(size.Height) > maxDecodedBytes/bytesPerPixel(size, format, data) {
		return verdict{leftOut: "it is too large"}
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || picture.Bounds().Empty() {
		return damaged
	}
	if max(size.Width, size.Height) <= maxImageSide && len(data) <= maxImageBytes {
		return verdict{}
	}
	// Halving averages every pixel into the result, so small print stays as legible as it can.
	for divisor := 1; ; divisor = 2 {
		for longSide(picture) > scaledSide {
			picture = onWhite(picture, 2)
		}
		picture = onWhite(picture, divisor)
		var out bytes.Buffer
		if jpeg.Encode(&out, picture, &jpeg.Options{Quality: 85}) != nil {
			return damaged
		}
		if out.Len() <= maxImageBytes {
			return verdict{scaled: out.Bytes()}
		}
	}
}

// bytesPerPixel is about what a decoder needs.
func bytesPerPixel(size image.Config, format string, data []byte) int64 {
	switch {
	case format == "jpeg" && isProgressive(data):
		return 16 // all of its coefficients are held until the end
	case size.ColorModel == color.RGBA64Model,
		size.ColorModel == color.NRGBA64Model,
		size.ColorModel == color.CMYKModel:
		return 8
	}
	return 4
}

// isProgressive reads a JPEG's segments up to its frame. One whose frame is not found counts as progressive.
func isProgressive(data []byte) bool {
	const marker, baseline, extended, progressive = 0xff, 0xc0, 0xc1, 0xc2
	for at := 2; at+4 <= len(data) && data[at] == marker; {
		switch data[at+1] {
		case marker: // padding
			at++
		case baseline, extended:
			return false
		case progressive:
			return true
		default:
			at += 2 + int(binary.BigEndian.Uint16(data[at+2:]))
		}
	}
	return true
}

func longSide(picture image.Image) int { return max(picture.Bounds().Dx(), picture.Bounds().Dy()) }

// onWhite divides a picture's sides, and puts it on white, because JPEG has no transparency.
func onWhite(picture image.Image, divisor int) image.Image {
	size := picture.Bounds().Size().Div(divisor)
	out := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
	draw.Draw(out, out.Bounds(), image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(out, out.Bounds(), picture, picture.Bounds(), draw.Over, nil)
	return out
}

func dataURL(picture *pb.Image) string {
	return "data:" + picture.MimeType + ";base64," + base64.StdEncoding.EncodeToString(picture.Data)
}
