package rest

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestEveryProblemHasACode(t *testing.T) {
	for _, c := range []struct{ method, path, body, want string }{
		{"GET", "/nothing", "", "request.route_not_found"},
		{"PUT", "/sessions/x", "", "request.wrong_method"},
		{"POST", "/login", `{"username": 7}`, "request.invalid"},
		{"POST", "/login", "", "request.invalid"},
	} {
		body := request(c.method, c.path, c.body).Body.Bytes()
		var got struct{ Code string }
		if err := json.Unmarshal(body, &got); err != nil || got.Code != c.want {
			t.Errorf("%s %s gave %s, want the code %s", c.method, c.path, body, c.want)
		}
	}
}

func TestTheDocumentDescribesTheCodeOfAProblem(t *testing.T) {
	var document struct {
		Components struct {
			Schemas map[string]struct{ Required []string }
		}
	}
	if err := json.Unmarshal(request("GET", "/openapi.json", "").Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	if required := document.Components.Schemas["ErrorModel"].Required; !slices.Contains(required, "code") {
		t.Errorf("a problem requires only %v", required)
	}
}
