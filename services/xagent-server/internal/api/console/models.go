package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/model"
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
func (v *visit) modelsWith(tests map[core.ModelID]model.TestResult) (*page, error) {
	all, err := v.services.Models.List(v.ctx, v.user)
	if err != nil {
		return nil, err
	}
	return &page{title: v.t("ui.common.models"), section: "/models", body: v.modelsPage(all, tests)}, nil
}

func showModel(v *visit) (*page, error) {
	all, err := v.services.Models.List(v.ctx, v.user)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(m core.Model) bool { return m.ID == v.modelID() })
	if i < 0 {
		return nil, core.NewError(core.NotFound, "model.not_found")
	}
	m := all[i]
	return &page{title: m.Name, section: "/models", url: link("models", string(m.ID)), body: v.modelPage(m)}, nil
}

func saveModel(v *visit) (*page, error) {
	contextTokens, err := v.count("context_tokens", v.t("ui.models.context_size"))
	if err != nil {
		return nil, err
	}
	outputTokens, err := v.count("max_output_tokens", v.t("ui.models.output_limit"))
	if err != nil {
		return nil, err
	}
	save := v.services.Models.Save
	if v.checked("no_key") {
		save = v.services.Models.SaveWithKey
	}
	_, err = save(v.ctx, v.user, core.Model{
		ID:              v.modelID(),
		Provider:        v.field("provider"),
		Name:            v.field("name"),
		BaseURL:         v.field("base_url"),
		APIKey:          secret.Value(v.field("api_key")),
		Vision:          v.checked("vision"),
		ContextTokens:   contextTokens,
		MaxOutputTokens: outputTokens,
		ReplayReasoning: v.field("replay_reasoning"),
	})
	if err != nil {
		return nil, err
	}
	return done("/models", "ui.done.saved"), nil
}

func useModel(v *visit) (*page, error) {
	if err := v.services.Models.Use(v.ctx, v.user, v.modelID()); err != nil {
		return nil, err
	}
	return done("/models", "ui.done.saved"), nil
}

func testModel(v *visit) (*page, error) {
	test, err := v.services.Models.Test(v.ctx, v.user, v.modelID())
	if err != nil {
		return nil, err
	}
	return v.modelsWith(map[core.ModelID]model.TestResult{v.modelID(): test})
}

func deleteModel(v *visit) (*page, error) {
	deletion, err := v.services.Models.Delete(v.ctx, v.user, v.modelID())
	if err != nil {
		return nil, err
	}
	if deletion.WasInUse {
		return redirect(withQuery("/models", "deleted", pick(deletion.Heir == "", "last", "in-use"))), nil
	}
	return done("/models", "ui.done.model_deleted"), nil
}

// afterDeletion says what became of the turns, on the page that follows the deletion of the model in use.
func (v *visit) afterDeletion(all []core.Model) string {
	inUse := slices.IndexFunc(all, func(m core.Model) bool { return m.Default })
	switch {
	case v.query("deleted") == "last" && inUse < 0:
		return v.t("ui.models.last_deleted")
	case v.query("deleted") == "in-use" && inUse >= 0:
		return v.t("ui.models.used_one_deleted", all[inUse].Name)
	}
	return ""
}

// beforeDeletion says what deleting the model in use will do. The models are listed oldest first.
func (v *visit) beforeDeletion(all []core.Model) string {
	heir := slices.IndexFunc(all, func(m core.Model) bool { return !m.Default })
	if heir < 0 {
		return v.t("ui.models.delete_only")
	}
	return v.t("ui.models.delete_in_use", all[heir].Name)
}

// listedURL leaves out a query, which may be long or hold a secret.
func listedURL(m core.Model) string {
	address, _, _ := strings.Cut(m.BaseURL, "?")
	return address
}

func blankIfZero(n int) string { return pick(n == 0, "", strconv.Itoa(n)) }
