package core

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

var owner = User{ID: "u1", Username: "analyst"}

func TestEvaluate(t *testing.T) {
	read := Question{User: owner, Tool: "db_query", Effect: protocol.EffectRead, Resource: "prod", InSession: true}
	write := Question{User: owner, Tool: "db_execute_sql", Effect: protocol.EffectWrite, Resource: "prod", InSession: true}
	with := func(q Question, edit func(*Question)) Question { edit(&q); return q }
	granted := with(write, func(q *Question) { q.Granted = true })
	for name, c := range map[string]struct {
		rules  []Rule
		q      Question
		action Action
		ground string
	}{
		"a read is allowed":           {nil, read, Allow, ByDefault},
		"a write asks":                {nil, write, Ask, ByDefault},
		"an export asks":              {nil, with(read, func(q *Question) { q.Tool = "db_export" }), Ask, ByDefault},
		"so does a qualified one":     {nil, with(read, func(q *Question) { q.Tool = "other.ssh.ssh_download" }), Ask, ByDefault},
		"the first match counts":      {[]Rule{{Resource: "test", Action: Deny}, {Tool: "DB_*", Action: Allow}, {Action: Deny}}, write, Allow, ByAdminRule},
		"a rule can name users":       {[]Rule{{User: "intern, analyst", Action: Deny}}, read, Deny, ByAdminRule},
		"a personal rule tightens":    {[]Rule{{OwnerID: "u1", Effect: protocol.EffectRead, Action: Ask}}, read, Ask, ByPersonalRule},
		"and cannot loosen":           {[]Rule{{Action: Deny}, {OwnerID: "u1", Action: Ask}}, read, Deny, ByAdminRule},
		"another's rule is ignored":   {[]Rule{{OwnerID: "u2", Action: Deny}}, read, Allow, ByDefault},
		"sharing turns allow to ask":  {[]Rule{{Action: Allow}}, with(read, func(q *Question) { q.Shared = true }), Ask, BySharing},
		"a grant spares the prompt":   {nil, granted, Allow, ByGrant},
		"but not in a shared session": {nil, with(granted, func(q *Question) { q.Shared = true }), Ask, ByDefault},
		"nor against no_grant":        {[]Rule{{Action: Ask, NoGrant: true}}, granted, Ask, ByAdminRule},
		"nor against a personal one":  {[]Rule{{OwnerID: "u1", Action: Ask, NoGrant: true}}, granted, Ask, ByDefault},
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
			list = append(list, Rule{OwnerID: ownerID, Tool: pick("", "db_*", "ssh_*"), Resource: pick("", "a", "b"),
				Action: Action(pick("allow", "ask", "deny")), Approver: Approver(pick("owner", "admin", "second"))})
		}
		return list
	}
	for range 5000 {
		q := Question{User: owner, Tool: pick("db_query", "ssh_exec"), Effect: protocol.Effect(pick("read", "exec")), Resource: pick("a", "b"), Shared: random.IntN(2) == 0}
		admin, personal := rules(""), rules(owner.ID)
		floor, got := Evaluate(admin, q), Evaluate(append(personal, admin...), q)
		if slices.Index(strictness, got.Action) < slices.Index(strictness, floor.Action) || got.Approver != floor.Approver {
			t.Fatalf("%+v with %+v gave %+v, below the floor %+v", admin, personal, got, floor)
		}
	}
}

func checkGlob(t *testing.T, pattern, text string) {
	reference, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err == nil && glob(pattern, text) != reference.MatchString(text) {
		t.Fatalf("glob(%q, %q) = %t", pattern, text, glob(pattern, text))
	}
}

func TestGlobAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func(letters string) string {
		b := make([]byte, random.IntN(7))
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return string(b)
	}
	for range 5000 {
		checkGlob(t, word("ab.**"), word("ab."))
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("db_*", "db_query")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		checkGlob(t, strings.ToValidUTF8(pattern, ""), strings.ToValidUTF8(text, ""))
	})
}
