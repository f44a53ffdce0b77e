package planner

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func showing(format, url string, images ...[]byte) *pb.PlanRequest {
	req := request(format, url)
	req.Model.Vision = true
	for _, data := range images {
		req.History[0].Images = append(req.History[0].Images, &pb.Image{Data: data})
	}
	return req
}

func TestALargeImageIsScaledDown(t *testing.T) {
	var tall, heavy bytes.Buffer
	equal(t, "error", png.Encode(&tall, image.NewNRGBA(image.Rect(0, 0, 40, 9000))), nil)
	noise := image.NewGray(image.Rect(0, 0, 2100, 2000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	encoder := png.Encoder{CompressionLevel: png.NoCompression}
	equal(t, "error", encoder.Encode(&heavy, noise), nil)

	fake := model.Start(t, model.Script(model.Say("ok")))
	plan(t, showing(model.Anthropic, fake.AnthropicURL(), tall.Bytes(), picture(8001).Data, heavy.Bytes()))
	images := last(fake).Images()
	if len(images) != 3 {
		t.Fatalf("%d images arrived: %s", len(images), last(fake).LastUser())
	}
	scaled, _, err := image.Decode(bytes.NewReader(images[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "size", scaled.Bounds().Size(), image.Pt(10, 2250))
	red, _, _, _ := scaled.At(5, 5).RGBA()
	equal(t, "what was transparent is white", red > 0xf000, true)
}

// promising is a PNG whose header promises a square in colour, with a depth in bits.
func promising(side uint32, depth byte) string {
	data := picture(1).Data
	binary.BigEndian.PutUint32(data[16:], side)
	binary.BigEndian.PutUint32(data[20:], side)
	data[24], data[25] = depth, 2
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return string(data)
}

func TestAnUnreadableImageIsLeftOutWithANote(t *testing.T) {
	var photo bytes.Buffer
	equal(t, "error", jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 400, 400)), nil), nil)

	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Say("ok")))
		for _, c := range []struct{ data, why string }{
			{"\x89PNG\r\n\x1a\nnothing", "damaged"},
			{string(picture(99).Data[:45]), "damaged"},
			{photo.String()[:photo.Len()/2], "damaged"},
			{"GIF89a", "damaged"},
			{"RIFF\x00\x00\x00\x00WEBPVP8 ", "damaged"},
			{promising(100_000, 8), "too large"},
			{promising(6000, 16), "too large"},
			{promising(6000, 8), "damaged"},
		} {
			plan(t, showing(format, fake.URL(format), []byte(c.data), picture(1).Data))
			equal(t, "images", len(last(fake).Images()), 1)
			equal(t, c.why, strings.Contains(last(fake).LastUser(), c.why), true)
		}
	})
}

func TestAnImageThatTheAPIRefusesDoesNotEndItsSession(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		odd := picture(7)
		fake := model.Start(t, func(r model.Request) model.Reply {
			if images := r.Images(); len(images) > 0 && bytes.Equal(images[0].Data, odd.Data) {
				return model.Reply{Error: &model.Error{Status: 400, Message: "Could not process image"}}
			}
			return model.Say("ok")
		})
		req := showing(format, fake.URL(format), odd.Data)
		req.History = append(req.History, stored(plan(t, req))...)
		equal(t, "the model is told", strings.Contains(last(fake).LastUser(), "refused"), true)

		req.History = append(req.History, &pb.Message{Role: "user", Images: []*pb.Image{picture(8)}})
		plan(t, req)
		equal(t, "a later image is seen", len(last(fake).Images()), 1)
	})
}

func TestOnlyAJPEGsFrameSaysThatItIsProgressive(t *testing.T) {
	const start, notes = "\xff\xd8", "\xff\xe1\x00\x06\xff\xc2\xff\xc0"
	for header, want := range map[string]bool{
		start + notes + "\xff\xc0\x00\x11":     false,
		start + notes + "\xff\xff\xc0\x00\x11": false,
		start + notes + "\xff\xc2\x00\x11":     true,
		start + "\xff\xe1\xff\xff":             true,
	} {
		if got := isProgressive([]byte(header)); got != want {
			t.Errorf("%x gave %t", header, got)
		}
	}
}
