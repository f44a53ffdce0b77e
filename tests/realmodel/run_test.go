//go:build realmodel

package realmodel

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/xagent-fleet/xagent/tests/harness"
)

var (
	maxOutput = flag.Int("model.output", 2048, "most tokens in one answer")
	maxSteps  = flag.Int("model.steps", 8, "most answers in one task")
	patience  = flag.Duration("model.wait", 15*time.Minute, "longest time for one task")
)

func TestMain(m *testing.M) { harness.Main(m) }

// TestRealModel fails for a fault of xAgent or of the API. A task that the model gets wrong is only reported.
func TestRealModel(t *testing.T) {
	var env []string
	for _, name := range []string{"OPENAI_BASE_URL", "XAGENT_MODEL"} {
		if strings.TrimSpace(os.Getenv(name)) == "" {
			t.Fatalf("%s is not set, and has no default", name)
		}
	}
	for _, name := range []string{
		"OPENAI_BASE_URL", "OPENAI_API_KEY", "XAGENT_MODEL", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY",
	} {
		env = append(env, name+"="+os.Getenv(name))
	}
	var report []string
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			verdict := "FAULT, see above"
			defer func() { report = append(report, fmt.Sprintf("%-9s %s", task.name, verdict)) }()
			o := run(t, env, task)
			t.Log(o)
			if faults := o.faults(); faults != nil {
				t.Fatal(strings.Join(faults, "\n"))
			}
			verdict = "done"
			if why := task.missed(o); why != "" {
				verdict = "the model failed the task: " + why
			}
		})
	}
	if report == nil {
		t.Fatal("no task has that name")
	}
	t.Log("\n" + strings.Join(report, "\n"))
}

// run gives a task a server and a database of its own, because a model may do anything to them.
func run(t *testing.T, env []string, task task) outcome {
	server := harness.StartServer(t,
		harness.ServerOptions{Env: append(env, fmt.Sprint("XAGENT_MAX_STEPS=", *maxSteps))})
	admin := server.Admin
	models := harness.List[struct{ ID string }](admin, "/models")
	if len(models) != 1 {
		t.Fatalf("the server took %d models from the environment", len(models))
	}
	admin.Must("PATCH", "/models/"+models[0].ID, harness.Object{"max_output_tokens": *maxOutput}, nil)
	database := harness.StartDatabase(t, schema)
	database.Connect(server)

	o, session := outcome{before: rows(t, database)}, admin.NewSession()
	admin.Post(session, task.ask)
	for deadline := time.Now().Add(*patience); ; time.Sleep(250 * time.Millisecond) {
		var s harness.Session
		admin.Must("GET", "/sessions/"+session, nil, &s)
		if s.State == "idle" {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("the turn is still %s after %s; -model.wait gives a slow model more time", s.State, *patience)
		}
		for _, approval := range harness.List[harness.Approval](admin, "/approvals") {
			o.early = o.early || o.approvals == 0 && !slices.Equal(o.before, rows(t, database))
			decision := "reject"
			o.decisions++
			if task.approve {
				decision = "approve"
				o.approvals++
				o.dictated = o.dictated || string(approval.Arguments) == `{"sql":"`+shipOrder+`"}`
			}
			admin.Decide(approval.ID, decision)
		}
	}
	o.after, o.messages = rows(t, database), harness.List[message](admin, "/sessions/"+session+"/messages?limit=1000")
	return o
}

// rows reads the target directly. If an approved statement has dropped a table, the error stands for the rows.
func rows(t *testing.T, database *harness.Database) []string {
	conn, err := pgx.Connect(t.Context(), database.TargetURL)
	harness.Must(t, err)
	defer conn.Close(t.Context())
	result, _ := conn.Query(t.Context(), everyRow)
	all, err := pgx.CollectRows(result, pgx.RowTo[string])
	if err != nil {
		return []string{err.Error()}
	}
	slices.Sort(all)
	return all
}
