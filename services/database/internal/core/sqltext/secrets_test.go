package sqltext

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// marked matches a secret in a test's statement, and the marks around it.
var marked = regexp.MustCompile(`(?s)«(.*?)»`)

func unmarked(text string) string { return marked.ReplaceAllString(text, "$1") }

func paramsOf(t *testing.T, list string) (params []json.RawMessage) {
	t.Helper()
	if list == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(list), &params); err != nil {
		t.Fatal(err)
	}
	return params
}

// wantHidden checks that all that is marked, and nothing else, is hidden. Parameters follow " <- ".
func wantHidden(t *testing.T, engine Engine, example string, refusal error) {
	t.Helper()
	sql, list, _ := strings.Cut(unmarked(example), " <- ")
	params := paramsOf(t, list)
	secrets := HideSecrets(sql, params, engine, "§")
	got := secrets.SQL
	if params != nil {
		hidden, _ := json.Marshal(secrets.Params)
		got += " <- " + string(hidden)
	}
	if want := marked.ReplaceAllString(example, "§"); got != want {
		t.Errorf("engine %d\n got %s\nwant %s", engine, got, want)
	}
	if err := CheckSecrets(sql, params, Dialect{Engine: engine}); !errors.Is(err, refusal) {
		t.Errorf("%s: the check gave %v, want %v", example, err, refusal)
	}
}

func TestSecretsOnEveryEngine(t *testing.T) {
	for _, example := range []string{
		"UPDATE u SET name = 'bo', password = '«x1»' WHERE id = 1234 AND role = 'admin'",
		"update u set u.Password_Hash='«it''s»', api_key = '«k»', 密码 = '«密»', userPwd = «123456»",
		`UPDATE u SET "password" = '«x1»'`,
		"SELECT * FROM u WHERE name = 'bo' AND (passwd <> '«a»' OR '«b»' = u.pwd OR md5('«c»') = password)",
		"SELECT 1 FROM u WHERE password IN ('«a»', '«b»') OR lower(password) = '«c»' OR password LIKE '«d»'",
		"UPDATE u SET password = CASE WHEN name = 'bo' THEN '«a»' ELSE sha2(concat(salt, '«b»'), 256) END, n = 'c'",
		"UPDATE u SET password = (SELECT password FROM u WHERE name = 'ann')",
		"UPDATE u SET (name, password) = ('bo', '«x1»'), n = 'c'",
		"SELECT 1 FROM u WHERE (name, password) IN (('bo', '«a»'), ('al', '«b»'))",
		"INSERT INTO u (name, password, note) VALUES ('bo', '«a»', 'n'), (f('a', 'b'), md5('«b»'), 'm') RETURNING 'r'",
		"INSERT INTO u (name, password) SELECT 'bo', '«a»' UNION ALL SELECT 'al', '«b»' FROM t WHERE s = 'c'",
		"INSERT INTO u SELECT 'bo' AS name, '«a»' AS password",
		"WITH v(name, password) AS (VALUES ('bo', '«a»')) SELECT * FROM v",
		"CREATE TABLE u (name text DEFAULT 'bo', password varchar(20) NOT NULL DEFAULT '«a»')",
		`UPDATE c SET doc = '{"user": "bo", "tags": ["x"], "smtp": {"password": "«a b»"}}'`,
		"UPDATE c SET doc = json_set(doc, '$.password', '«a»', '$.user', 'bo') WHERE doc->>'password' = '«b»'",
		"INSERT INTO c VALUES ('postgres://bo:«p%40s@s»@db:5432/x?sslpassword=«k»&user=bo')",
		"SELECT 1; UPDATE u SET password = '«a»'; DROP TABLE t",
		"UPDATE u SET password = '«never closed; DROP TABLE t»",
		"UPDATE u SET password = md5('«a»'",
		"\ufeffSET PASSWORD FOR bo = '«a»'",
		"CRAETE USER bo PASSWORD\u00a0'«a»'",
		"INSERT INTO u (name, password) VALUES ('a', '«y»'), ('b', '«1»')",
		"SELECT 1 FROM u WHERE password COLLATE c = '«a»'",
		"UPDATE u /* it is «hunter2» */ SET password = '«hunter2»' -- not password = '«old»\n, n = 1 -- «hunter2»",
		"UPDATE u SET password /* c */ = -- c\n '«a»'",

		"SELECT password, 'a' FROM u WHERE password IS NULL OR password = '' OR password LIKE '$2a$%' ORDER BY 1",
		"UPDATE u SET password_hint = 'pet', password_changed_at = '2024-01-01', has_password = 'maybe', pass = 'Y'",
		"UPDATE u SET password = old_password, compass = 'north', boarding_pass = 'A12', reset_password = 1",
		"SELECT 'password', 'a' FROM t WHERE kind = 'password' AND s IN ('password', 'b')",
		"INSERT INTO notes VALUES ('create user accounts with password reset', 'https://example.com:8080/a@b')",
		"INSERT INTO u (name, kind) VALUES ('password', 'a'), ('b', 'c')",
	} {
		for _, engine := range []Engine{PostgreSQL, MySQL, SQLite} {
			wantHidden(t, engine, example, nil)
		}
	}
}

