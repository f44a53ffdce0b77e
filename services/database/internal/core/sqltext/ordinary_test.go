package sqltext

import "testing"

// The host removes whatever is hidden from the call's result and from the conversation,
// so a comma or a common word that is taken for a secret alters both.
func TestOrdinaryTextIsNotHidden(t *testing.T) {
	for _, example := range []string{
		`UPDATE forms SET fields = '["password", "email"]'`,
		`UPDATE forms SET doc = '{"required": ["name", "password", "email"], "secret": {"level": 2}}'`,
		`SELECT 1 FROM c WHERE doc = '{"password": null, "secret": true, "pass": 3, "name": "bo"}'`,
		`SELECT 1 FROM c WHERE doc = '{"secret": "no", "pass": "failed"}'`,
		`UPDATE c SET doc = '{"n": 1, "password" : "«a»", "pwd": «123456», "note": "my password", "to": "bo"}'`,
		`UPDATE c SET doc = '{"url":"http://shop:3000","owner":"bo@example.com"}'`,
		"INSERT INTO c VALUES ('http://shop:3000?owner=bo@example.com', 'mysql://bo:«3000»@db', 'pass=3;fail=2')",
		"UPDATE u SET password = md5(concat(name, ':', '«a»', ' - '))",
		"UPDATE u SET password = '!' WHERE password IN ('*', '********', ' ', '«!@#$%»')",
		"SELECT 1 FROM u WHERE typeof(password) = 'text' OR char_length(password) = 1024 OR md5(password) = '«a»'",
		`SELECT 1 FROM u WHERE length(password) = ? OR pass = ? OR user_pwd = ? <- [32,2,"«123»"]`,
		"SELECT * FROM exams WHERE pass IN ('Pass', 'fail', 'passed', 'pending', '合格') AND pwd = 'Y'",
		"SELECT name, 'hidden' AS password, coalesce(secret, 'unset') AS secret FROM u",
		"SELECT name, if(pwd = '', 'empty', 'set') AS pwd, upper(md5('«a»')) AS password FROM u",
		"CREATE TABLE u (password text DEFAULT NULL CHECK (password <> name), name text NOT NULL DEFAULT 'guest')",
		"SELECT 1 FROM u -- the password's age is in days",
		"INSERT INTO tasks VALUES ('Change the password''s expiry date')",
		`INSERT INTO user_password ("id", "hash") SELECT 1, h FROM old`,
		`CREATE TABLE IF NOT EXISTS main.user_password ("id" int, "hash" text)`,
	} {
		for _, engine := range []Engine{PostgreSQL, MySQL, SQLite} {
			wantHidden(t, engine, example, nil)
		}
	}
}
