package im_test

import (
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/imtest"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// refuseLogin has the platform refuse the credential, on the open connection too.
func (b *board) refuseLogin() {
	b.fail(func(string, platform.Part) error { return platform.Errorf(platform.LoginNeeded, "stale") })
	b.push(platform.Update{})
}

func TestARefusedCredentialIsNotUsedAfterARestart(t *testing.T) {
	b := newBoard()
	h := b.host(t)
	b.refuseLogin()
	h.AwaitStatus(protocol.StatusExpired)
	dials := read(b, &b.dials)
	h.Restart()
	time.Sleep(300 * time.Millisecond)
	h.AwaitReason(protocol.StatusExpired, "login needed: stale")
	if more := read(b, &b.dials) - dials; more != 0 {
		t.Errorf("the refused credential was used %d more times", more)
	}
}

func TestOneNewLoginRevivesAllOfASharedBot(t *testing.T) {
	for name, restart := range map[string]bool{"at once": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			b := newBoard()
			ann := b.host(t)
			bob := imtest.NewHost(t, ann.Connector)
			bob.Login("form", map[string]string{"user": "bob"})
			b.refuseLogin()
			ann.AwaitStatus(protocol.StatusExpired)
			bob.AwaitStatus(protocol.StatusExpired)
			if restart {
				ann.Restart()
				bob.Connect(ann.Connector)
			}

			b.fail(nil)
			b.Login(t, ann.Channel)
			bob.AwaitStatus(protocol.StatusConnected)
			ann.Restart()
			bob.Connect(ann.Connector)
			bob.MustSend("", protocol.ChatMessage{ID: "r", Text: "for bob"}, protocol.ChatAccepted)
			b.Say("back")
			ann.Expect("back")
		})
	}
}