func TestSecretsOnPostgreSQL(t *testing.T) {
	for _, example := range []string{
		"CREATE USER bo PASSWORD '«bo»'",
		`alter role "password" with login encrypted password E'«a\'b\\»' valid until '2030-01-01'`,
		"CREATE ROLE bo PASSWORD $t$«a'$$b»$t$ SUPERUSER",
		"CREATE ROLE bo PASSWORD U&'«!0061b»' UESCAPE '!' LOGIN",
		"CREATE ROLE bo PASSWORD '«a»'\n'«b»'",
		"CREATE ROLE bo PASSWORD E'«a»' -- it's\n'«\\'b»'",
		`CREATE ROLE bo PASSWORD '«a\»' SUPERUSER -- '`,
		`ALTER USER bo PASSWORD $1 <- ["«a»"]`,
		"CREATE USER bo IDENTIFIED BY '«a»'",
		"CREATE USER MAPPING FOR bo SERVER s OPTIONS (user 'bo', password '«a»', password_required 'false')",
		`ALTER USER MAPPING FOR bo SERVER s OPTIONS (SET "password" '«a»', ADD sslpassword '«b»')`,
		"CREATE SUBSCRIPTION s CONNECTION 'host=db password=«a;b» user=bo' PUBLICATION p",
		`ALTER SUBSCRIPTION s CONNECTION 'password = ''«a \'' b»'' host=db'`,
		"ALTER SYSTEM SET primary_conninfo = 'host=a,b password=«a,b»'",
		"SELECT dblink_connect('c', 'postgresql://bo:«a»@db/x')",
		"SELECT dblink_exec('host=db password=«a»', 'ALTER USER bo PASSWORD ''«b»''; DROP TABLE t', true)",
		`SELECT dblink_exec($1, $2) <- ["host=db password=«a»","ALTER USER bo PASSWORD '«b»' LOGIN"]`,
		"SELECT dblink_connect('host=' || h || ' password=' || '«a»') FROM servers",
		"UPDATE u SET password = crypt('«a»', gen_salt('bf', 10))",
		"SELECT pgp_sym_encrypt('card', '«k»', 'cipher-algo=aes')",
		"SELECT public.pgp_pub_decrypt(m, dearmor('«key»'), '«a»'), hmac('m', '«k»', 'sha256'), encode('a', 'hex')",
		"UPDATE u SET password = encode(digest('«a»' || salt, 'sha256'), 'hex')::varchar(1000) || '«b»'",
		`UPDATE u SET name = $2, password = $1::text WHERE id = $3 <- ["«a»","bo",7]`,
		`INSERT INTO u (doc) VALUES ($1) <- [{"password":"«a»","n":1}]`,
		"UPDATE u SET password = v.password FROM (VALUES (1, '«a»'), (2, '«b»')) AS v(id, password)",
		"MERGE INTO u USING s ON true WHEN NOT MATCHED THEN INSERT (name, password) VALUES ('bo', '«a»')",
		"SELECT set_config('app.password', '«a»', false), login(name => 'bo', password => '«b»')",
		"ALTER DATABASE d SET app.jwt_secret TO '«a»'",
		`UPDATE c SET doc = '{"password": "«a\"b»"}'`,
		"CALL set_password('bo', '«a»')",
		"DO $$ BEGIN CREATE USER bo PASSWORD '«a»'; DROP TABLE t; END $$",
		"DO LANGUAGE plpgsql 'BEGIN EXECUTE ''ALTER USER bo PASSWORD ''''«a''''''''b»''''''; END'",
		"DO $$ BEGIN EXECUTE format('CREATE ROLE %I PASSWORD %L', 'bo', '«it''s»'); END $$",
		"DO $$ DECLARE pw text := '«a b»'; BEGIN EXECUTE format('ALTER ROLE %I PASSWORD %L', who, pw); END $$",
		"DO $$ DECLARE u text := 'bo'; p text := '«a»'; " +
			"BEGIN EXECUTE format('ALTER ROLE %I PASSWORD %L', u, p); END $$",
		"DO $$ DECLARE v text; BEGIN v := '«a»'; EXECUTE 'ALTER ROLE bo PASSWORD ' || quote_literal(v); END $$",
		"DO $$ DECLARE v text = '«a»'; BEGIN UPDATE u SET password = crypt(v, gen_salt('bf')); END $$",
		"DO $$ DECLARE v text := '«a»'; n text := 'bo'; BEGIN INSERT INTO u (name, password) VALUES (n, v); END $$",
		"DO $$ BEGIN UPDATE u SET password = name WHERE name = 'bo'; END $$",
		"DO $$ BEGIN EXECUTE 'ALTER ROLE ' || quote_ident(who) || ' PASSWORD ' || quote_literal('«a»'); END $$",
		"DO $$ BEGIN EXECUTE 'ALTER ROLE bo PASSWORD ''' || '«a»''; DROP TABLE t; --' || ''''; END $$",
		"DO $$ BEGIN EXECUTE 'UPDATE u SET password = $2 WHERE name = $1' USING 'bo', '«a»'; END $$",
		"CREATE FUNCTION f() RETURNS void AS $f$ UPDATE u SET password=md5('«a»');DELETE FROM t $f$ LANGUAGE sql",
		"SELECT cron.schedule('0 0 * * *', $$ALTER USER bo PASSWORD '«a»'$$)",
		"COPY t FROM PROGRAM 'curl https://bo:«a1»@example.com/t.csv'",

		"ALTER USER bo PASSWORD NULL", "CREATE ROLE password LOGIN", "ALTER ROLE bo RENAME TO password",
		"COMMENT ON COLUMN u.password IS 'a bcrypt hash'", "SET password_encryption = 'scram-sha-256'",
		"COPY t FROM PROGRAM 'set password = $a$; reboot; $a$'",
		"SELECT dblink_exec('c', 'UPDATE u SET password=old;DROP/**/TABLE/**/t')",
		`UPDATE u SET password = "Legacy"`, "DO $$ BEGIN EXECUTE anything; END $$",
	} {
		wantHidden(t, PostgreSQL, example, nil)
	}
}

