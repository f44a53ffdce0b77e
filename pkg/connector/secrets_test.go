package connector_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestNoFileOrLogHoldsACallsArguments(t *testing.T) {
	t.Parallel()
	const marked = "marked-argument-5518"
	_, c := startNotes(t)
	c.Reconfigure(notesConfig + "  log_level: debug\n")
	ch := login(c, "red")
	arguments := `{"text":"` + marked + `"}`
	_, err := ch.Link.Describe(t.Context(), ch.ID, "", protocol.Invoke{ToolID: "write", Arguments: []byte(arguments)})
	must(t, err)
	contains(t, string(ch.MustCall("write", arguments, nil)), marked)
	_, err = ch.Call(t.Context(), "write", `{"text":"a","times":"`+marked+`"}`)
	wantCode(t, err, protocol.CodeInvalidArguments)
	c.Stop()

	kept := c.Log()
	files := os.DirFS(filepath.Join(c.Dir, "state"))
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		kept += string(data)
		return err
	}))
	contains(t, kept, "kit.calls") // so the journal is among what was read
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "5:write0:%d:%s", len(arguments), arguments))
	for _, leak := range []string{marked, fmt.Sprintf("%x", fingerprint), "fingerprint"} {
		if strings.Contains(kept, leak) {
			t.Errorf("the state folder or the log holds %s", leak)
		}
	}
}
