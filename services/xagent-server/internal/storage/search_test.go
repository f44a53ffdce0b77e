package storage

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// searchable stores texts as audit rows, and returns a function that gives those which a query finds.
func searchable(t *testing.T, s *Store, texts []string) func(query string) []string {
	change(t, s, func(ctx context.Context, tx *Tx) error {
		for _, text := range texts {
			if err := tx.Audit(ctx, core.AuditEntry{Subject: "#", Detail: text}); err != nil {
				return err
			}
		}
		return nil
	})
	must(t, s.ChainAudit(t.Context()))
	return func(query string) []string {
		t.Helper()
		condition, args, err := s.search(query, []any{0}, "subject", "detail")
		must(t, err)
		statement := "SELECT detail FROM audit WHERE seq > $1 AND " + condition + " ORDER BY seq"
		found, err := column[string](t.Context(), s.Reader, statement, args...)
		must(t, err)
		return found
	}
}

func TestSearchIgnoresCaseAndTakesEveryCharacterAsText(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		texts := []string{"Jürgen in KÖLN", "西湖龙井的订单", "100% of a_b", "1000 of axb", `C:\tmp [x]*?`, "ΟΔΟΣ\nМосква",
			`{"city":"\u676d\u5DDE"}`}
		find := searchable(t, s, texts)
		for query, want := range map[string][]string{
			"":             texts,
			" \u3000":      texts,
			"köln JÜRGEN":  texts[:1],
			"# jürgen":     texts[:1],
			"#jürgen":      nil,
			"jürgen 龙井":    nil,
			"龙井\u3000订单":   texts[1:2],
			"100%":         texts[2:3],
			"A_B":          texts[2:3],
			`:\`:           texts[4:5],
			"[X]*?":        texts[4:5],
			".":            nil,
			"' OR 1=1 --":  nil,
			"\x00\xff":     nil,
			"οδος мОСКВА ": texts[5:6],
			"杭州":           texts[6:],
			"ju\u0308rgen": texts[:1],
		} {
			if got := find(query); !slices.Equal(got, want) {
				t.Errorf("%q found %q, want %q", query, got, want)
			}
		}
		tooLong := []string{strings.Repeat("a ", maxSearchWords+1), strings.Repeat("长", maxSearchCharacters+1)}
		for _, query := range tooLong {
			_, _, err := s.search(query, nil, "detail")
			if err == nil || !strings.Contains(err.Error(), strconv.Itoa(maxSearchCharacters)) {
				t.Errorf("a search past the limit gave %v", err)
			}
		}
		if got := find(strings.Repeat("\U00020bb7", maxSearchCharacters)); got != nil {
			t.Errorf("the longest search found %q", got)
		}
	})
}

func TestSearchAgreesWithContains(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		random := rand.New(rand.NewPCG(1, 2))
		alphabet := []rune(`aAüÜ茶%_\*?[]^-.$(){}|+:='`)
		word := func(length int) string {
			characters := make([]rune, length)
			for i := range characters {
				characters[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(characters)
		}
		texts := make([]string, 100)
		for i := range texts {
			texts[i] = word(20)
		}
		find := searchable(t, s, texts)
		for range 200 {
			query := word(1 + random.IntN(3))
			want := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
				return !strings.Contains(strings.ToLower(text), strings.ToLower(query))
			})
			if got := find(query); !slices.Equal(got, want) {
				t.Fatalf("%q found %q, want %q", query, got, want)
			}
		}
	})
}

func TestAUserIsFoundByAnySpellingOfTheName(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ Options) {
		// The first two are not in their normal form, and the third is the normal form of the second.
		names := []string{"\u095bया", "\u1f71λφα", "\u03acλφα", "jos\u00e9"}
		for _, name := range names {
			change(t, s, func(ctx context.Context, tx *Tx) error {
				return tx.SaveUser(ctx, core.User{ID: core.UserID(name), Username: name})
			})
		}
		for typed, want := range map[string]string{
			names[0]: names[0], "\u091c\u093cया": names[0], names[1]: names[1], names[2]: names[2],
			" JOSE\u0301": names[3], "jose": "", "जया": "",
		} {
			u, err := s.UserByName(t.Context(), typed)
			if u.ID != core.UserID(want) || (want == "") != core.IsNotFound(err) {
				t.Errorf("%+q found %+q (%v), want %+q", typed, u.ID, err, want)
			}
		}
	})
}
