package platform

import (
	"bytes"
	"io"
	"mime/multipart"
	"sync"
)

// Form is a multipart request body that reads its file as it is sent. The platforms' libraries build theirs in memory.
type Form struct {
	ContentType string
	Size        int64

	head, tail []byte
	content    io.ReadSeeker

	// mu guards content and current: an HTTP client may go on reading a body after its answer has come.
	mu      sync.Mutex
	current *formBody
}

// Form puts the file in a field, after some fields of text. Close it before the file is used again.
func (f File) Form(field string, texts map[string]string) *Form {
	var frame bytes.Buffer // writes to it cannot fail
	w := multipart.NewWriter(&frame)
	for name, text := range texts {
		_ = w.WriteField(name, text)
	}
	_, _ = w.CreateFormFile(field, f.Name)
	start := frame.Len()
	_ = w.Close()
	return &Form{
		ContentType: w.FormDataContentType(),
		Size:        int64(frame.Len()) + f.Size,
		head:        frame.Bytes()[:start],
		tail:        frame.Bytes()[start:],
		content:     f.Content,
	}
}

// Open returns the body from its start, and ends any earlier one. It fits an HTTP request's GetBody.
func (f *Form) Open() (io.ReadCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current = &formBody{f, io.MultiReader(bytes.NewReader(f.head), f.content, bytes.NewReader(f.tail))}
	_, err := f.content.Seek(0, io.SeekStart)
	return io.NopCloser(f.current), err
}

// Close ends the last body.
func (f *Form) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current = nil
}

type formBody struct {
	form *Form
	rest io.Reader
}

func (b *formBody) Read(p []byte) (int, error) {
	b.form.mu.Lock()
	defer b.form.mu.Unlock()
	if b.form.current != b {
		return 0, io.ErrClosedPipe
	}
	return b.rest.Read(p)
}
