package connector

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"time"

	"github.com/xagent-fleet/xagent/pkg/fair"
	"github.com/xagent-fleet/xagent/pkg/filemeta"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const (
	// A transfer is ended when it has made no progress for stallTimeout, or has taken transferTimeout in all.
	stallTimeout    = 30 * time.Second
	transferTimeout = 10 * time.Minute
	// maxFormBytes is the room in an upload for all that is not the file.
	maxFormBytes = 1 << 20
)

// transferLimits holds for uploads, and again for downloads.
var transferLimits = fair.Limits{Total: 256, Share: 16, Reserve: 64, Queue: 64, Wait: 20 * time.Second}

// transfers bounds the files that travel over HTTP, with a share for each channel.
type transfers struct {
	uploads, downloads *fair.Semaphore[string]
	stallTimeout       time.Duration
}

func newTransfers() transfers {
	return transfers{
		uploads:      fair.New[string](transferLimits),
		downloads:    fair.New[string](transferLimits),
		stallTimeout: stallTimeout,
	}
}

// start sets a transfer's first deadline. The function that it returns notes progress, which moves the deadline on.
func (t transfers) start(setDeadline func(time.Time) error) (progress func()) {
	end := time.Now().Add(transferTimeout)
	progress = func() {
		// This fails only for a writer that has no deadlines, such as a test's recorder.
		_ = setDeadline(time.Now().Add(min(t.stallTimeout, time.Until(end))))
	}
	progress()
	return progress
}

// progressReader calls progress before each read.
type progressReader struct {
	io.Reader
	progress func()
}

func (r progressReader) Read(p []byte) (int, error) {
	r.progress()
	return r.Reader.Read(p)
}

func writeTooManyTransfers(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	writeError(w, http.StatusServiceUnavailable, busy("load.share_used"))
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox")
	progress := s.transfers.start(http.NewResponseController(w).SetWriteDeadline)
	if picture := s.shots.take(r.PathValue("ref")); picture != nil {
		header.Set("Content-Type", http.DetectContentType(picture))
		_, _ = w.Write(picture)
		return
	}
	stored, err := s.files.find(r.PathValue("ref"))
	if err != nil {
		writeError(w, http.StatusNotFound, errNoFile())
		return
	}
	release, err := s.transfers.downloads.Acquire(r.Context(), stored.ChannelID)
	if err != nil {
		writeTooManyTransfers(w)
		return
	}
	defer release()
	file, err := s.files.open(stored)
	if err != nil {
		writeError(w, http.StatusNotFound, errNoFile())
		return
	}
	defer file.Close()
	header.Set("Content-Type", file.MIMEType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	// The next piece is read when the last has been written, so each read of the file is progress.
	content := struct {
		io.Reader
		io.Seeker
	}{progressReader{file, progress}, file}
	http.ServeContent(w, r, "", time.Time{}, content)
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	progress := s.transfers.start(http.NewResponseController(w).SetReadDeadline)
	channelID := r.Header.Get(protocol.ChannelHeader)
	if channelID == "" {
		missing := protocol.Errorf(protocol.CodeChannelIDRequired, "the header %s is missing", protocol.ChannelHeader)
		writeError(w, http.StatusBadRequest, missing)
		return
	}
	if _, err := s.channel(channelID); err != nil {
		writeError(w, http.StatusNotFound, s.safe(err, "the upload"))
		return
	}
	release, err := s.transfers.uploads.Acquire(r.Context(), channelID)
	if err != nil {
		writeTooManyTransfers(w)
		return
	}
	defer release()
	body := io.NopCloser(progressReader{r.Body, progress})
	r.Body = http.MaxBytesReader(w, body, s.opts.MaxFileBytes+maxFormBytes)
	file, err := s.receiveFile(r, channelID)
	if err != nil {
		s.writeUploadError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, protocol.Upload{
		Ref:       file.Ref,
		Type:      file.Type,
		Name:      file.Name,
		Size:      file.Size,
		ExpiresAt: file.ExpiresAt,
	})
}

func (s *Server) writeUploadError(w http.ResponseWriter, err error) {
	refusal := s.safe(err, "the upload")
	switch {
	case errors.Is(err, s.files.tooLarge):
		writeError(w, http.StatusRequestEntityTooLarge, refusal)
	case refusal.Code == protocol.CodeInvalidArguments:
		writeError(w, http.StatusBadRequest, refusal)
	default:
		writeError(w, http.StatusServiceUnavailable, refusal)
	}
}

func (s *Server) receiveFile(r *http.Request, channelID string) (protocol.File, error) {
	part, err := filemeta.FormFile(r)
	if err != nil {
		return protocol.File{}, protocol.Errorf(protocol.CodeInvalidArguments,
			`the body must be multipart/form-data with a field named "file"`)
	}
	files := channelFiles{s.files, channelID}
	return files.Save(part.FileName(), part.Header.Get("Content-Type"), func(w io.Writer) error {
		// Save reports a failure to write by itself, in place of these errors.
		_, err := io.Copy(w, part)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return busy("files.upload_stalled")
		}
		if err != nil {
			return protocol.Errorf(protocol.CodeInvalidArguments, "the upload broke off before the end of the file")
		}
		return nil
	})
}
