package rest

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

const (
	// formOverhead is room beside the file for a form's boundaries and other fields.
	formOverhead = 1 << 20
	// Only a few uploads are read at once, so one that stalls must give way.
	uploadStall   = 30 * time.Second
	uploadTimeout = 10 * time.Minute
)

func (s *server) fileRoutes() {
	answer(s, route{pattern: "POST /files", id: "uploadFile", summary: "Store a file, for a file_ref argument or a message", access: anyToken, multipart: true}, s.uploadFile)
	// Declared afterwards, because huma would spool a form that it knows of to disk.
	s.api.OpenAPI().Paths["/files"].Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {
		Schema: &huma.Schema{Type: huma.TypeObject, Required: []string{"file"}, Properties: map[string]*huma.Schema{"file": {Type: huma.TypeString, Format: "binary"}}}}}}
	stream(s, route{pattern: "GET /files/{id}", id: "downloadFile", summary: "Download a file", access: anyToken, produces: "application/octet-stream"}, s.downloadFile)
	answer(s, route{pattern: "GET /sessions/{id}/files", id: "listSessionFiles", summary: "List a session's 200 newest files"}, s.listSessionFiles)
}

type fileView struct {
	ID       core.FileID `json:"id"`
	Name     string      `json:"filename"`
	MIMEType string      `json:"mime_type"`
	Size     int64       `json:"byte_size"`
}

func viewFile(f core.File) fileView {
	return fileView{ID: f.ID, Name: f.Name, MIMEType: f.MIMEType, Size: f.Size}
}

func (s *server) uploadFile(ctx context.Context, c *caller, _ *none) (fileView, error) {
	limit := s.services.Files.MaxBytes()
	if c.r.ContentLength > limit+formOverhead {
		return fileView{}, core.NewError(core.TooLarge, "file.too_large", core.ByteSize(limit))
	}
	control := http.NewResponseController(c.w)
	c.r.Body = &pacedBody{http.MaxBytesReader(c.w, c.r.Body, limit+formOverhead), control, time.Now().Add(uploadTimeout)}
	form, err := c.r.MultipartReader()
	for err == nil {
		part, partErr := form.NextPart()
		if err = partErr; err == nil && part.FormName() == "file" {
			f, err := s.services.Files.Save(ctx, c.user, part.FileName(), part.Header.Get("Content-Type"), part)
			return viewFile(f), err
		}
	}
	return fileView{}, core.NewError(core.Invalid, "file.not_multipart")
}

// pacedBody fails a read that stalls, or that comes after the end.
type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
	end     time.Time
}

func (b *pacedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(min(uploadStall, time.Until(b.end))))
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.control.SetReadDeadline(time.Time{}) // or it would cancel the request while the file is stored
	}
	return n, err
}

func (s *server) downloadFile(ctx context.Context, c *caller, in *Path) error {
	f, content, err := s.services.Files.Open(ctx, c.user, core.FileID(in.ID))
	if err == nil {
		web.ServeFile(c.w, c.r, f, content)
	}
	return err
}

func (s *server) listSessionFiles(ctx context.Context, c *caller, in *listUnder) (list[fileView], error) {
	all, err := s.services.Sessions.Files(ctx, c.user, core.SessionID(in.ID))
	return cut(all, err, in.Paging, viewFile)
}
