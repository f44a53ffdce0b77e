package api

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/settings"
)

func TestWhichDatabasesShareACap(t *testing.T) {
	at := func(host string) Database { return Database{Type: "postgres", Host: host} }
	file := func(path settings.Path) Database { return Database{Type: "sqlite", Path: path} }
	own := at("db1")
	own.MaxTotalConnections = new(defaultTotalConnections)
	for _, example := range []struct {
		first, second Database
		shared        bool
	}{
		{at("db1"), at("DB1.:5432"), true},
		{at("localhost"), at("127.0.0.1"), true},
		{at("[::1]"), at("/run/postgresql"), true},
		{file("a.db"), file("./a.db"), true},
		{at("db1"), at("db2"), false},
		{at("db1"), at("db1:5433"), false},
		{at("db1"), own, false},
		{own, own, false},
		{file("a.db"), file("b.db"), false},
	} {
		example.first.ID, example.first.DatabaseName = "first", "sales"
		example.second.ID, example.second.DatabaseName = "second", "stock"
		s, err := checked(example.first, example.second)
		if err != nil {
			t.Fatal(err)
		}
		new(service).attachPlaces(s.resources)
		if shared := s.resources[0].target.Places == s.resources[1].target.Places; shared != example.shared {
			t.Errorf("%+v: shared is %v", example, shared)
		}
	}
}

func TestTheDefaultCapLeavesRoomForMaxConnections(t *testing.T) {
	for perLogin, want := range map[int]int{1: 32, 16: 32, 20: 32, 21: 33, 64: 76} {
		c := connector.Config[Settings]{Settings: Definition("1", nil).Defaults}
		c.Settings.MaxConnections = perLogin
		if err := check(&c); err != nil {
			t.Fatal(err)
		}
		warned := strings.Contains(strings.Join(c.Warnings, ""), "max_total_connections is raised")
		if got := c.Settings.totalConnections(); got != want || warned != (want > 32) {
			t.Errorf("max_connections %d gives a cap of %d, and the warnings %q", perLogin, got, c.Warnings)
		}
	}
}
