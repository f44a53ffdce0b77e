package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

const typedPassword = "tr0ub4dor-and-3"

func (s *session) describe(toolID string, a any) protocol.Description {
	s.t.Helper()
	d, err := s.tryDescribe(toolID, a, protocol.CallContext{})
	must(s.t, err)
	return d
}

// wantShown checks the copy of the arguments that the host may keep.
func (s *session) wantShown(toolID string, a, want args) {
	s.t.Helper()
	d, err := s.tryDescribe(toolID, a, protocol.CallContext{Brief: true})
	must(s.t, err)
	var shown args
	if len(d.Arguments) > 0 {
		must(s.t, json.Unmarshal(d.Arguments, &shown))
	}
	got, _ := json.Marshal(shown)
	wanted, _ := json.Marshal(want)
	if string(got) != string(wanted) || d.Summary != "" || d.Guard != "" {
		s.t.Errorf("%s of %s\n got %s\nwant %s", toolID, a.SQL, got, wanted)
	}
}

func TestPasswordsAreHiddenFromTheHost(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE logins (name varchar(20), password varchar(50))")
		account := "hidden_" + s.name
		for _, sql := range append([]string{"INSERT INTO logins (name, password) VALUES ('bo', '§')"}, by(s.target,
			[]string{
				"CREATE USER " + account + " PASSWORD '§'",
				"DO $$ BEGIN ALTER USER " + account + " PASSWORD '§'; END $$",
			},
			[]string{"CREATE USER " + account + ` IDENTIFIED BY "§"`}, nil)...) {
			typed := args{SQL: strings.ReplaceAll(sql, "§", typedPassword)}
			for _, toolID := range []string{"db_query", "db_export", "db_execute_sql"} {
				s.wantShown(toolID, typed, args{SQL: strings.ReplaceAll(sql, "§", protocol.Hidden)})
			}
			s.execute(typed.SQL)
		}
		if s.number("SELECT count(*) FROM logins WHERE password = '"+typedPassword+"'") != 1 {
			t.Error("the real password did not reach the table")
		}

		sql := "UPDATE logins SET password = " +
			by(s.target, "$1 WHERE name <> $2", "? WHERE name <> ?", "? WHERE name <> ?")
		s.wantShown("db_execute_sql",
			args{SQL: sql, Params: []byte(`["` + typedPassword + `",9007199254740993]`), MaxAffected: new(1)},
			args{SQL: sql, Params: []byte(`["` + protocol.Hidden + `",9007199254740993]`), MaxAffected: new(1)})
		s.wantShown("db_query", args{SQL: "SELECT password FROM logins WHERE name = 'bo'"}, args{})

		d := s.describe("db_query", args{SQL: "SELECT 1 FROM logins WHERE password = 'it''s'"})
		if len(d.Spellings) != 1 || d.Spellings[0] != "it's" {
			t.Errorf("the spellings are %q", d.Spellings)
		}
	})
}

func TestErrorsDoNotRepeatAPassword(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE TABLE logins (password varchar(200) UNIQUE)")
		long := strings.Repeat(typedPassword, 10)
		s.exec("INSERT INTO logins VALUES ('" + typedPassword + "'), ('" + long + "')")
		for _, sql := range []string{
			"INSERT INTO logins (password) VALUES ('" + typedPassword + "')",
			"INSERT INTO logins (password) VALUES ('" + long + "')",
			"UPDATE logins SET SET password = '" + long + "'",
			"UPDATE logins SET password '" + typedPassword + "'",
			"UPDATE logins SET password = '" + typedPassword,
		} {
			_, err := s.Call(t.Context(), "db_execute_sql", args{SQL: sql})
			if err == nil || strings.Contains(err.Error(), typedPassword[:6]) {
				t.Errorf("%.60s gave %v", sql, err)
			}
		}
		if strings.Contains(s.connector.Log(), typedPassword) {
			t.Error("the password is in the log")
		}
	})
}

func TestHiddenTextNeverRuns(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		for _, sql := range by(s.target, []string{
			"DO $$ DECLARE password text := 'DELETE FROM t'; BEGIN EXECUTE password; END $$",
		}, []string{
			"EXECUTE IMMEDIATE SUBSTR('SET password = ''DELETE FROM t''', 17, 13)",
			"UPDATE t SET s = '' /*!99999 , password = ' */, n = 0 -- '",
		}, nil) {
			s.wantError("db_execute_sql", args{SQL: sql}, protocol.CodeInvalidArguments, "nothing was run")
		}
		s.wantUnchanged()
	}, pg, maria)
}
