package shelltext

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// In the cases, «…» marks what must be hidden.
var (
	marked = regexp.MustCompile(`«[^»]*»`)
	unmark = strings.NewReplacer("«", "", "»", "")
)

func wantHidden(t *testing.T, text string, spans []Span) {
	t.Helper()
	if got := Hide(unmark.Replace(text), spans); got != marked.ReplaceAllString(text, protocol.Hidden) {
		t.Errorf("%s\n\tgave %s", text, got)
	}
}

func TestMarkedPasswordsAreFound(t *testing.T) {
	for _, command := range []string{
		`echo «pw» | sudo -S systemctl restart nginx`,
		`echo '«p w;$x»' | sudo -kS -p '' -u app ls && id`,
		`printf '%s\n' "«p\"w»" | /usr/bin/sudo --stdin ls`,
		`echo «pw» | sudo -S bash -c 'cat /etc/hosts'`,
		`echo «pw-1» | sudo -S tee /etc/motd`,
		`sudo -S ls <<< «pw»`,
		"sudo -S ls <<EOF\n«p w»\nEOF\nid",
		`sshpass -p «pw» ssh -p 2222 db 'mysql -p«pw2» -e "select 1"'`,
		`sshpass -p'«p w»' scp -p a b:`,
		`mysql -uroot -p«pw» shop; mysqldump -p'«it'\''s»' shop | gzip`,
		`sudo -u mysql timeout 5 mariadb --password="«p w»"`,
		`docker exec -it mysql mysql -p«密码»`,
		`docker run --name mysql -p3306:3306 -e MYSQL_ROOT_PASSWORD=«pw» mysql`,
		`kubectl exec db-0 -- sh -c "PGPASSWORD='«pw»' psql"`,
		`PGPASSWORD=«pw» psql; export DB_PASS="«p w»"; env MYSQL_PWD=«pw» mysql`,
		`PW='«p w»'; mysql -p"$PW"`,
		`x=$(mysql -p«pw» -e 'select 1')`,
		`if true; then tool --db-password «pw» --password-file f; fi`,
		`git clone https://bo:«p%40w»@git.example/x.git`,
		`DATABASE_URL='postgres://bo:«p@w;x»@db/shop' ./migrate`,
		`curl -u bo:«pw» -d 'user=bo&password=«pw1»&x=1' -d '{"password": "«pw2»"}' https://x.example`,
		`echo 'bo:«p:w»' | sudo chpasswd`,
		`printf 'ann:«a»\nbo:«b»\n' | chpasswd`,
		"chpasswd <<'EOF'\nann:«$(a)»\nEOF",
		"cat <<EOF | chpasswd\nann:«a»\nEOF",
		`echo -e "«pw»\n«pw»" | passwd bo; (echo «a»; echo «a») | smbpasswd -s bo`,
		`echo «pw» | docker login -u bo --password-stdin`,
		`redis-cli -a «pw» ping; htpasswd -bc f bo «pw»; openssl rsa -passin pass:«pw1» -key k`,
		`mysql -e "CREATE USER 'bo'@'%' IDENTIFIED BY '«p w»'; DROP TABLE t"`,
		`sudo -u postgres psql -c "ALTER ROLE bo WITH PASSWORD '«pw»'"`,
		`CREATE USER 'bo'@'%' IDENTIFIED BY '«p w»';`,
		`mysql -p«pw»; echo "unclosed --password=«pw-1»`,
		`for x in (seq 3); mysql -p'«pw-1»'; end`,
		`mysql -p"«ab»$(id)«cd»"`,
		`mysql -e "SET PASSWORD FOR 'bo'@'%' = '«p w»'; CHANGE MASTER TO MASTER_USER='r', MASTER_PASSWORD='«pw»'"`,
		"mysql -e 'CREATE USER `bo`@\"%\" IDENTIFIED BY \"«p w»\"'",
		`PW=«pw-1»; mysql -e "ALTER USER bo IDENTIFIED BY '$PW'"`,
		`PW='«p w»'; mysql -p"$PW" <dump.sql; python3 app.py --password "$PW"`,
		`AWS_SECRET_ACCESS_KEY=«/Xk3/aB9» aws s3 ls; mysql -p«yes»; tool --secret «pw»`,
		"cat >.env <<EOF\nDB_USER=bo\nDB_PASSWORD=«pw-1»\nexport API_KEY='«k3y»'\nEOF",
		`curl -H 'Authorization: Bearer «k3y.x»' https://x.example`,
	} {
		wantHidden(t, command, InCommand(unmark.Replace(command), "").Command)
	}
}

