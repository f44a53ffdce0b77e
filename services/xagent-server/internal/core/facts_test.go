package core

import (
	"fmt"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// change is a call in a session, of a tool that reports operations and rows.
func change(operations ...string) Question {
	return Question{
		User:      owner,
		Tool:      "run",
		Connector: "box",
		Effect:    protocol.EffectWrite,
		Resource:  "prod",
		InSession: true,
		Traits:    protocol.Traits{ReportsOperations: true, ReportsRows: true},
		Facts:     Facts{Operations: operations},
	}
}

func (q Question) with(edit func(*Question)) Question {
	edit(&q)
	return q
}

func (q Question) ofRows(rows int64) Question {
	q.Facts.Rows = &rows
	return q
}

func (q Question) granted() Question {
	q.Granted = true
	return q
}

func verbatim(parts ...string) Question {
	return change().with(func(q *Question) { q.Facts.Verbatim = parts })
}

func over(rows int64, action Action, approver Approver) Rule {
	return Rule{OverRows: &rows, Action: action, Approver: approver}
}

// inWords gives a verdict as "allow", "ask second" or "ask owner grantable up to 100".
func inWords(v Verdict) string {
	words := string(v.Action)
	if v.Action == Ask {
		words += " " + string(v.Approver)
	}
	if v.Grantable {
		words += " grantable"
	}
	if v.MaxRows != nil {
		words += fmt.Sprint(" up to ", *v.MaxRows)
	}
	return words
}

const asByDefault = "ask owner grantable"

type verdictCases map[string]struct {
	rules []Rule
	q     Question
	want  string
}

func (cases verdictCases) check(t *testing.T) {
	t.Helper()
	for name, c := range cases {
		if got := inWords(Evaluate(c.rules, c.q)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

var (
	allowAll = Rule{Action: Allow}
	denyAll  = Rule{Action: Deny}
	allowDF  = Rule{Operation: "df *", Action: Allow}
	denyRM   = Rule{Operation: "rm", Action: Deny}
)

func TestRulesOnOperations(t *testing.T) {
	silent := change().with(func(q *Question) { q.Traits = protocol.Traits{} })
	aliased := func(operation, alias string) Question {
		return change(operation).with(func(q *Question) { q.Facts.Aliases = map[string][]string{operation: {alias}} })
	}
	sudo := Rule{Operation: "sudo reboot", Action: Allow}
	askRM := Rule{Operation: "rm", Action: Ask}
	two := []Rule{{Operation: "a", Action: Ask, Approver: ByAdmin}, {Operation: "b", Action: Ask, Approver: BySecond}}
	byAdmin := change("b", "a").with(func(q *Question) { q.User.Role = RoleAdmin })
	personal := Rule{OwnerID: owner.ID, Operation: "rm", Action: Deny}
	verdictCases{
		"all are allowed":            {[]Rule{allowDF}, change("df -h", "df"), "allow"},
		"one is not":                 {[]Rule{allowDF}, change("df -h", "rm x"), asByDefault},
		"one is denied":              {[]Rule{denyRM, allowAll}, change("df", "rm x"), "deny"},
		"none is denied":             {[]Rule{denyRM, allowAll}, change("df"), "allow"},
		"unknown is not allowed":     {[]Rule{{Operation: "*", Action: Allow}}, change(), asByDefault},
		"and might be denied":        {[]Rule{denyRM, allowAll}, change(), "deny"},
		"but not by a later rule":    {[]Rule{allowAll, denyRM}, change(), "allow"},
		"nor spared a later deny":    {[]Rule{askRM, denyAll}, change(), "deny"},
		"an exception that is known": {[]Rule{askRM, denyAll}, change("rm x"), asByDefault},
		"a tool that reports none":   {[]Rule{denyRM, over(0, Deny, ""), allowAll}, silent, "allow"},
		"spelled out":                {[]Rule{denyRM, sudo}, verbatim("sudo reboot"), "allow"},
		"only one part is":           {[]Rule{sudo, allowDF}, verbatim("sudo reboot", "df -h"), asByDefault},
		"with a wildcard":            {[]Rule{{Operation: "sudo *", Action: Allow}}, verbatim("sudo"), asByDefault},
		"an alias is denied":         {[]Rule{denyRM, allowAll}, aliased("/bin/rm x", "rm x"), "deny"},
		"an alias is not allowed":    {[]Rule{allowDF}, aliased("/tmp/df -h", "df -h"), asByDefault},
		"an alias is no exception":   {[]Rule{askRM, denyAll}, aliased("/tmp/rm x", "rm x"), "deny"},
		"two approvers":              {two, change("b", "a"), "ask admin"},
		"for an admin's own call":    {two, byAdmin, "ask second_admin"},
		"a personal rule":            {[]Rule{allowAll, personal}, change("df", "rm"), "deny"},
		"spelled out for another": {
			[]Rule{{Operation: "sudo reboot", User: "ann", Action: Allow}, denyRM}, verbatim("sudo reboot"), "deny",
		},
	}.check(t)
}

func TestRulesOnCounts(t *testing.T) {
	update := change("update t")
	steps := []Rule{over(100, Ask, BySecond), over(1000, Deny, ""), allowAll}
	asks := []Rule{over(100, Ask, ByOwner)}
	deletes := []Rule{{Operation: "delete", OverRows: new(int64(0)), Action: Deny}, allowAll}
	personal := []Rule{{OwnerID: owner.ID, OverRows: new(int64(5)), Action: Ask}}
	verdictCases{
		"at the limit":           {steps, update.ofRows(100), "allow up to 100"},
		"above it":               {steps, update.ofRows(101), "ask second up to 1000"},
		"above the later one":    {steps, update.ofRows(1001), "deny"},
		"not counted":            {steps, update, "deny"},
		"no escape from a deny":  {[]Rule{asks[0], denyAll}, update.ofRows(101), "deny"},
		"a grant below":          {asks, update.ofRows(3).granted(), "allow up to 100"},
		"no grant above":         {asks, update.ofRows(101).granted(), "ask owner"},
		"nor without a count":    {asks, update.granted(), "ask owner"},
		"nor past one's own":     {personal, update.ofRows(6).granted(), "ask owner"},
		"another operation":      {deletes, update.ofRows(7), "allow"},
		"its operation, no rows": {deletes, change("delete t").ofRows(0), "allow up to 0"},
	}.check(t)
}

func TestRulesOnACoveringTool(t *testing.T) {
	undo := change("delete t").with(func(q *Question) {
		q.Tool = "undo"
		q.Traits.CoveredBy = []string{"run"}
	})
	renamed := undo.with(func(q *Question) { q.Tool = "box.undo" })
	later := undo.with(func(q *Question) {
		q.Connector = "box@eu"
		q.Resource = "prod@eu"
	})
	hover := undo.with(func(q *Question) { q.Effect = protocol.EffectRead })
	on := func(tool string, action Action) Rule { return Rule{Tool: tool, Action: action} }
	second := Rule{Tool: "run", Action: Ask, Approver: BySecond}
	withEffect := Rule{Tool: "run", Effect: protocol.EffectWrite, Action: Deny}
	counted := Rule{Tool: "run", Operation: "delete", OverRows: new(int64(9)), Action: Deny}
	verdictCases{
		"a deny":                     {[]Rule{on("run", Deny), allowAll}, undo, "deny"},
		"an approver":                {[]Rule{second, allowAll}, undo.granted(), "ask second"},
		"an operation and a count":   {[]Rule{counted, allowAll}, undo.ofRows(9), "allow up to 9"},
		"a personal rule":            {[]Rule{allowAll, {OwnerID: owner.ID, Tool: "run", Action: Deny}}, undo, "deny"},
		"an allow gains nothing":     {[]Rule{on("run", Allow)}, undo, asByDefault},
		"an ask does not loosen":     {[]Rule{on("run", Ask), denyAll}, undo, "deny"},
		"a wildcard over both":       {[]Rule{on("*un*", Allow), denyAll}, undo, "allow"},
		"a wildcard over one":        {[]Rule{on("u*", Allow), on("run", Deny)}, undo, "deny"},
		"an exception by name":       {[]Rule{on("undo", Allow), on("run", Deny)}, undo, "allow"},
		"one that comes too late":    {[]Rule{on("run", Deny), on("undo", Allow)}, undo, "deny"},
		"renamed, by the bare id":    {[]Rule{on("run", Deny), allowAll}, renamed, "deny"},
		"renamed, by the long id":    {[]Rule{on("run", Ask), on("box.r*", Deny), allowAll}, renamed, "deny"},
		"only the other was renamed": {[]Rule{on("box.run", Deny), allowAll}, undo, "deny"},
		"a second connector":         {[]Rule{{Tool: "run", Resource: "prod", Action: Deny}}, later, "deny"},
		"with the other's effect":    {[]Rule{withEffect}, hover, "deny"},
		"a read stays one":           {nil, hover, "allow"},
	}.check(t)
}

func TestReadyRules(t *testing.T) {
	ready := Rule{Ready: "box:df", Operation: "df -h, sudo df", Action: Allow}
	df := change("df -h")
	byAdmin := Rule{Action: Ask, Approver: ByAdmin}
	shared := df.with(func(q *Question) { q.Shared = true })
	verdictCases{
		"over the default":        {[]Rule{ready}, df, "allow"},
		"over a plain ask":        {[]Rule{{Action: Ask}, ready}, df, "allow"},
		"only as written":         {[]Rule{ready}, change("df -h /"), asByDefault},
		"not what cannot be told": {[]Rule{ready}, verbatim("sudo df"), asByDefault},
		"not a deny":              {[]Rule{ready, denyAll}, df, "deny"},
		"not an approver":         {[]Rule{ready, byAdmin}, df, "ask admin"},
		"not ask every time":      {[]Rule{ready, {Action: Ask, NoGrant: true}}, df, "ask owner"},
		"not an ask on df":        {[]Rule{ready, {Operation: "df", Action: Ask}}, df, asByDefault},
		"not a personal rule":     {[]Rule{ready, {OwnerID: owner.ID, Action: Ask}}, df, asByDefault},
		"not a shared session":    {[]Rule{ready}, shared, "ask owner"},
		"many rows, allowed":      {[]Rule{allowAll, ManyRowsRule()}, df.ofRows(101), "ask second"},
		"few rows, allowed":       {[]Rule{allowAll, ManyRowsRule()}, df.ofRows(1), "allow up to 100"},
		"many rows, for admins":   {[]Rule{ManyRowsRule(), byAdmin}, df.ofRows(101), "ask admin"},
	}.check(t)
}

func TestACardCannotOfferToAllowEverything(t *testing.T) {
	tool := NamedTool{ID: "run", Connector: "box", Traits: protocol.Traits{ReportsOperations: true}}
	for _, operations := range [][]string{nil, {""}, {" ", ""}, {"a\nb"}} {
		if rule, usable := CardRule(protocol.ReadyRule{ID: "x", Operations: operations}, tool); usable {
			t.Errorf("%q gives %+v", operations, rule)
		}
	}
	rule, usable := CardRule(protocol.ReadyRule{ID: "x", Operations: []string{"*"}}, tool)
	if v := Evaluate([]Rule{rule}, change("rm")); !usable || v.Action != Ask {
		t.Errorf("a star gives %+v and %s", rule, v.Action)
	}
}

func TestWhenTheFactsCount(t *testing.T) {
	for name, c := range map[string]struct {
		rules             []Rule
		goesBy, deniesAll bool
	}{
		"no rules":              {nil, false, false},
		"some are denied":       {[]Rule{denyRM}, true, false},
		"some are allowed":      {[]Rule{allowDF, denyAll}, true, false},
		"never reached":         {[]Rule{allowAll, denyRM}, false, false},
		"another tool's":        {[]Rule{{Tool: "other", Operation: "rm", Action: Deny}}, false, false},
		"a ready rule":          {[]Rule{allowAll, ManyRowsRule()}, true, false},
		"denied whatever it is": {[]Rule{over(1, Ask, ""), denyRM, denyAll, ManyRowsRule()}, false, true},
	} {
		goesBy, deniesAll := GoesByFacts(c.rules, change()), DeniesAll(c.rules, change())
		if goesBy != c.goesBy || deniesAll != c.deniesAll {
			t.Errorf("%s: goes by facts %t, denies all %t", name, goesBy, deniesAll)
		}
	}
}
