package services

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAListWithAMistakeIsRefused(t *testing.T) {
	const notes = "- name: notes\n  port: 19096\n  config_root: notes_connector\n  page: docs/notes.md\n"
	changed := func(old, replacement string) string { return strings.Replace(notes, old, replacement, 1) }
	for _, c := range []struct{ list, want string }{
		{notes, ""},
		{"[]", "services/notes has a VERSION, but no entry"},
		{notes + notes, "the name, the port or the config_root of notes"},
		{notes + "  relaods: true\n", "relaods"},
		{changed("19096", "18888"), "of server"},
		{changed("19096", "190960"), "line 2"},
		{changed("  port: 19096\n", ""), "needs a port"},
		{changed("notes_connector", ""), "needs a config_root"},
		{changed("docs/notes.md", ""), "needs a page"},
		{changed("notes", "my notes"), "small letters"},
		{changed("notes", "postgres"), "something else"},
		{changed("notes", `"notes"`), "the Makefile needs"},
		{changed("notes", "mail"), "services/mail/VERSION"},
	} {
		t.Chdir(t.TempDir())
		err := os.CopyFS(".", fstest.MapFS{
			ListFile:                         {Data: []byte(c.list)},
			"services/notes/VERSION":         {Data: []byte("1.2.3\n")},
			"services/xagent-server/VERSION": {Data: []byte("2.0.0\n")},
		})
		if err != nil {
			t.Fatal(err)
		}
		fleet, err := Read()
		if c.want == "" {
			if err != nil || fleet.Connectors[0].Version != "1.2.3" || fleet.Server.Version != "2.0.0" {
				t.Errorf("a good list gave %+v, %v", fleet, err)
			}
		} else if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v, want %q", c.list, err, c.want)
		}
	}
}
