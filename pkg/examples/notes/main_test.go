package main

import (
	"os"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/conformance"
	"github.com/xagent-fleet/xagent/pkg/connectortest"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestNotes(t *testing.T) {
	c := connectortest.Start(t, definition, "notes_connector: {passphrase: sesame}")
	if report, err := conformance.Run(t.Context(), c.URL, connectortest.APIKey); err != nil || report.Failed() {
		t.Fatalf("%v %+v", err, report)
	}
	state := c.Open().TryLogin("notes_login", map[string]string{"passphrase": "guess"})
	if state.Status != protocol.AuthFailed {
		t.Fatalf("a wrong passphrase gave %s", state.Status)
	}
	passphrase, milk := map[string]string{"passphrase": "sesame"}, note{"shop", "milk"}
	ch := c.Open().Login("notes_login", passphrase)
	ch.MustCall("notes_save", milk, nil)

	c.Restart()
	var got note
	c.Reopen(ch.ID, client.Host{}).MustCall("notes_read", query{"shop"}, &got)
	if got != milk {
		t.Fatalf("got %v", got)
	}
	_, err := c.Open().Login("notes_login", passphrase).Call(t.Context(), "notes_read", query{"shop"})
	if protocol.CodeOf(err) != protocol.CodeToolFailed {
		t.Fatalf("another user got %v", err)
	}
}

func TestTheGuideShowsThisProgram(t *testing.T) {
	program, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	guide, err := os.ReadFile("../../../docs/writing-a-connector.md")
	if err != nil || !strings.Contains(string(guide), string(program)) {
		t.Errorf("the guide does not hold main.go as it is (%v)", err)
	}
	if lines := strings.Count(string(program), "\n"); lines >= 80 {
		t.Errorf("the example has %d lines, and the guide promises under 80", lines)
	}
}