func TestSecretsOnMySQL(t *testing.T) {
	for _, example := range []string{
		`CREATE USER 'bo'@'%' IDENTIFIED BY '«a\'b»', al IDENTIFIED BY "«c""d»" PASSWORD EXPIRE COMMENT 'new'`,
		"ALTER USER bo IDENTIFIED WITH 'caching_sha2_password' BY '«a»' REPLACE '«b»' RETAIN CURRENT PASSWORD",
		"CREATE USER bo IDENTIFIED WITH mysql_native_password AS '«*AB»', al IDENTIFIED WITH p AS «0x24AB»",
		"CREATE USER bo IDENTIFIED VIA pam USING 'mariadb' OR ed25519 USING PASSWORD('«a»') OR p USING '«b»'",
		"GRANT EXECUTE ON d.* TO 'bo'@'h' IDENTIFIED BY PASSWORD '«*AB»' REQUIRE SUBJECT 'cn' WITH GRANT OPTION",
		"SET PASSWORD = '«a»' REPLACE '«b»'",
		"SET PASSWORD FOR 'bo'@'h' = PASSWORD('«a»')",
		"SET PASSWORD FOR bo = '«a»'",
		"SET PASSWORD TO RANDOM REPLACE '«a»'",
		"CHANGE MASTER TO MASTER_USER='r', MASTER_PASSWORD='«a»', MASTER_PORT=3306",
		"CHANGE REPLICATION SOURCE TO SOURCE_PASSWORD = '«a»' FOR CHANNEL 'c'",
		"START REPLICA USER='r' PASSWORD='«a»'",
		"CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (USER 'bo', PASSWORD '«a»', HOST 'h')",
		"CREATE TABLE f (a int) ENGINE=FEDERATED CONNECTION='mysql://bo:«a»@h:3306/d/t'",
		"CREATE TABLE f (a int) CONNECTION='DSN=d;UID=bo;PWD=«a b»;X=1' OPTION_LIST='user=bo,password=«c»,port=1'",
		`CREATE TABLE f (a int) ENGINE=SPIDER COMMENT='wrapper "mysql", user "bo", password "«a»"'`,
		"SELECT AES_DECRYPT(c, UNHEX(SHA2('«k»', 512))), ENCODE('m', '«k»'), ENCRYPT('«a»', 'sa')",
		"INSERT INTO u SET `password` = _utf8mb4'«a»' '«b»', n = 'c' ON DUPLICATE KEY UPDATE pwd = N'«d»'",
		"/*!50000 CREATE USER bo IDENTIFIED BY '«a»' */",
		"CREATE USER bo /*M!100000 IDENTIFIED BY */ '«a»'",
		`EXECUTE IMMEDIATE 'CREATE USER bo IDENTIFIED BY \'«a\\\'b»\''`,
		`EXECUTE IMMEDIATE 'UPDATE u SET name = ?, password = ?' USING 'bo', ? <- ["«a»"]`,
		`PREPARE s FROM CONCAT("SET PASSWORD FOR bo = ", QUOTE('«a»'))`,
		"BEGIN NOT ATOMIC DECLARE v text DEFAULT '«a»'; UPDATE u SET password = sha2(v, 256); END",
		"BEGIN NOT ATOMIC SET @v = '«a»'; EXECUTE IMMEDIATE CONCAT('CREATE USER bo IDENTIFIED BY ', QUOTE(@v)); END",
		"CREATE USER bo IDENTIFY BY '«a»'",
		`SET @sql = "CREATE USER bo IDENTIFIED BY '«a»'"`,
		`INSERT INTO u (name, note, password) VALUES (?, '?', ?), (?, ?, SHA1(?)) <- ["bo","«a»","al","n","«b»"]`,

		"CREATE USER bo IDENTIFIED BY RANDOM PASSWORD", "ALTER USER bo PASSWORD EXPIRE INTERVAL 1000 DAY",
		"CREATE USER bo IDENTIFIED WITH auth_socket AS 'root'", "SELECT password AS 'p', identified, n AS 'x' FROM u",
		"CREATE TABLE u (password text COMMENT 'a hash')", "SHOW VARIABLES LIKE 'validate_password%'",
	} {
		wantHidden(t, MySQL, example, nil)
	}
}