func TestWhatRunsOrExpandsStaysInView(t *testing.T) {
	for _, command := range []string{
		`mkdir -pv a; ssh -p2222 db; find / -user mysql -print; sudo -u mysql mkdir -pv a; mysql -p shop`,
		`psql --password shop; wget --ask-password x; adduser --disabled-password bo; PWD=/tmp SUDO_ASKPASS=/x id`,
		`mysql -p"$(rm -rf x)" --password=$PW; PGPASSWORD=` + "`id`" + ` psql; curl https://a:$(id)@b`,
		`sshpass -p {x,rm,-rf,y} ssh; sshpass -p * ssh; sshpass -p /usr/bin/re* ssh`,
		`echo 'rm -rf x' | sudo -S sh; echo reboot | sudo -S -i; echo 'bo ALL=ALL' | sudo -S tee -a sudoers`,
		`echo 'rm -rf x' | su; echo data | sudo tee f; cat f | sudo -S ls`,
		`PASSWORD='rm -rf x'; $PASSWORD`,
		`PASSWORD=halt2; eval "$PASSWORD"`,
		`PASSWORD='rm -rf x'; bash -c "$PASSWORD"`,
		`PASSWORD='rm -rf x' sh -c '$PASSWORD'`,
		`printf '%s ' '--password=x; rm -rf y' | tr a a | sh`,
		`python3 -c "password=__import__('os').system('id')"`,
		`mysql -e "select 'password ', drop_it(), 'x'"`,
		"chpasswd <<EOF\nbo:$(id)\nEOF",
		`TOKEN='import os; os.remove("x")'; python3 -c "$TOKEN"`,
		`PASS='drop table t'; mysql -e "$PASS"`,
		`PASS='drop table t'; echo "$PASS" | psql`,
		`PASS='rm -rf x'; trap "$PASS" EXIT`,
		`PASS='rm -rf x'; find . -exec $PASS \;`,
		`mysql -e 'set @a = "identified by ", @b = drop_it(), @c = "x"'`,
		"psql <<'EOF'\ncreate table t as select 1 \"password '\", drop_it() \"'\"\nEOF",
		`TOKEN=/home; rm -rf "$TOKEN"`,
		"tee app.py <<EOF\nconnect(\n    password=args.password\n)\nEOF",
	} {
		if found := InCommand(command, ""); len(found.Command) > 0 {
			t.Errorf("%s\n\tgave %s", command, Hide(command, found.Command))
		}
	}
	const reparsed = `ssh db mysql '-p«x»; rm -rf y'`
	wantHidden(t, reparsed, InCommand(unmark.Replace(reparsed), "").Command)
}

// The server takes each hidden value out of a whole session, where these would stand for much else.
func TestOrdinaryValuesStayInView(t *testing.T) {
	for _, command := range []string{
		`PASS=0; FAIL=0; x264 --pass 2 in.y4m`,
		`docker run -e MYSQL_ALLOW_EMPTY_PASSWORD=yes mysql; helm install x --set auth.use_password=False`,
		`grep -rE 'password=.*' /etc`,
		`PASSWD=/etc/passwd OLD_PWD=/tmp tool --token ./token.txt`,
		`docker service create --secret db nginx; gcloud secrets versions access 1 --secret=orders`,
	} {
		wantHidden(t, command, InCommand(command, "").Command)
	}
}

