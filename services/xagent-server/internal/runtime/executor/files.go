package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/call"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	// The files of one result are at most maxResultFiles, and together as large as resultSizeInFiles largest ones.
	maxResultFiles    = 32
	resultSizeInFiles = 4

	downloadTries = 6
	// downloadPause is the wait before the second try. It grows by as much with each further one.
	downloadPause = 500 * time.Millisecond
)

var errTooManyFiles = errors.New("the result has too many files")

// uploadArgument gives the connector the file that a call names, if it names one.
// It returns the arguments with the connector's ref in the place of the server's id. It may fail with a *tryAgain.
func (s fleetSource) uploadArgument(ctx context.Context, w *work, ch fleet.Channel) (json.RawMessage, error) {
	if w.named.file == "" {
		return w.RealArguments(), nil
	}
	uploaded, err := s.upload(ctx, w, ch)
	if refusal, refused := errors.AsType[*protocol.Error](err); refused {
		return nil, refusal
	}
	if err != nil {
		return nil, s.unreachable(w)
	}
	return withMember(w.RealArguments(), protocol.ArgFileRef, uploaded.Ref)
}

func (s fleetSource) upload(ctx context.Context, w *work, ch fleet.Channel) (protocol.File, error) {
	f, err := call.File(ctx, s.store.Reader, w.Call, w.named.file)
	if err != nil {
		return protocol.File{}, err
	}
	return s.fleet.Upload(ctx, ch, f)
}

// resultFile is a file as a result names it. REST knows it by its id and a tool by its file_ref, which are the same.
type resultFile struct {
	ID   core.FileID `json:"id"`
	Type string      `json:"type"`
	core.File
}

// missingFile stands for a file of a result that could not be fetched.
type missingFile struct {
	Error string `json:"error"`
	Name  string `json:"filename"`
}

// downloadResults fetches the files of a result into w.files.
// It returns the result with the server's ids in the place of the connector's refs.
func (s fleetSource) downloadResults(
	ctx context.Context, w *work, ch fleet.Channel, result json.RawMessage,
) json.RawMessage {
	listed := listedFiles(result)
	if len(listed) == 0 {
		return result
	}
	items := make([]any, len(listed))
	room := resultSizeInFiles * s.maxFileBytes
	for i, item := range listed {
		var f protocol.File
		if json.Unmarshal(item, &f) != nil || f.Ref == "" {
			items[i] = item
			continue
		}
		if i >= maxResultFiles {
			items[i] = missingFile{Name: f.Name, Error: errTooManyFiles.Error()}
			continue
		}
		stored, err := s.download(ctx, w, ch, f, min(room, s.maxFileBytes))
		if err != nil {
			items[i] = missingFile{Name: f.Name, Error: err.Error()}
			continue
		}
		room -= stored.Size
		stored.SessionID = w.SessionID
		w.files = append(w.files, stored)
		items[i] = resultFile{ID: stored.ID, Type: protocol.FileType(stored.MIMEType), File: stored.File}
	}
	rewritten, _ := withMember(result, "files", items) // listedFiles has read it as an object
	return rewritten
}

// download outlasts a restart of the connector, which keeps its files on disk.
func (s fleetSource) download(
	ctx context.Context, w *work, ch fleet.Channel, f protocol.File, limit int64,
) (*storage.Upload, error) {
	for try := 1; ; try++ {
		stored, err := s.fleet.Download(ctx, w.UserID, ch.Client, f, limit)
		if err == nil || fleet.IsFinal(err) || try == downloadTries {
			return stored, err
		}
		time.Sleep(time.Duration(try) * downloadPause)
	}
}

// addFiles stores the files of a call's result, unless its session was deleted while it ran.
func addFiles(ctx context.Context, tx *storage.Tx, w *work) error {
	if len(w.files) > 0 && w.SessionID != "" {
		_, err := tx.AnySession(ctx, w.SessionID)
		if core.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	for _, f := range w.files {
		if err := tx.AddFile(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// ResultFiles lists the files that a result names.
func ResultFiles(result json.RawMessage) []core.File {
	var files []core.File
	for _, item := range listedFiles(result) {
		var f core.File
		if json.Unmarshal(item, &f) == nil && f.ID != "" {
			files = append(files, f)
		}
	}
	return files
}

// listedFiles returns the items of a result's array "files". A result of any other shape has none.
func listedFiles(result json.RawMessage) []json.RawMessage {
	if !bytes.Contains(result, []byte(`"file_ref"`)) {
		return nil // this spares most results the parsing
	}
	return listedItems(result, "files")
}

// withMember returns a JSON object with one member replaced.
func withMember(object json.RawMessage, name string, value any) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	members[name] = encoded
	return json.Marshal(members)
}
