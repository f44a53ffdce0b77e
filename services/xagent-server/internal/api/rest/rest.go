// Package rest serves the REST API under /api/v1, and its OpenAPI document. A handler only
// translates between JSON and package app, which holds the rules. A token's scope is checked here.
package rest

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core/texts"
)

const prefix = "/api/v1"

type server struct {
	services *web.Services
	options  web.Options
	api      huma.API
	mux      *http.ServeMux
	streams  *web.Quota
}

// New returns the handler of every path under /api/v1/.
func New(a *web.Services, o web.Options) http.Handler {
	s := &server{services: a, options: o, mux: http.NewServeMux(), streams: &web.Quota{Name: "server.event_streams", Total: maxStreams, Each: maxUserStreams}}
	s.api = humago.NewWithPrefix(s.mux, prefix, config(o.Version))
	s.accountRoutes()
	s.userRoutes()
	s.connectorRoutes()
	s.connectionRoutes()
	s.callRoutes()
	s.approvalRoutes()
	s.fileRoutes()
	s.sessionRoutes()
	s.eventRoutes()
	s.ruleRoutes()
	s.auditRoutes()
	s.modelRoutes()

	document, err := json.Marshal(s.api.OpenAPI())
	if err != nil {
		panic(err) // the document follows from this package's types alone
	}
	s.mux.HandleFunc("GET "+prefix+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document)
	})
	s.mux.HandleFunc("/", s.noRoute)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		s.mux.ServeHTTP(w, r)
	})
}

func config(version string) huma.Config {
	c := huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "xAgent", Version: strings.TrimSpace(version), Description: "Times are Unix milliseconds. Errors are RFC 9457 problems."},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
	}
	// A body in which a misspelt field would do harm turns this off for itself.
	c.AllowAdditionalPropertiesByDefault = true
	return c
}

// schemaName calls userView "User", and keeps the protocol's types apart from ours.
func schemaName(t reflect.Type, hint string) string {
	name := strings.ReplaceAll(huma.DefaultSchemaNamer(t, hint), "View", "")
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[problem]() {
		return "ErrorModel" // huma's name for it, which generated clients know
	}
	if t.PkgPath() == reflect.TypeFor[protocol.Card]().PkgPath() {
		return "Protocol" + name
	}
	return name
}

// noRoute answers in place of the mux, whose 404 and 405 are plain text.
func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, newProblem(http.StatusNotFound, texts.Of("request.route_not_found", prefix)))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, newProblem(http.StatusMethodNotAllowed, texts.Of("request.wrong_method", strings.Join(allowed, ", "))))
}
