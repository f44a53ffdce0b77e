package rest

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

// maxFaults bounds the faults of a request that one problem lists.
const maxFaults = 10

// problem is the body of every error, as RFC 9457 has it.
type problem struct {
	huma.ErrorModel
	Code locale.Code `json:"code" example:"user.name_taken" doc:"Names the cause, and is never reworded."`
}

// Huma takes the type of its errors, for answers and for the OpenAPI document, from this variable.
func init() { huma.NewError = requestProblem }

func newProblem(status int, text locale.Text) *problem {
	model := huma.ErrorModel{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: text.String()}
	return &problem{ErrorModel: model, Code: text.Code}
}

// problemOf gives the half of an error that users may see, and logs an internal one unless the client has left.
func (s *server) problemOf(ctx context.Context, where string, err error) *problem {
	if ctx.Err() == nil {
		s.services.LogFailure("rest "+where, err)
	}
	return newProblem(web.Status(err), core.Shown(err).Text)
}

// requestProblem words what huma finds wrong with a request. It leaves out the submitted values, which may be
// passwords, and repeats the faults in the detail, which is all that many clients show.
func requestProblem(status int, message string, faults ...error) huma.StatusError {
	if status >= http.StatusInternalServerError {
		return newProblem(status, texts.Of("server.failed"))
	}
	var listed []*huma.ErrorDetail
	var sentences []string
	for _, fault := range faults {
		if fault == nil || len(listed) == maxFaults {
			continue
		}
		detail := withoutValue(fault)
		listed = append(listed, detail)
		sentences = append(sentences, strings.TrimPrefix(detail.Location+": "+detail.Message, ": "))
	}
	if len(sentences) > 0 {
		message = strings.Join(sentences, "; ")
	}
	p := newProblem(status, texts.Of("request.invalid", message))
	p.Errors = listed
	return p
}

func withoutValue(fault error) *huma.ErrorDetail {
	detailer, ok := fault.(huma.ErrorDetailer)
	if !ok {
		return &huma.ErrorDetail{Message: fault.Error()}
	}
	detail := detailer.ErrorDetail()
	return &huma.ErrorDetail{Message: detail.Message, Location: detail.Location}
}

func writeProblem(w http.ResponseWriter, p *problem) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = jsonFormat.Marshal(w, p)
}
