package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/xagent-fleet/xagent/services/ssh/internal/core"
)

const auditFormat = 1

// AuditLog is the path of a JSON Lines file. It is opened for each record, so it can be
// rotated by a rename; each record is one appending write, so writers need no lock.
type AuditLog string

func (a AuditLog) open() (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	f, err := os.OpenFile(string(a), flags, 0o600)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := os.MkdirAll(filepath.Dir(string(a)), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(string(a), flags, 0o600)
}

// Check creates the file, or says why it cannot be written.
func (a AuditLog) Check() error {
	f, err := a.open()
	if err != nil {
		return err
	}
	return f.Close()
}

// Append adds a record.
func (a AuditLog) Append(r core.Record) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // so that grep finds "a && b"
	err := encoder.Encode(struct {
		Format int       `json:"format"`
		Time   time.Time `json:"time"`
		core.Record
	}{auditFormat, time.Now().UTC().Truncate(time.Millisecond), r})
	if err != nil {
		return err
	}
	f, err := a.open()
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(line.Bytes()); err != nil {
		return err
	}
	return f.Close()
}
