//go:build idle

package main

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/client"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestExtensionSurvivesFiveIdleMinutes(t *testing.T) {
	// One user has a shared tab. The other has none, so no debugger helps to keep that worker alive.
	r := start(t)
	busy := r.extension()
	bare := r.extension()
	before := busy.visit(`<button onclick="this.textContent = 'Clicked'">Save</button>`)
	var drops atomic.Int32
	for _, u := range []*user{busy, bare} {
		r.Reopen(u.ID, client.Host{OnDescriptor: func(_ string, d *protocol.Descriptor) {
			if d.Connection.Status != protocol.StatusConnected {
				drops.Add(1)
			}
		}})
	}
	time.Sleep(5*time.Minute + 15*time.Second)
	if after := busy.click(before, `button "Save"`); after.Scene.Tab != before.Scene.Tab || drops.Load() > 0 {
		t.Fatalf("after %d drops, got %+v", drops.Load(), after)
	}
	busy.has(busy.do("browser_scene", args{}), "Clicked")
	bare.has(bare.visit("<p>Awake"), "Awake")
}
