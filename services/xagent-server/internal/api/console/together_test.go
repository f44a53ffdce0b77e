package console_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/console"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func approveAll(b *browser, ids ...string) response {
	form := url.Values{"csrf": {console.FormToken(b.token)}, "decision": {"approve"}, "id": ids}
	return b.send("POST", "/approvals/decision", "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

func TestApproveAllDecidesTheCardsAboveIt(t *testing.T) {
	s := start(t)
	var answer model.Reply
	for _, text := range []string{"first", "second", "third"} {
		answer.Calls = append(answer.Calls, model.Use("note_write", `{"text":"`+text+`"}`).Calls...)
	}
	llm := model.Start(t, model.Script(answer, model.Say("Three notes")))
	scripted := core.Model{Name: model.Name, BaseURL: llm.OpenAIURL(), APIKey: model.Key}
	_, err := s.Models.Save(t.Context(), s.Admin, scripted)
	must(t, err)
	s.admin.connect("red")
	session := s.admin.post("/sessions", "text", "write them").leads()
	s.admin.await(session, "Approve all").is(200, "third", "comes first")

	page := s.admin.get("/approvals").is(200, "Approve all", "The 3 waiting calls")
	ids := regexp.MustCompile(`name="id" value="([^"]+)"`).FindAllStringSubmatch(page.body, -1)
	if len(ids) != 3 {
		t.Fatalf("the form names %d approvals", len(ids))
	}
	_, stranger := s.AddUser("eve", core.RoleUser)
	approveAll(s.as(stranger), ids[0][1]).is(404)
	approveAll(s.admin).is(422)

	approveAll(s.admin, ids[0][1], ids[1][1]).leads()
	s.admin.get("/approvals").is(200, `value="approve"`).lacks("Approve all")
	approveAll(s.admin, ids[1][1], ids[2][1]).leads()
	s.admin.await(session, "Three notes")
	if n := s.notes.writes.Load(); n != 3 {
		t.Errorf("%d notes were written", n)
	}
}
