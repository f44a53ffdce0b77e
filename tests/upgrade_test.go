package tests

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/xagent-fleet/xagent/services/telegram/telegramtest"
	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/testbed/sshd"
	"github.com/xagent-fleet/xagent/tests/harness"
)

// upgradeRig is today's server and connectors, on a copy of what an earlier version wrote.
type upgradeRig struct {
	t      *testing.T
	data   upgradeData
	edits  upgradeEdits
	server *harness.Process
	model  *model.Server
	chat   *telegramtest.Chat
	// shop is the SQLite file that the database connector serves.
	shop string
}

func TestUpgradeOpensAnEarlierDatabase(t *testing.T) {
	t.Parallel()
	for _, data := range upgradeDataSets(t) {
		t.Run(data.format()+"/"+data.engine(), func(t *testing.T) {
			t.Parallel()
			r := newUpgradeRig(t, data)
			r.copyDatabase()
			r.checkEverything()
		})
	}
}

func TestUpgradeRestoresAnEarlierBackup(t *testing.T) {
	t.Parallel()
	for _, data := range upgradeDataSets(t) {
		for _, engine := range []string{"sqlite", "postgres"} {
			t.Run(data.format()+"/"+data.engine()+" into "+engine, func(t *testing.T) {
				t.Parallel()
				r := newUpgradeRig(t, data)
				if engine == "postgres" {
					r.usePostgres()
				}
				backup := r.edits.backup(t, data.read(t, "xagent.backup"))
				harness.Must(t, os.WriteFile(filepath.Join(r.server.Dir, "xagent.backup"), backup, 0o600))
				backupRuns(t, r.server, "restore", "--resume", "xagent.backup")
				r.checkEverything()
			})
		}
	}
}

// An upgrade starts with a backup, which today's binary may take before it has migrated anything.
// A restore without --resume then has to end the work that the earlier version left unfinished.
func TestUpgradeBacksUpAnEarlierDatabase(t *testing.T) {
	t.Parallel()
	for _, data := range upgradeDataSets(t) {
		t.Run(data.format()+"/"+data.engine(), func(t *testing.T) {
			t.Parallel()
			r := &upgradeRig{t: t, data: data, server: newUpgradeServer(t, data)}
			r.edits.urls = map[string]string{}
			for _, stored := range data.URLs {
				r.edits.urls[stored] = stored // nothing is started, so nothing connects to them
			}
			r.copyDatabase()
			backupRuns(t, r.server, "backup", "before.backup")
			out := backupRuns(t, r.server, "restore", "--replace", "before.backup")
			apiHolds(t, out, "Approvals withdrawn: 3", "Turns stopped: 3")
			r.checkAuditChain()
		})
	}
}

func newUpgradeServer(t *testing.T, data upgradeData) *harness.Process {
	t.Helper()
	server := harness.NewProcess(t, harness.Binary(t, "server"), "start")
	server.Env = []string{"XAGENT_FILE_RETENTION_DAYS=0"}
	data.unpack(t, "secret.key", filepath.Join(server.Dir, "data", "secret.key"))
	return server
}

// newUpgradeRig starts the fakes and the connectors. The server has no database yet, and is not started.
func newUpgradeRig(t *testing.T, data upgradeData) *upgradeRig {
	t.Helper()
	r := &upgradeRig{t: t, data: data, server: newUpgradeServer(t, data)}
	r.model = model.Start(t, obedientModel, model.WithKey(data.ModelKey))
	r.edits = upgradeEdits{
		shift:           time.Now().UnixMilli() - data.WrittenAt,
		expiringColumns: append([]string{upgradeGrantTime}, data.ExpiringColumns...),
		urls: map[string]string{
			data.URLs["model"]:    r.model.OpenAIURL(),
			data.URLs["database"]: r.startDatabase().URL,
			data.URLs["telegram"]: r.startTelegram().URL,
			data.URLs["ssh"]:      r.startSSH().URL,
		},
	}
	return r
}

// connector prepares a connector with its stored state, and its stored config with the variables filled in.
func (r *upgradeRig) connector(name string, variables map[string]string) *harness.Process {
	stored := string(r.data.read(r.t, "connectors/"+name+"/config.yml"))
	config := os.Expand(stored, func(variable string) string { return variables[variable] })
	connector := harness.NewConnector(r.t, name, config)
	connector.Env = nil // the config has the API key
	r.data.unpack(r.t, "connectors/"+name+"/state", filepath.Join(connector.Dir, "data", name))
	return connector
}

func (r *upgradeRig) startDatabase() *harness.Process {
	connector := r.connector("database", nil)
	r.shop = filepath.Join(connector.Dir, "shop.db")
	const setup = "CREATE TABLE notes (text TEXT, password TEXT); INSERT INTO notes (text) VALUES ('teapot')"
	_, err := openSQLiteFile(r.t, r.shop).Exec(setup)
	harness.Must(r.t, err)
	connector.Start()
	return connector
}

func (r *upgradeRig) startTelegram() *harness.Process {
	fake := telegramtest.Start(r.t)
	bot := fake.AddBot()
	bot.SetToken(r.data.BotToken)
	r.chat = bot.AddChatWith(telegramtest.User{ID: r.data.ChatID, Name: "Owner"})
	// Telegram counts on from the ids that the earlier version has seen.
	bot.RestartUpdateIDs(900_001_000)
	r.chat.SkipMessageIDs(1000)
	connector := r.connector("telegram", map[string]string{"TELEGRAM_URL": fake.URL})
	connector.Start()
	return connector
}

func (r *upgradeRig) startSSH() *harness.Process {
	host := sshd.Start(r.t, sshd.Options{})
	connector := r.connector("ssh", map[string]string{"SSH_PORT": strconv.Itoa(host.Port), "SSH_USER": host.User})
	host.InstallKey(connector.Dir, "web1")
	connector.Start()
	return connector
}

// usePostgres gives the server an empty database, and returns its name.
func (r *upgradeRig) usePostgres() string {
	pg := harness.Postgres(r.t)
	name := pg.NewDatabase(r.t)
	r.server.Env = append(r.server.Env, "XAGENT_DATABASE_URL="+pg.URL(name), "XAGENT_SECRET_KEY_FILE=data/secret.key")
	return name
}

// copyDatabase gives the server the stored database, on the engine that it was written on.
func (r *upgradeRig) copyDatabase() {
	if r.data.engine() == "postgres" {
		name := r.usePostgres()
		harness.Postgres(r.t).Exec(r.t, name, string(r.data.read(r.t, "xagent.sql.gz")))
		harness.Postgres(r.t).Exec(r.t, name, r.edits.sql())
		return
	}
	path := filepath.Join(r.server.Dir, "data", "xagent.db")
	r.data.unpack(r.t, "xagent.db.gz", path)
	db := openSQLiteFile(r.t, path)
	_, err := db.Exec(r.edits.sql())
	harness.Must(r.t, err)
	harness.Must(r.t, db.Close())
}
