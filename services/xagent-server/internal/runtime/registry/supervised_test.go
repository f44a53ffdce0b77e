package registry

import (
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

func TestTheAuditLogTellsWhichConnectorsUpRan(t *testing.T) {
	const local = "http://127.0.0.1:40001"
	added := core.AuditEntry{Username: core.Operator.Username, Action: "connector.add"}
	addedByAdmin := core.AuditEntry{Username: "admin", Action: "connector.add"}
	edit := func(detail string) core.AuditEntry {
		return core.AuditEntry{Username: "admin", Action: "connector.update", Detail: local + ", " + detail}
	}
	for name, c := range map[string]struct {
		url     string
		history []core.AuditEntry
		listed  []string
		want    bool
	}{
		"added by up":        {url: local, history: []core.AuditEntry{added}, want: true},
		"then disabled":      {url: local, history: []core.AuditEntry{added, edit("new key false")}, want: true},
		"then given a key":   {url: local, history: []core.AuditEntry{added, edit("new key true")}},
		"added by an admin":  {url: local, history: []core.AuditEntry{addedByAdmin}},
		"in the config file": {url: local, history: []core.AuditEntry{added}, listed: []string{local + "/"}},
		"on another machine": {url: "https://ssh.example.com", history: []core.AuditEntry{added}},
	} {
		if got := looksSupervised(core.Connector{URL: c.url}, c.history, c.listed); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
