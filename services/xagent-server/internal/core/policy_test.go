package core

import (
	"math/rand/v2"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

var owner = User{ID: "u1", Username: "analyst"}

func TestEvaluate(t *testing.T) {
	read := Question{User: owner, Tool: "db_query", Effect: protocol.EffectRead, Resource: "prod", InSession: true}
	export := read
	export.Tool = "db_export"
	qualifiedDownload := read
	qualifiedDownload.Tool = "other.ssh.ssh_download"
	sharedRead := read
	sharedRead.Shared = true
	write := read
	write.Tool = "db_execute_sql"
	write.Effect = protocol.EffectWrite
	granted := write
	granted.Granted = true
	sharedGranted := granted
	sharedGranted.Shared = true

	secondMatches := []Rule{{Resource: "test", Action: Deny}, {Tool: "DB_*", Action: Allow}, {Action: Deny}}
	personalAsk := Rule{OwnerID: owner.ID, Effect: protocol.EffectRead, Action: Ask}
	personalNoGrant := Rule{OwnerID: owner.ID, Action: Ask, NoGrant: true}
	for name, c := range map[string]struct {
		rules  []Rule
		q      Question
		action Action
		ground string
	}{
		"a read is allowed":           {nil, read, Allow, ByDefault},
		"a write asks":                {nil, write, Ask, ByDefault},
		"an export asks":              {nil, export, Ask, ByDefault},
		"so does a qualified one":     {nil, qualifiedDownload, Ask, ByDefault},
		"the first match counts":      {secondMatches, write, Allow, ByAdminRule},
		"a rule can name users":       {[]Rule{{User: "intern, analyst", Action: Deny}}, read, Deny, ByAdminRule},
		"a personal rule tightens":    {[]Rule{personalAsk}, read, Ask, ByPersonalRule},
		"and cannot loosen":           {[]Rule{{Action: Deny}, personalAsk}, read, Deny, ByAdminRule},
		"another's rule is ignored":   {[]Rule{{OwnerID: "u2", Action: Deny}}, read, Allow, ByDefault},
		"sharing turns allow to ask":  {[]Rule{{Action: Allow}}, sharedRead, Ask, BySharing},
		"a grant spares the prompt":   {nil, granted, Allow, ByGrant},
		"but not in a shared session": {nil, sharedGranted, Ask, ByDefault},
		"nor against no_grant":        {[]Rule{{Action: Ask, NoGrant: true}}, granted, Ask, ByAdminRule},
		"nor against a personal one":  {[]Rule{personalNoGrant}, granted, Ask, ByDefault},
		"nor past a second person":    {[]Rule{{Action: Ask, Approver: BySecond}}, granted, Ask, ByAdminRule},
		"nor past a deny":             {[]Rule{{Action: Deny}}, granted, Deny, ByAdminRule},
	} {
		if v := Evaluate(c.rules, c.q); v.Action != c.action || v.Ground != c.ground {
			t.Errorf("%s: got %s by %s, want %s by %s", name, v.Action, v.Ground, c.action, c.ground)
		}
	}
}

func TestPersonalRulesNeverLoosen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := func(ownerID UserID) (list []Rule) {
		for range random.IntN(4) {
			list = append(list, Rule{
				OwnerID:  ownerID,
				Tool:     pick("", "db_*", "ssh_*"),
				Resource: pick("", "a", "b"),
				Action:   Action(pick("allow", "ask", "deny")),
				Approver: Approver(pick("owner", "admin", "second")),
			})
		}
		return list
	}
	for range 5000 {
		q := Question{
			User:     owner,
			Tool:     pick("db_query", "ssh_exec"),
			Effect:   protocol.Effect(pick("read", "exec")),
			Resource: pick("a", "b"),
			Shared:   random.IntN(2) == 0,
		}
		admin := rules("")
		personal := rules(owner.ID)
		floor := Evaluate(admin, q)
		got := Evaluate(append(personal, admin...), q)
		if floor.Action.stricterThan(got.Action) || got.Approver != floor.Approver {
			t.Fatalf("%+v with %+v gave %+v, below the floor %+v", admin, personal, got, floor)
		}
	}
}
