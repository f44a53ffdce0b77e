package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

func TestMaskingNeverAltersATablesValues(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec(fmt.Sprintf(`CREATE TABLE logins (who varchar(99) UNIQUE, host varchar(99) DEFAULT '10.0.0.7', port int,
			value varchar(99)); INSERT INTO logins VALUES ('%s', '127.0.0.1', %d, 'coffee %s');
			CREATE VIEW v AS SELECT * FROM logins`, s.user, s.port, s.name))
		s.exec(by(s.target, "CREATE FUNCTION host_of(w text) RETURNS text LANGUAGE sql AS 'SELECT host FROM logins'",
			"CREATE FUNCTION host_of(w text) RETURNS text READS SQL DATA RETURN (SELECT host FROM logins)", ""))
		values := fmt.Sprintf(`"%s","127.0.0.1",%d,"coffee %s"`, s.user, s.port, s.name)
		port := by(s.target, "current_setting('port')::int", "@@port", "")
		me := by(s.target, "current_user", "substring_index(current_user, '@', 1)", "")
		for _, sql := range []string{
			"select * from logins where lower(who) = " + me,
			"select * from v where port = " + port,
			"select * from logins where " + by(s.target, "current_setting('TimeZone')", "@@time_zone", "") + " <> ''",
			"select l.* from information_schema.tables i, logins l where i.table_name = 'logins' limit 1",
			"select who, host, port, value from information_schema.schemata join logins on true limit 1",
			"select lower(who), concat(host, ''), port + 0 * " + port + ", value from logins",
			"with x as (select * from logins where who = " + me + ") select * from x",
			"select * from (select * from logins) x where port = " + port,
			"select " + me + ", 'a', 0, 'b' from t where false union select * from logins",
			"select (select who from logins), host_of(current_user), (select port from logins), 'coffee " + s.name +
				"'",
		} {
			s.wantRow(sql, "", "["+values+"]")
		}
		s.wantRow("select "+me+" AS me, l.*, "+port+" p from logins l", "", `["[account]",`+values+`,"[port]"]`)

		var out struct{ Files []protocol.File }
		s.MustCall("db_export", args{SQL: "select * from logins where who = " + me}, &out)
		_, data, err := s.connector.Download(t.Context(), out.Files[0], 1<<20)
		must(t, err)
		if !strings.Contains(string(data), strings.ReplaceAll(values, `"`, "")) {
			t.Errorf("the export is %s", data)
		}

		_, err = s.Call(t.Context(), "db_execute_sql", args{SQL: "INSERT INTO logins (who) VALUES ('" + s.user + "')"})
		if err == nil || !strings.Contains(err.Error(), s.user) {
			t.Errorf("the duplicate is not named: %v", err)
		}
		for _, sql := range []string{
			"select column_default from information_schema.columns " +
				"where table_name = 'logins' and column_name = 'host'",
			by(s.target, "select column_default from information_schema.columns where table_name = 'logins'",
				"show create table logins", ""),
		} {
			if got := string(s.MustCall("db_query", args{SQL: sql}, nil)); !strings.Contains(got, "10.0.0.7") {
				t.Errorf("%s gave %s", sql, got)
			}
		}
	}, pg, maria)
}

func TestAnAtSignInAViewIsNoAccount(t *testing.T) {
	onEngines(t, "", func(t *testing.T, s *session) {
		s.exec("CREATE VIEW domains AS SELECT substring_index(s, '@', -1) AS domain FROM t")
		got := string(s.MustCall("db_query", args{SQL: "SHOW CREATE VIEW domains"}, nil))
		if !strings.Contains(got, "`s`,'@',") || !strings.Contains(got, "DEFINER=[account]") {
			t.Errorf("the view is shown as %s", got)
		}
	}, maria)
}

func TestTheDatabasesNameIsNeverMasked(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		if s.engine == pg {
			s.exec(fmt.Sprintf("CREATE SCHEMA %[1]s; CREATE TABLE %[1]s.beans (a int)", s.name))
			s.exec(fmt.Sprintf("CREATE SCHEMA %[1]s; CREATE TABLE %[1]s.mine (a int)", s.user))
			s.wantRow("SELECT schemaname, tableowner FROM pg_tables WHERE tablename = 'mine'", "",
				`["`+s.user+`","[account]"]`)
		} else {
			s.exec("CREATE TABLE beans (a int)")
		}
		name := `["` + s.name + `"]`
		s.wantRow("SELECT table_schema FROM information_schema.tables WHERE table_name = 'beans'", "", name)
		s.wantRow(by(s.target, "SELECT current_database()", "SELECT DATABASE()", ""), "", name)
		s.wantError("db_query", args{SQL: "SELECT * FROM " + s.name + ".nope"}, protocol.CodeToolFailed, s.name+".nope")
	}, pg, maria)
}

func TestWhatTheServerSaysOfItselfIsMasked(t *testing.T) {
	onEngines(t, "", func(_ *testing.T, s *session) {
		s.exec("CREATE VIEW v AS SELECT 1 AS a")
		for _, sql := range by(s.target, []string{
			"SELECT current_user, session_user, user, inet_server_addr()", "SHOW listen_addresses",
			"SHOW session_authorization",
			"SELECT usename AS u, client_addr FROM pg_stat_activity WHERE pid = pg_backend_pid()",
			"SELECT * FROM pg_tables WHERE tablename = 't'",
			"SELECT * FROM pg_settings WHERE name = 'listen_addresses'",
			"SELECT id, current_user::text FROM t", "SELECT * FROM (SELECT current_user) x",
		}, []string{
			"SELECT USER(), CURRENT_USER, @@bind_address, @@global.bind_address", "SHOW GRANTS", "SHOW CREATE VIEW v",
			"SHOW VARIABLES LIKE 'bind_address'", "SELECT id, USER() FROM t",
			"SELECT user, host FROM information_schema.processlist WHERE id = CONNECTION_ID()",
		}, nil) {
			s.wantNoSecret(string(s.MustCall("db_query", args{SQL: sql}, nil)))
		}
		s.wantRow(by(s.target, "SELECT inet_server_port()", "SELECT @@port", ""), "", `["[port]"]`)
		s.wantRow(by(s.target, "SELECT inet_server_addr() + 1", "SELECT replace(@@bind_address, '.1', '.2')", ""), "",
			`["[host]"]`)
	}, pg, maria)
}