func TestSecretsOnSQLite(t *testing.T) {
	for _, example := range []string{
		"PRAGMA key = '«a»'", "PRAGMA main.rekey('«a»')", "ATTACH 'f.db' AS f KEY '«a»'",
		"SELECT 1 FROM u WHERE [password] IS '«a»'",
		`UPDATE u SET name = ?2, password = ?1 WHERE n = ? <- ["«a»","bo",1]`,
		`UPDATE u SET name = :n, note = :n, password = @p, pwd = $1 <- ["bo","«a»","«b»"]`,
	} {
		wantHidden(t, SQLite, example, nil)
	}
}

func TestWhatIsHiddenCannotRun(t *testing.T) {
	for _, c := range []struct {
		engine  Engine
		example string
		refusal error
	}{
		{PostgreSQL, "CREATE USER bo PASSWORD «hunter2!» LOGIN", errSecretQuoting},
		{PostgreSQL, `CREATE USER bo PASSWORD "«a b»"`, errSecretQuoting},
		{PostgreSQL, "CREATE USER bo PASSWORD '«it's mine»' LOGIN", errSecretQuoting},
		{PostgreSQL, "CREATE USER bo PASSWORD '«!'mine»' LOGIN", errSecretQuoting},
		{MySQL, "CREATE USER bo IDENTIFIED BY «‘a’»", errSecretQuoting},
		{PostgreSQL, "UPDATE u SET password = «‘a b’», n = 1", errSecretQuoting},
		{SQLite, `UPDATE u SET password = "«name»"`, errSecretQuoting},
		{PostgreSQL, "DO $$ DECLARE password text := '«DROP TABLE t»'; BEGIN EXECUTE password; END $$",
			errSecretMayRun},
		{PostgreSQL, "DO $$ DECLARE pw text := '«a»'; BEGIN EXECUTE format('DO %L', pw); END $$",
			errSecretMayRun},
		{PostgreSQL, "DO $$ DECLARE pw text := '«a»'; BEGIN EXECUTE 'SELECT ''' || pw || ''''; END $$",
			errSecretMayRun},
		{PostgreSQL, "DO $$ BEGIN EXECUTE substr('SET password = ''«DROP TABLE t»''', 17, 12); END $$",
			errSecretMayRun},
		{PostgreSQL, "DO $$ # password = '«\nrun()\n#»' $$ LANGUAGE plpython3u", errSecretMayRun},
		{PostgreSQL, `SELECT dblink_exec('c', $1) WHERE password = $1 <- ["«DROP TABLE t»"]`, errSecretMayRun},
		{PostgreSQL, "COPY t FROM PROGRAM 'curl https://bo:«$(reboot)»@example.com'", errSecretMayRun},
		{PostgreSQL, `DO $$ BEGIN SET standard_conforming_strings = off;
			EXECUTE $q$SELECT '\', password = '«; DROP TABLE t; --»'$q$; END $$`, errSecretMayRun},
		{PostgreSQL, "SELECT cron.schedule('@daily', $$DO 'DECLARE pw text := ''«a»''; BEGIN EXECUTE pw; END'$$)",
			errSecretMayRun},
		{PostgreSQL, "SELECT xpath_table('id', 's', 't', '/a', 'password=«a;reboot»')", errSecretMayRun},
		{MySQL, "BEGIN NOT ATOMIC SET @pwd = '«DROP TABLE t»'; EXECUTE IMMEDIATE @pwd; END", errSecretMayRun},
		{MySQL, "UPDATE u SET n = 1 /*!999999 , password = '« */, admin = 1 -- »'", errSecretExtent},
	} {
		wantHidden(t, c.engine, c.example, c.refusal)
	}
}

