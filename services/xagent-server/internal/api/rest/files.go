package rest

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/pkg/filemeta"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// formOverhead is room beside the file for a form's boundaries and other fields.
const formOverhead = 1 << 20

func (s *server) fileRoutes() {
	answer(s, s.uploadFile, route{
		pattern:   "POST /files",
		id:        "uploadFile",
		summary:   "Store a file, for a file_ref argument or a message",
		access:    anyToken,
		multipart: true,
	})
	// Declared afterwards, because huma would spool a form that it knows of to disk.
	s.api.OpenAPI().Paths["/files"].Post.RequestBody = uploadForm()
	stream(s, s.downloadFile, route{
		pattern:  "GET /files/{id}",
		id:       "downloadFile",
		summary:  "Download a file",
		access:   anyToken,
		produces: "application/octet-stream",
	})
	answer(s, s.listSessionFiles, route{
		pattern: "GET /sessions/{id}/files",
		id:      "listSessionFiles",
		summary: "List a session's 200 newest files",
	})
}

// uploadForm describes the body of an upload.
func uploadForm() *huma.RequestBody {
	form := &huma.Schema{
		Type:       huma.TypeObject,
		Required:   []string{"file"},
		Properties: map[string]*huma.Schema{"file": {Type: huma.TypeString, Format: "binary"}},
	}
	return &huma.RequestBody{
		Required: true,
		Content:  map[string]*huma.MediaType{"multipart/form-data": {Schema: form}},
	}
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
	web.ExpectFiles(c.r)
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, limit+formOverhead)
	part, err := filemeta.FormFile(c.r)
	if err != nil {
		return fileView{}, core.NewError(core.Invalid, "file.not_multipart")
	}
	saved, err := s.services.Files.Save(ctx, c.user, part.FileName(), part.Header.Get("Content-Type"), part)
	if err != nil {
		return fileView{}, err
	}
	return viewFile(saved), nil
}

func (s *server) downloadFile(ctx context.Context, c *caller, in *Path) error {
	f, content, err := s.services.Files.Open(ctx, c.user, core.FileID(in.ID))
	if err != nil {
		return err
	}
	web.ServeFile(c.w, c.r, f, content)
	return nil
}

func (s *server) listSessionFiles(ctx context.Context, c *caller, in *listUnder) (list[fileView], error) {
	all, err := s.services.Sessions.Files(ctx, c.user, core.SessionID(in.ID))
	if err != nil {
		return list[fileView]{}, err
	}
	return pageOf(all, in.Paging, viewFile)
}
