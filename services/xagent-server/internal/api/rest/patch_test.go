package rest_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/server/servertest"
)

const patchRounds = 10

// patchAtOnce sends each body in a request of its own, all at the same time.
func patchAtOnce(t *testing.T, s *servertest.Server, path string, bodies ...string) {
	t.Helper()
	var requests sync.WaitGroup
	for _, body := range bodies {
		r, err := http.NewRequestWithContext(t.Context(), "PATCH", s.URL+"/api/v1"+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		r.Header.Set("Authorization", "Bearer "+s.AdminToken)
		requests.Go(func() {
			answer, err := http.DefaultClient.Do(r)
			if err != nil {
				t.Error(err)
				return
			}
			defer answer.Body.Close()
			if answer.StatusCode != http.StatusOK {
				t.Errorf("%s got %s", body, answer.Status)
			}
		})
	}
	requests.Wait()
}

func TestPatchesOfAModelDoNotUndoEachOther(t *testing.T) {
	s := servertest.Start(t)
	added, err := s.Models.Save(t.Context(), s.Admin, core.Model{Name: "m", BaseURL: s.URL, APIKey: "key"})
	if err != nil {
		t.Fatal(err)
	}
	for round := range patchRounds {
		want := added
		want.Name = fmt.Sprint("m", round)
		want.ContextTokens = 4096 + round
		want.MaxOutputTokens = 100 + round
		patchAtOnce(t, s, "/models/"+string(added.ID),
			fmt.Sprintf(`{"name":%q}`, want.Name),
			fmt.Sprintf(`{"context_tokens":%d}`, want.ContextTokens),
			fmt.Sprintf(`{"max_output_tokens":%d}`, want.MaxOutputTokens))
		stored, err := s.Models.List(t.Context(), s.Admin)
		if err != nil {
			t.Fatal(err)
		}
		if stored[0] != want {
			t.Fatalf("got %+v, want %+v", stored[0], want)
		}
	}
}

func TestPatchesOfPreferencesDoNotUndoEachOther(t *testing.T) {
	s := servertest.Start(t)
	choices := []core.Preferences{
		{Language: core.Chinese, Theme: "dark", Simple: true},
		{Language: core.English, Theme: "light"},
	}
	for round := range patchRounds {
		want := choices[round%len(choices)]
		patchAtOnce(t, s, "/me/preferences",
			fmt.Sprintf(`{"language":%q}`, want.Language),
			fmt.Sprintf(`{"theme":%q}`, want.Theme),
			fmt.Sprintf(`{"simple":%t}`, want.Simple))
		stored, _, err := s.Accounts.Authenticate(t.Context(), s.AdminToken)
		if err != nil {
			t.Fatal(err)
		}
		if stored.Preferences != want {
			t.Fatalf("got %+v, want %+v", stored.Preferences, want)
		}
	}
}
