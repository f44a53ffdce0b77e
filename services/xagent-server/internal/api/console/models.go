package console

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
)

func modelRoutes() []route {
	return []route{
		get("/models", admins, showModels),
		post("/models", admins, saveModel, showModels),
		get("/models/{model}", admins, showModel),
		post("/models/{model}", admins, saveModel, showModel),
		post("/models/{model}/use", admins, useModel, showModels),
		post("/models/{model}/test", admins, testModel, showModels),
		post("/models/{model}/delete", admins, deleteModel, showModels),
	}
}

func showModels(v *visit) (*page, error) { return v.modelsWith(nil) }

// modelsWith lists the models, with the outcomes of tests by model id.
func (v *visit) modelsWith(tests map[string]app.ModelTest) (*page, error) {
	all, err := v.app.Models(v.ctx, v.user)
	return &page{title: v.t("Models"), section: "/models", body: v.modelsPage(all, tests)}, err
}

func showModel(v *visit) (*page, error) {
	all, err := v.app.Models(v.ctx, v.user)
	i := slices.IndexFunc(all, func(m core.Model) bool { return m.ID == v.path("model") })
	if err != nil || i < 0 {
		return nil, cmp.Or(err, core.Errorf(core.NotFound, "there is no such model"))
	}
	return &page{title: all[i].Name, section: "/models", url: link("models", all[i].ID), body: v.modelPage(all[i])}, nil
}

func saveModel(v *visit) (*page, error) {
	contextTokens, contextErr := v.count("context_tokens", v.t("Context size"))
	outputTokens, outputErr := v.count("max_output_tokens", v.t("Output limit"))
	if err := cmp.Or(contextErr, outputErr); err != nil {
		return nil, err
	}
	_, err := v.app.SaveModel(v.ctx, v.user, core.Model{ID: v.path("model"), Provider: v.field("provider"), Name: v.field("name"),
		BaseURL: v.field("base_url"), APIKey: secret.Value(v.field("api_key")), Vision: v.checked("vision"),
		ContextTokens: contextTokens, MaxOutputTokens: outputTokens, ReplayReasoning: v.field("replay_reasoning")})
	return done("/models", msg("Saved")), err
}

func useModel(v *visit) (*page, error) {
	return done("/models", msg("Saved")), v.app.UseModel(v.ctx, v.user, v.path("model"))
}

func testModel(v *visit) (*page, error) {
	test, err := v.app.TestModel(v.ctx, v.user, v.path("model"))
	if err != nil {
		return nil, err
	}
	return v.modelsWith(map[string]app.ModelTest{v.path("model"): test})
}

func deleteModel(v *visit) (*page, error) {
	return done("/models", msg("The model was deleted.")), v.app.DeleteModel(v.ctx, v.user, v.path("model"))
}

func blankIfZero(n int) string { return pick(n == 0, "", strconv.Itoa(n)) }
