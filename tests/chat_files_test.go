package tests

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/feishu/feishutest"
	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func chatRandomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestChatFiles(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{Env: []string{"XAGENT_MAX_FILE_BYTES=3000000"}})
	_, _, chat := r.telegram()
	send := func(text, name string, content []byte) {
		chat.Post(telegramtest.Post{Text: text, File: &telegramtest.File{Name: name, Content: content}})
	}

	r.on("read this", chatUseFile("file_read", nil), chatReport)
	send("read this", "订单.csv", []byte("\ufeffitem\r\n茶壶\r\n"))
	chatWant(t, "what the model read", chatAwait(t, chat, "Result:"), `"item\r\n茶壶\r\n"`)
	chatWant(t, "what the model was told", r.model.Requests()[0].LastUser(), "订单.csv")
	if files := chat.Files(); len(files) > 0 {
		t.Errorf("%s reached the chat without file_attach", files[0].Name)
	}

	send("a big one", "big.bin", make([]byte, 3_000_001))
	chatWant(t, "the message with too big a file", chatAwait(t, chat, "Heard: a big one"), "big.bin", "did not arrive")

	// From the console into the chat.
	session, report := chatSession(r.Admin, "Telegram").ID, chatRandomBytes(2_500_000)
	r.Admin.Ask(session, "keep this", r.Admin.Upload("report.bin", report))
	r.on("send the report", chatUseFile("file_attach", nil), chatSay("Here it is"))
	chat.Say("send the report")
	if got := chatAwaitFile(t, chat, 1); got.Name != "report.bin" || !bytes.Equal(got.Content, report) {
		t.Errorf("the chat got %s with %d bytes", got.Name, len(got.Content))
	}

	// A model reaches only the files of its own session.
	other := r.Admin.Upload("private.txt", []byte("of another session"))
	r.Admin.Ask(r.Admin.NewSession(), "keep this", other)
	r.on("fetch the other", chatUse("file_attach", harness.Object{"file_ref": other}), chatReport)
	chat.Say("fetch the other")
	result := chatAwaitNth(t, chat, 2, "Result:")
	if !strings.Contains(result, "there is no file") || len(chat.Files()) != 1 {
		t.Errorf("attaching another session's file gave %q", result)
	}

	// From one connector to another.
	fake := feishutest.Start(t)
	r.connector("feishu", fake.Config())
	feishu := chatBindFeishu(r.Admin, fake, "alice").Direct("alice")
	r.on("pass this on", chatUseFile("feishu_message_send", nil), chatReport)
	send("pass this on", "plan 2.bin", report[:700_000])
	prompt, _ := chatAwaitPrompt(t, chat, 1)
	chatWant(t, "the prompt", prompt, "feishu_message_send", "plan 2.bin")
	chat.Press("Approve")
	if got := feishu.WaitSent(1)[0]; got.FileName != "plan 2.bin" || !bytes.Equal(got.Data, report[:700_000]) {
		t.Errorf("Feishu got %s with %d bytes", got.FileName, len(got.Data))
	}
}

func TestChatImagesGoOnlyToAModelWithVision(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{Env: []string{"XAGENT_MODEL_VISION=true"}})
	_, _, chat := r.telegram()
	var picture bytes.Buffer
	harness.Must(t,
		png.Encode(&picture, &image.Gray{Pix: chatRandomBytes(64 * 64), Stride: 64, Rect: image.Rect(0, 0, 64, 64)}))
	photo := &telegramtest.File{Kind: "photo", Content: picture.Bytes()}

	chat.Post(telegramtest.Post{Text: "first photo", File: photo})
	chatAwait(t, chat, "Heard: first photo")
	images := r.model.Requests()[0].Images()
	if len(images) != 1 || images[0].MimeType != "image/png" || !bytes.Equal(images[0].Data, photo.Content) {
		t.Errorf("the model with vision got %d images, or not the photo", len(images))
	}

	r.Admin.Must("PATCH", "/models/"+harness.List[struct{ ID string }](r.Admin, "/models")[0].ID,
		harness.Object{"vision": false}, nil)
	chat.Post(telegramtest.Post{Text: "second photo", File: photo})
	chatWant(t, "what the model was told", chatAwait(t, chat, "Heard: second photo"), "image/")
	if images := r.model.Requests()[1].Images(); len(images) != 0 {
		t.Errorf("the model without vision got %d images", len(images))
	}
}

func TestChatAModelGetsTheNewestImagesInOrder(t *testing.T) {
	t.Parallel()
	r := chatStart(t, harness.ServerOptions{Env: []string{"XAGENT_MODEL_VISION=true"}})
	var picture bytes.Buffer
	harness.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	pngStart := picture.String() // a mark may follow its end
	var files []string
	for _, mark := range "abcdefghijk" {
		files = append(files, r.Admin.Upload("photo.png", []byte(pngStart+string(mark))))
	}
	r.Admin.Ask(r.Admin.NewSession(), "eleven photos", files...)
	var marks []byte
	for _, image := range r.model.Requests()[0].Images() {
		marks = append(marks, image.Data[len(pngStart):]...)
	}
	if string(marks) != "bcdefghijk" {
		t.Errorf("the model got the images %q", marks)
	}
}