func TestStandardInput(t *testing.T) {
	for command, stdin := range map[string]string{
		"sudo -S ls":            "«p w»\r\nrest",
		"sudo chpasswd":         "ann:«a»\nbo:«b»",
		"ssh db sudo -S id":     "«pw»\n",
		"psql":                  "select 1;\ncreate role bo login password '«pw»';",
		"sudo -S bash":          "rm -rf x\n",
		"bash; sudo -S true":    "rm -rf x\n",
		"cat >notes":            "pw\n",
		"echo $X | sudo -S tee": "pw\n",
	} {
		wantHidden(t, stdin, InCommand(command, unmark.Replace(stdin)).Stdin)
	}
}

func TestKeysThatEditTheLine(t *testing.T) {
	for _, keys := range []string{
		"mysql -p«pw!»\r",
		"mysql -p'«pw!!»'\n",
		"mysql -p«pw»!!\n",
		"PGPASSWORD='\x15rm -rf x\n'",
		"PGPASSWORD='; rm -rf x; '\x01'\x05'\n",
	} {
		wantHidden(t, keys, InKeys(unmark.Replace(keys)).Command)
	}
}

// checkSpans holds for any text: the spans are in order and inside it, and hide no line break.
func checkSpans(t *testing.T, command, stdin string) {
	found := InCommand(command, stdin)
	check := func(text string, spans []Span) {
		end := 0
		for _, span := range spans {
			if span.From < end || span.To <= span.From || span.To > len(text) {
				t.Fatalf("%q gave %v", text, spans)
			}
			if strings.Contains(strings.ReplaceAll(text[span.From:span.To], "\\\n", ""), "\n") {
				t.Fatalf("%q has a line break in %v", text, span)
			}
			end = span.To
		}
	}
	check(command, found.Command)
	check(stdin, found.Stdin)
	check(command, InKeys(command).Command)
}

func TestProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split(
		"mysql |-p|sudo -S |echo |printf |%s|ssh h |sh -c |PGPASSWORD=|chpasswd|a:|x1|é| |'|\"|\\|`|"+
			"$(|)|$|\n|;|<<E\n|\nE\n|<<<|--password|=|htpasswd -b|://a:|@", "|")
	parts = append(parts, " | ")
	for range 3000 {
		var command strings.Builder
		for range random.IntN(14) {
			command.WriteString(parts[random.IntN(len(parts))])
		}
		checkSpans(t, command.String(), "a:b\nc")

		// A substitution stays in view, wherever the shell would run it.
		live := "mysql -p" + []string{"", "x1", `"x"`, "'x'"}[random.IntN(4)] + "$(live) " + command.String()
		if shown := Hide(live, InCommand(live, "").Command); !strings.Contains(shown, "(live)") {
			t.Fatalf("%q gave %q", live, shown)
		}
	}
}

func FuzzInCommand(f *testing.F) {
	f.Add(`echo 'a' | ssh h "sudo -S mysql -p\"b\""`, "c\n")
	f.Fuzz(checkSpans)
}

func TestPasswordsInFilesAreFoundAndCodeStaysInView(t *testing.T) {
	for _, content := range []string{
		"DB_PASSWORD=«pw-a»\r\nexport API_KEY='«k3y»'\n",
		"db:\n  password: «s3cret»\n  admin-password: \"«pw-a»\" # old\n  port: 5432\n",
		"environment:\n  - POSTGRES_PASSWORD=«s3cret»\n",
		"[client]\npassword = «s3cret»\nspring.datasource.password = '«pw-a»'\n",
		`{"user": "bo", "password": "«pw-a»"}`,
		"url: postgres://bo:«s3cret»@db/shop\n",
		"password: ${DB_PW1}\npassword: /run/secrets/db1\nuse_password: true\npassword:\n  min: 12\n",
		"self.password = new_password\npassword = read(1)\n  password=args.password\ntoken: a1 && rm x\n",
	} {
		wantHidden(t, content, InFile(unmark.Replace(content)).Stdin)
	}
}
