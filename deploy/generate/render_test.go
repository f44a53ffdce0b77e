package main

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/deploy/internal/services"
)

func TestOnlyTheMarkedLinesAreReplaced(t *testing.T) {
	const begin = "  # BEGIN shell-names (make generate)\n"
	fleet := services.Fleet{Connectors: []services.Service{{Name: "one"}, {Name: "two"}}}
	got, err := fillMarked("before\n"+begin+"old\nlines\n# END\nafter", fleet)
	if want := "before\n" + begin + "connectors='one two'\n# END\nafter"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}

	for text, want := range map[string]string{
		"no markers\n":                           "a marker is missing",
		begin + "the rest of the file\n":         "a marker is missing",
		begin + "by hand\n" + begin + "# END\n":  "is missing before",
		"# BEGIN other (make generate)\n# END\n": `"other"`,
	} {
		if _, err := fillMarked(text, fleet); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
