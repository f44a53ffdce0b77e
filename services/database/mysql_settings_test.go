package main

import (
	"database/sql"
	"testing"
)

// The settings are the server's, so this test has a server of its own.
func TestMySQLSettingsThatChangeWhatAStatementDoes(t *testing.T) {
	t.Parallel()
	server, err := startMySQLServer()
	must(t, err)
	t.Cleanup(server.Stop)
	d := &target{t: t, engine: maria, name: server.NewDatabase(t), port: server.Port}
	d.user, d.password = server.User, server.Password
	d.admin, err = sql.Open("mysql", server.DSN(d.name))
	must(t, err)
	t.Cleanup(func() { _ = d.admin.Close() })
	d.admin.SetMaxOpenConns(1) // it keeps the settings that it started with
	s := d.connect("", "")

	d.exec(`CREATE TABLE v (id int AUTO_INCREMENT PRIMARY KEY, i tinyint NOT NULL, s varchar(3) NOT NULL, day date,
			e enum('a'));
		INSERT INTO v VALUES (1, 1, 'a', NULL, NULL), (2, 2, 'b', NULL, NULL);
		SET GLOBAL sql_mode = '', GLOBAL auto_increment_increment = 5, GLOBAL sql_select_limit = 1`)
	s.wantUndone("UPDATE v SET i = 300, s = 'abcdef', day = 'never', e = 'b' WHERE id = 1",
		"update v: 1 1>127 a>abc NULL>0000-00-00 NULL>", "v")
	s.wantUndone("UPDATE v SET i = NULL, s = NULL", "update v: 1 1>0 a> NULL NULL, 2 2>0 b> NULL NULL", "v")
	s.wantUndone("INSERT INTO v (i) VALUES ('7up'), ('x'), (-200)",
		"insert v: ? -128  NULL NULL, ? 0  NULL NULL, ? 7  NULL NULL", "v")

	d.exec("SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES'")
	s.wantUndone(`INSERT INTO "v" VALUES (0, 1, '\' || 'n', NULL, 'A')`, `insert v: 0 1 \n NULL a`, "v")
	d.exec("SET GLOBAL sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'")
	s.wantSaid("DELETE FROM v", "sql_mode")
	if !*onMySQL {
		d.exec("SET GLOBAL sql_mode = 'SIMULTANEOUS_ASSIGNMENT'")
		s.wantUndone("UPDATE v SET i = 5, s = i WHERE id = 1", "update v: 1 1>5 a>1 NULL NULL", "v")
	}

	// In this zone the clocks go back at 1730613600, so that 01:30 comes twice.
	d.exec(`INSERT INTO mysql.time_zone VALUES (900, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Twice', 900);
		INSERT INTO mysql.time_zone_transition_type VALUES (900, 0, -14400, 1, 'EDT'), (900, 1, -18000, 0, 'EST');
		INSERT INTO mysql.time_zone_transition VALUES (900, 1710054000, 0), (900, 1730613600, 1);
		SET GLOBAL time_zone = 'Twice', GLOBAL sql_mode = DEFAULT, SESSION time_zone = '+00:00';
		CREATE TABLE z (id int PRIMARY KEY, at timestamp NULL);
		INSERT INTO z VALUES (1, '2024-11-03 05:30:00'), (2, '2024-11-03 06:30:00')`)
	s.wantUndone("DELETE FROM z", "delete z: 1 2024-11-03 01:30:00, 2 2024-11-03 01:30:00", "z")
	s.wantUndone("UPDATE z SET at = '2024-07-01 12:00'",
		"update z: 1 2024-11-03 01:30:00>2024-07-01 12:00:00, 2 2024-11-03 01:30:00>2024-07-01 12:00:00", "z")
}
