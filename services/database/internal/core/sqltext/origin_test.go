package sqltext

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func columnTopics(text string, engine Engine, columns []string) []Topic {
	s, err := Parse(text, Dialect{Engine: engine})
	if err != nil {
		return nil
	}
	origins, found := s.Origins()
	if !found {
		return make([]Topic, len(columns))
	}
	return origins.Topics(columns)
}

// Whatever else a query mentions, the columns that come from a table have no topic, and the server's own keep theirs.
func TestOnlyTheServersOwnColumnsHaveATopic(t *testing.T) {
	items := []struct {
		text   string
		topics []Topic
	}{
		{"host", []Topic{0}}, {"l.user", []Topic{0}}, {"upper(host) AS usename", []Topic{0}}, {"l.*", []Topic{0, 0}},
		{"concat(current_user, host)", []Topic{0}}, {"host_of(current_user)", []Topic{0}},
		{"(SELECT host FROM logins WHERE who = current_user)", []Topic{0}}, {"'ann' value", []Topic{0}},
		{"extract(year FROM at)", []Topic{0}}, {"who IS DISTINCT FROM current_user", []Topic{0}},
		{"current_user", []Topic{Account}}, {"lower(current_user) me", []Topic{Account}},
	}
	tables := []string{
		"logins l", "information_schema.tables t, logins l", "information_schema.tables t JOIN logins l ON true",
		"(information_schema.tables t CROSS JOIN logins l)", "(SELECT * FROM logins) l", "pg_logins l",
		"information_schema.tables t JOIN information_schema.views v ON true, logins l",
	}
	endings := []string{"", " WHERE who = current_user", " ORDER BY current_user, host LIMIT 1"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var list []string
		var want []Topic
		for range 1 + random.IntN(4) {
			item := items[random.IntN(len(items))]
			if item.text == "l.*" && slices.Contains(list, item.text) {
				continue // between two stars, no column can be placed
			}
			list = append(list, item.text)
			want = append(want, item.topics...)
		}
		text := "SELECT " + strings.Join(list, ", ") + " FROM " + tables[random.IntN(len(tables))] +
			endings[random.IntN(len(endings))]
		got := columnTopics(text, Engine(random.IntN(2)), slices.Repeat([]string{"host"}, len(want)))
		if !slices.Equal(got, want) {
			t.Fatalf("%s has the topics %v, want %v", text, got, want)
		}
	}
}

func FuzzOrigins(f *testing.F) {
	for _, seed := range []string{
		"SELECT current_user, * FROM t", "SELECT @@global.port p", "SHOW GRANTS", "SELECT current_setting(",
		"SELECT ,user AS x",
		"SELECT AS user,", "GRANT", "CREATE OR", "SELECT user() FROM",
	} {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, columns uint8) {
		for _, engine := range []Engine{PostgreSQL, MySQL} {
			s, err := Parse(text, Dialect{Engine: engine})
			if err != nil {
				continue
			}
			if got := columnTopics(text, engine, make([]string, columns)); len(got) != int(columns) {
				t.Errorf("%d topics for %d columns", len(got), columns)
			}
			if s.PlansWrite() && (s.Compound() && s.key(1) != ":" || s.Opaque() || s.FillsTable()) {
				t.Error("an EXPLAIN passes for a write")
			}
			s.Stepwise()
		}
	})
}
