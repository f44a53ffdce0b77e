package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage"
)

const (
	maxResultFiles = 32
	downloadTries  = 6
)

// closeFiles frees the files of the result, once they are stored or given up.
func (w *work) closeFiles() {
	for _, f := range w.files {
		f.Close()
	}
}

func addFiles(ctx context.Context, tx *storage.Tx, files []*storage.Upload) (err error) {
	for _, f := range files {
		if f.SessionID != "" {
			if _, err := tx.AnySession(ctx, f.SessionID); core.IsNotFound(err) {
				continue // deleted while the call ran
			}
		}
		err = errors.Join(err, tx.AddFile(ctx, f))
	}
	return err
}

// withUpload returns the arguments for the connector: a file_ref is uploaded, and replaced by the connector's own.
func (e *Executor) withUpload(ctx context.Context, w *work, ch fleet.Channel) (json.RawMessage, error) {
	arguments := w.realArguments()
	var members map[string]json.RawMessage
	var id string
	// An escape can spell the name too.
	if (!bytes.Contains(arguments, []byte(protocol.ArgFileRef)) && !bytes.Contains(arguments, []byte(`\u`))) ||
		json.Unmarshal(arguments, &members) != nil || json.Unmarshal(members[protocol.ArgFileRef], &id) != nil || id == "" {
		return arguments, nil //nolint:nilerr // there is no file
	}
	f, err := e.argumentFile(ctx, w, core.FileID(id))
	if err != nil {
		return nil, err
	}
	uploaded, err := e.fleet.Upload(ctx, ch, f)
	if err != nil {
		return nil, err
	}
	members[protocol.ArgFileRef], _ = json.Marshal(uploaded.Ref)
	return json.Marshal(members)
}

// takeFiles downloads the files of a result, and puts the server's ids in the place of the connector's refs.
func (e *Executor) takeFiles(ctx context.Context, w *work, from *client.Client, result json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	if !bytes.Contains(result, []byte(`"file_ref"`)) || json.Unmarshal(result, &members) != nil || json.Unmarshal(members["files"], &items) != nil {
		return result
	}
	budget := 4 * e.maxFileBytes
	for i, item := range items {
		var f protocol.File
		if json.Unmarshal(item, &f) != nil || f.Ref == "" {
			continue
		}
		var stored *storage.Upload
		err := errors.New("the result has too many files")
		if i < maxResultFiles {
			stored, err = e.download(ctx, w.UserID, from, f, min(budget, e.maxFileBytes))
		}
		if err != nil {
			items[i], _ = json.Marshal(map[string]string{"filename": f.Name, "error": err.Error()})
			continue
		}
		budget -= stored.Size
		stored.SessionID = w.SessionID
		w.files = append(w.files, stored)
		// REST names a file by its id, and a tool's argument by file_ref; they are the same.
		items[i], _ = json.Marshal(struct {
			ID   core.FileID `json:"id"`
			Type string      `json:"type"`
			core.File
		}{stored.ID, protocol.FileType(stored.MIMEType), stored.File})
	}
	members["files"], _ = json.Marshal(items)
	rewritten, _ := json.Marshal(members)
	return rewritten
}

// download outlasts a restart of the connector, which keeps its files on disk.
func (e *Executor) download(ctx context.Context, owner core.UserID, from *client.Client, f protocol.File, limit int64) (stored *storage.Upload, err error) {
	for try := range downloadTries {
		time.Sleep(time.Duration(try) * 500 * time.Millisecond)
		if stored, err = e.fleet.Download(ctx, owner, from, f, limit); err == nil || fleet.IsFinal(err) {
			break
		}
	}
	return stored, err
}

// ResultFiles lists the files that a result names.
func ResultFiles(result json.RawMessage) []core.File {
	var r struct{ Files []core.File }
	if bytes.Contains(result, []byte(`"file_ref"`)) {
		_ = json.Unmarshal(result, &r) // another shape holds no files of ours
	}
	var files []core.File
	for _, f := range r.Files {
		if f.ID != "" {
			files = append(files, f)
		}
	}
	return files
}
