package console_test

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/testbed/model"
)

func (s *site) storedModels() []core.Model {
	s.t.Helper()
	all, err := s.Models.List(s.t.Context(), s.Admin)
	must(s.t, err)
	return all
}

func TestAKeyIsAskedForAgainAfterARefusedSave(t *testing.T) {
	s := start(t)
	const good, asked = "http://127.0.0.1:1/v1", `name="retype"`
	s.admin.post("/models", "name", "m", "base_url", "ftp://x").is(422).lacks(asked)
	s.admin.post("/models", "name", "m", "base_url", "ftp://x", "api_key", model.Key).is(422, asked).lacks(model.Key)
	s.admin.post("/models", "name", "m", "base_url", good, "retype", "api_key").is(422, "not entered again", asked)
	s.admin.post("/models", "name", "m", "base_url", good, "retype", "api_key", "api_key", model.Key).leads()

	// A new key that was lost must not give way to the stored one either.
	page := "/models/" + string(s.storedModels()[0].ID)
	s.admin.post(page, "name", "m", "base_url", good, "retype", "api_key").is(422, "not entered again")
	if got := s.storedModels(); len(got) != 1 || got[0].APIKey != model.Key {
		t.Errorf("the models are %+v", got)
	}
}

func TestAModelsKeyCanBeClearedAndTheAuditLogSaysWhatChanged(t *testing.T) {
	s := start(t)
	const first, second = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
	s.admin.post("/models", "name", "m", "base_url", first, "api_key", model.Key).leads()
	page := "/models/" + string(s.storedModels()[0].ID)
	s.admin.get(page).is(200, `name="no_key"`)
	s.admin.post(page, "name", "m", "base_url", second+"?code=marked", "api_key", "marked", "vision", "on").leads()
	s.admin.post(page, "name", "m", "base_url", first).is(422, "key again")
	s.admin.post(page, "name", "n", "base_url", first, "vision", "on", "no_key", "on").leads()
	if s.storedModels()[0].APIKey != "" {
		t.Error("the key is still stored")
	}

	audit, err := s.Audit.List(t.Context(), s.Admin, core.AuditFilter{Action: "model.save"}, core.Paging{})
	must(t, err)
	for i, want := range []string{
		"name: m → n; base_url: " + second + "?… → " + first + "; api_key: removed",
		"base_url: " + first + " → " + second + "?…; vision: false → true; api_key: replaced",
		"added; provider: openai; name: m; base_url: " + first + "; context_tokens: 128000",
	} {
		got := audit.Items[i].Detail
		if !strings.HasPrefix(got, want) || strings.Contains(got, model.Key) || strings.Contains(got, "marked") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDeletingTheModelInUseSaysWhatTakesOver(t *testing.T) {
	s := start(t)
	for _, name := range []string{"first", "second"} {
		s.admin.post("/models", "name", name, "base_url", "http://127.0.0.1:1/v1").leads()
	}
	remove := func() response {
		return s.admin.get(s.admin.post("/models/" + string(s.storedModels()[0].ID) + "/delete").leads())
	}
	first := s.storedModels()[0]
	must(t, s.Models.Use(t.Context(), s.Admin, first.ID)) // two models of one millisecond may be listed either way
	heir := s.storedModels()[1].Name
	s.admin.get("/models").is(200, "Every conversation will go to "+heir+" instead")
	remove().is(200, "The model in use was deleted. Every conversation goes to "+heir)
	audit, err := s.Audit.List(t.Context(), s.Admin, core.AuditFilter{Action: "model.use"}, core.Paging{})
	must(t, err)
	if row := audit.Items[0]; row.Subject != heir || !strings.Contains(row.Detail, first.Name) {
		t.Errorf("the audit log has %+v", row)
	}
	s.admin.get("/models").is(200, "the only model")
	remove().is(200, "The last model was deleted")
}

func TestModelErrorsAreInChinese(t *testing.T) {
	s := start(t)
	s.addModel(model.Start(t, model.Script(model.Reply{Error: &model.Error{Status: 402, Message: "Pay up"}})))
	s.admin.header.Set("Accept-Language", "zh-CN")
	const want = "余额或配额已用完。（Pay up）"
	s.admin.post("/models/"+string(s.storedModels()[0].ID)+"/test").is(200, want)
	s.admin.await(s.admin.post("/sessions", "text", "hi").leads(), want)
}
