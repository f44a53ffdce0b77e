package rest

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
)

// maxFaults bounds the faults of a request that one problem lists.
const maxFaults = 10

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// problemOf gives the half of an error that users may see, and logs an internal one unless the client has left.
func (s *server) problemOf(ctx context.Context, where string, err error) *huma.ErrorModel {
	if ctx.Err() == nil {
		s.app.LogFailure("rest "+where, err)
	}
	return newProblem(web.Status(err), web.Message(err))
}

func writeProblem(w http.ResponseWriter, p *huma.ErrorModel) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = jsonFormat.Marshal(w, p)
}

// withoutValues takes the submitted values, which may be passwords, out of huma's validation
// problems, and repeats the faults in detail, which is all that many clients show.
func withoutValues(_ huma.Context, _ string, v any) (any, error) {
	p, ok := v.(*huma.ErrorModel)
	if !ok {
		return v, nil
	}
	p.Type = "about:blank"
	p.Errors = slices.DeleteFunc(p.Errors, func(e *huma.ErrorDetail) bool { return e == nil })
	p.Errors = p.Errors[:min(len(p.Errors), maxFaults)]
	var faults []string
	for _, e := range p.Errors {
		e.Value = nil
		faults = append(faults, strings.TrimPrefix(e.Location+": "+e.Message, ": "))
	}
	if len(faults) > 0 {
		p.Detail = strings.Join(faults, "; ")
	}
	return p, nil
}