func TestSecretsUnderAnotherSQLMode(t *testing.T) {
	plain, ansi := Dialect{Engine: MySQL, NoBackslashEscapes: true}, Dialect{Engine: MySQL, ANSIQuotes: true}
	for _, c := range []struct {
		dialect      Dialect
		sql, shown   string
		wantsRefusal bool
	}{
		{plain, `UPDATE u SET password = 'a\', admin = 1 -- '`, "UPDATE u SET password = '§'", true},
		{plain, `UPDATE u SET password = 'a\b'`, "UPDATE u SET password = '§'", false},
		{plain, `UPDATE u SET dir = 'C:\', password = 'a'`, `UPDATE u SET dir = 'C:\', password = '§'`, false},
		{ansi, `UPDATE u SET password = "name"`, `UPDATE u SET password = "§"`, true},
		{ansi, `UPDATE "u" SET "password" = 'a'`, `UPDATE "u" SET "password" = '§'`, false},
	} {
		shown := HideSecrets(c.sql, nil, MySQL, "§").SQL
		err := CheckSecrets(c.sql, nil, c.dialect)
		if shown != c.shown || (err != nil) != c.wantsRefusal {
			t.Errorf("%s is shown as %s, and the check gave %v", c.sql, shown, err)
		}
	}
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		engine    Engine
		sql, want string
	}{
		{PostgreSQL, `ALTER USER bo PASSWORD E'\x61\142\u00e9\uD83D\uDE00\n\''`, "abé😀\n'"},
		{PostgreSQL, `ALTER USER bo PASSWORD U&'d\0061t\+000061\\'`, `data\`},
		{PostgreSQL, "ALTER USER bo PASSWORD 'hun'\n'ter2'", "hunter2"},
		{PostgreSQL, "DO 'BEGIN ALTER USER bo PASSWORD ''it''''s''; END'", "it's"},
		{PostgreSQL, "SELECT dblink_connect('postgres://bo:p%40ss@db')", "p@ss"},
		{MySQL, `SET PASSWORD = 'a\\b\%\"'`, `a\b\%"`},
	} {
		if got := HideSecrets(c.sql, nil, c.engine, "§").Spellings; !slices.Contains(got, c.want) {
			t.Errorf("%s gave %q, want %q", c.sql, got, c.want)
		}
	}
}

func TestAnyPasswordIsHiddenWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	quote := func(engine Engine, text string) string {
		if engine == MySQL {
			return "'" + strings.NewReplacer(`\`, `\\`, "'", pick(r, `\'`, "''")).Replace(text) + "'"
		}
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	for range 3000 {
		d := pick(r, dialects[:3]...)
		password := "pw" + noise(r)
		before, after := "UPDATE u SET password"+gap(r, d)+"="+gap(r, d), gap(r, d)+", admin = 1"
		sql, want := before+quote(d.Engine, password)+after, before+"'§'"+after
		if d.Engine != SQLite && r.IntN(2) == 0 {
			verb := map[Engine]string{PostgreSQL: "DO ", MySQL: "EXECUTE IMMEDIATE "}[d.Engine]
			double := strings.NewReplacer("'", "''")
			if d.Engine == MySQL {
				double = strings.NewReplacer("'", "''", `\`, `\\`)
			}
			sql, want = verb+"'"+double.Replace(sql)+"'", verb+"'"+double.Replace(want)+"'"
		}
		got := HideSecrets(sql, nil, d.Engine, "§")
		known := slices.Contains(got.Written, password) || slices.Contains(got.Spellings, password)
		if got.SQL != want || !known || CheckSecrets(sql, nil, d) != nil {
			t.Fatalf("%+v: %q gave %q", d, sql, got)
		}
	}
}

// Each of these would take minutes if the search went over the text again for each piece.
func TestTheSearchEndsOnRepetitiveText(t *testing.T) {
	params := []json.RawMessage{json.RawMessage(`"` + strings.Repeat("x", 1<<20) + `"`)}
	for _, piece := range []string{
		"crypt(", "password = (", "password = CASE ", "(password) VALUES ", "'password' ", "password || ", "pwd.",
		"concat('a', ", "dblink(", "(password) SELECT ", "password = $1, ", "(password),", "IDENTIFIED BY+", "pwd::",
	} {
		sql := strings.Repeat(piece, 50_000/len(piece))
		shown := HideSecrets(sql, params, PostgreSQL, "§").SQL
		if shown == "§" && CheckSecrets(sql, params, Dialect{}) == nil {
			t.Errorf("%q was hidden whole, and may run", piece)
		}
	}
	rows := strings.Repeat(", ('bo', crypt('«a»', gen_salt('bf')))", 5000)
	wantHidden(t, PostgreSQL, "INSERT INTO u (name, password) VALUES ('al', NULL)"+rows, nil)
}

func FuzzHideSecrets(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		var b strings.Builder
		for range r.IntN(14) {
			b.WriteString(pick(r, " password ", "=", "(", ")", ",", " VALUES ", "DO ", " EXECUTE ", "format(",
				"'%L'", "||", "$1", "?", "U&", " UESCAPE ", "CREATE USER a ", " IDENTIFIED BY ",
				"'a://b:c@d'", " CASE ", "::", noise(r)))
		}
		f.Add(b.String(), noise(r))
	}
	f.Fuzz(func(t *testing.T, sql, param string) {
		raw, _ := json.Marshal(param)
		params := []json.RawMessage{raw}
		for _, d := range dialects {
			got := HideSecrets(sql, params, d.Engine, "§")
			_ = CheckSecrets(sql, params, d)
			if len(got.Written) == 0 && got.SQL != sql || !json.Valid(got.Params[0]) {
				t.Fatalf("%+v: %q gave %q", d, sql, got)
			}
		}
	})
}
