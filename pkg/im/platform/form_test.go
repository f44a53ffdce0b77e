package platform

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"testing"
)

func TestAFormReadsItsFileOnlyAsItIsSent(t *testing.T) {
	text := strings.Repeat("content ", 1000)
	content := strings.NewReader(text)
	form := File{Name: `a "b".txt`, Size: content.Size(), Content: content}.Form("document",
		map[string]string{"chat_id": "7"})
	first, err := form.Open()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(first, make([]byte, 1000)); err != nil || content.Len() < len(text)-1000 {
		t.Fatalf("1000 bytes of the body left %d of the file, and %v", content.Len(), err)
	}

	second, _ := form.Open()
	if _, err := first.Read(make([]byte, 1)); err == nil {
		t.Error("the first attempt takes bytes from the second")
	}
	body, err := io.ReadAll(second)
	if err != nil || int64(len(body)) != form.Size {
		t.Fatalf("got %d bytes of %d, and %v", len(body), form.Size, err)
	}
	_, params, _ := mime.ParseMediaType(form.ContentType)
	got, err := multipart.NewReader(bytes.NewReader(body), params["boundary"]).ReadForm(form.Size)
	if err != nil {
		t.Fatal(err)
	}
	f := got.File["document"][0]
	if got.Value["chat_id"][0] != "7" || f.Filename != `a "b".txt` || f.Size != content.Size() {
		t.Errorf("got %v and %+v", got.Value, f.Header)
	}

	third, _ := form.Open()
	form.Close()
	if _, err := third.Read(make([]byte, 1)); err == nil {
		t.Error("a closed form is still read")
	}
}
