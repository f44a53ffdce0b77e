package api

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/connector"
)

func checked(databases ...Database) (Settings, error) {
	c := connector.Config[Settings]{Settings: Definition("1", nil).Defaults}
	c.Settings.Databases = databases
	err := check(&c)
	return c.Settings, err
}

func TestMistakesNameTheLineAndNoAddress(t *testing.T) {
	for want, edit := range map[string]func(*Database){
		"needs an id":                func(d *Database) { d.ID = "a b" },
		"already used on line 3":     func(d *Database) { d.ID = "FIRST" },
		"type must be":               func(d *Database) { d.Type = "oracle" },
		"needs a path":               func(d *Database) { d.Type = "sqlite" },
		"a database_name":            func(d *Database) { d.DatabaseName = "" },
		"not a URL":                  func(d *Database) { d.Host = "postgres://marked@marked/db" },
		"differs from port":          func(d *Database) { d.Host, d.Port = "marked:1", 2 },
		"1 to 65535":                 func(d *Database) { d.Port = 70000 },
		"max_total_connections must": func(d *Database) { d.MaxTotalConnections = new(2) },
		"tls_mode must be":           func(d *Database) { d.TLSMode = "marked" },
		"tls_ca_file cannot be read": func(d *Database) { d.TLSCAFile = "marked.pem" },
		"tls_key_file go together":   func(d *Database) { d.TLSCertFile = "marked.pem" },
	} {
		first := Database{Line: 3, ID: "first", Type: "MySQL", Host: "marked", DatabaseName: "marked"}
		second := first
		second.Line, second.ID = 4, "second"
		edit(&second)
		_, err := checked(first, second)
		if err == nil || !strings.HasPrefix(err.Error(), "line 4: ") ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "marked") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHostsAsPeoplePasteThem(t *testing.T) {
	for text, want := range map[string]struct {
		host string
		port int
	}{
		"db1":        {"db1", 5432},
		"db1:6432":   {"db1", 6432},
		"::1":        {"::1", 5432},
		"[::1]:6432": {"::1", 6432},
		"[::1]":      {"::1", 5432},
		"/run/pg":    {"/run/pg", 5432},
	} {
		s, err := checked(Database{ID: "a", Type: "postgres", Host: text, DatabaseName: "d"})
		if err != nil || s.resources[0].target.Host != want.host || s.resources[0].target.Port != want.port {
			t.Errorf("%s gave %+v, %v", text, s.resources, err)
		}
	}
}
