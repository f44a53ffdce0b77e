package tests

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/tests/harness"
)

// upgradeData is what an earlier version wrote on one engine. testdata/upgrade/README.md describes it.
type upgradeData struct {
	dir string

	WrittenAt       int64             `json:"written_at"`
	ExpiringColumns []string          `json:"expiring_columns"`
	URLs            map[string]string `json:"urls"`
	ModelKey        string            `json:"model_key"`
	AuditHead       string            `json:"audit_head"`
	Passwords       map[string]string `json:"passwords"`
	LoginTokens     map[string]string `json:"login_tokens"`
	FullToken       string            `json:"full_token"`
	ToolsToken      string            `json:"tools_token"`
	EndedTokens     []string          `json:"ended_tokens"`
	FileHashes      map[string]string `json:"file_hashes"`
	BotToken        string            `json:"bot_token"`
	ChatID          int64             `json:"chat_id"`
	FinishedCall    string            `json:"finished_call"`
	PendingCall     string            `json:"pending_call"`
	// MessageKey is empty in format 1, which had no idempotency keys for messages.
	MessageKey string `json:"message_key"`

	Sessions  struct{ Talk, Granted, Chat, Waiting, Queued string }
	Approvals struct{ Direct, Turn, Chat string }
}

// upgradeDataSets returns the data of every format, on each engine.
func upgradeDataSets(t *testing.T) []upgradeData {
	t.Helper()
	found, err := filepath.Glob("testdata/upgrade/*/*/facts.json")
	harness.Must(t, err)
	if len(found) == 0 {
		t.Fatal("testdata/upgrade has no data")
	}
	var sets []upgradeData
	for _, path := range found {
		data := upgradeData{dir: filepath.Dir(path)}
		harness.Must(t, json.Unmarshal(data.read(t, "facts.json"), &data))
		sets = append(sets, data)
	}
	return sets
}

func (d upgradeData) engine() string { return filepath.Base(d.dir) }
func (d upgradeData) format() string { return filepath.Base(filepath.Dir(d.dir)) }

// read returns a file's content, unpacked if it is gzipped.
func (d upgradeData) read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	harness.Must(t, err)
	if extension := filepath.Ext(name); extension != ".gz" && extension != ".backup" {
		return content
	}
	packed, err := gzip.NewReader(bytes.NewReader(content))
	harness.Must(t, err)
	content, err = io.ReadAll(packed)
	harness.Must(t, err)
	return content
}

// unpack copies a file or a folder of the data, and drops .gz from the names of the files inside a folder.
func (d upgradeData) unpack(t *testing.T, name, target string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(d.dir), name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		to := target + strings.TrimSuffix(strings.TrimPrefix(path, name), ".gz")
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		return os.WriteFile(to, d.read(t, path), 0o600)
	})
	harness.Must(t, err)
}

// upgradeEdits are the only changes that the test makes to its copy of the server's data.
type upgradeEdits struct {
	// shift is added to each time in the expiring columns, so that the data seems to be written just now.
	shift           int64
	expiringColumns []string
	// urls maps the stored addresses of the model and the connectors to those that this test has started.
	urls map[string]string
}

// upgradeGrantTime is moved too, since a grant that was stored without an end now ends an hour after it.
const upgradeGrantTime = "grants.created_at"

var upgradeURLColumns = []string{"connectors.url", "models.base_url"}

// sql makes the edits in a database of either engine.
func (e upgradeEdits) sql() string {
	var script strings.Builder
	for _, name := range e.expiringColumns {
		table, column, _ := strings.Cut(name, ".")
		fmt.Fprintf(&script, "UPDATE %s SET %[2]s = %[2]s + %d WHERE %[2]s > 0;\n", table, column, e.shift)
	}
	for _, name := range upgradeURLColumns {
		table, column, _ := strings.Cut(name, ".")
		fmt.Fprintf(&script, "UPDATE %s SET %[2]s = CASE %[2]s", table, column)
		for stored, started := range e.urls {
			fmt.Fprintf(&script, " WHEN '%s' THEN '%s'", stored, started)
		}
		script.WriteString(" END;\n")
	}
	return script.String()
}

// backup makes the edits in the lines of a backup, and packs them again.
func (e upgradeEdits) backup(t *testing.T, lines []byte) []byte {
	t.Helper()
	var table struct {
		Table   string
		Columns []struct{ Name string }
	}
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	for line := range bytes.Lines(lines) {
		switch line[0] {
		case '{':
			harness.Must(t, json.Unmarshal(line, &table))
		case '[':
			var row []json.RawMessage
			harness.Must(t, json.Unmarshal(line, &row))
			var cells [][]byte
			for i, cell := range row {
				cells = append(cells, e.cell(t, table.Table+"."+table.Columns[i].Name, cell))
			}
			line = fmt.Appendf(nil, "[%s]\n", bytes.Join(cells, []byte(",")))
		}
		_, err := packed.Write(line)
		harness.Must(t, err)
	}
	harness.Must(t, packed.Close())
	return out.Bytes()
}

func (e upgradeEdits) cell(t *testing.T, column string, value []byte) []byte {
	t.Helper()
	switch {
	case slices.Contains(e.expiringColumns, column) && string(value) != "0":
		var millis int64
		harness.Must(t, json.Unmarshal(value, &millis))
		return fmt.Append(nil, millis+e.shift)
	case slices.Contains(upgradeURLColumns, column):
		var stored string
		harness.Must(t, json.Unmarshal(value, &stored))
		return fmt.Appendf(nil, "%q", e.urls[stored])
	}
	return value
}
