package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/tool"
)

func lock(context.Context, *tool.Call, lockArgs) (struct{}, error) { return struct{}{}, nil }

// The guide shows from here.
type lockArgs struct {
	Title string `json:"title"`
	PIN   string `json:"pin"`
}

var lockSpec = tool.Spec{ID: "notes_lock", Effect: protocol.EffectWrite, Plain: []string{"title"}}

var lockTool = tool.Describable(tool.New(lockSpec, lock), describeLock)

func describeLock(_ context.Context, call *tool.Call, in lockArgs) (protocol.Description, error) {
	hidden, err := call.ArgumentsWith(map[string]any{"pin": protocol.Hidden})
	return protocol.Description{Summary: "Lock the note " + in.Title, Arguments: hidden}, err
}

// The guide shows to here.

func TestTheGuidesSecretArgumentIsHidden(t *testing.T) {
	d, err := lockTool.Describe(t.Context(), &tool.Call{}, []byte(`{"title":"diary","pin":"4711"}`))
	if err != nil || string(d.Arguments) != `{"pin":"[hidden secret]","title":"diary"}` {
		t.Errorf("got %s, %v", d.Arguments, err)
	}
	source, err := os.ReadFile("secret_test.go")
	if err != nil {
		t.Fatal(err)
	}
	_, shown, _ := strings.Cut(string(source), "// The guide shows from here.\n")
	shown, _, _ = strings.Cut(shown, "\n// The guide shows to here.")
	guide, err := os.ReadFile("../../../docs/writing-a-connector.md")
	if err != nil || shown == "" || !strings.Contains(string(guide), shown) {
		t.Errorf("the guide does not hold this example as it is (%v)", err)
	}
}
