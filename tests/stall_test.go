package tests

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
	"github.com/xagent-fleet/xagent/tests/harness"
)

func TestDeeplyNestedArgumentsAreRefused(t *testing.T) {
	r := startAPIRig(t)
	session := r.ann.NewSession()
	for _, depth := range []int{61, 9_997, 20_000} {
		nested := `{"file_ref":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
		apiHolds(t, r.ann.Ask(session, "/tool file_read "+nested).Text, "more than 60 levels deep")
	}
	nested := `{"sql":` + strings.Repeat("[", 9_997) + strings.Repeat("]", 9_997) + "}"
	apiHolds(t, r.ann.Ask(session, "use db_query "+nested).Text, "more than 60 levels deep")
	apiHolds(t, r.ann.Ask(session, "hello").Text, "echo: hello")
}

func TestATurnEndsWithoutItsExecutor(t *testing.T) {
	t.Parallel()
	pg := harness.Postgres(t)
	url := pg.URL(pg.NewDatabase(t))
	executor := harness.NewProcess(t, harness.Binary(t, "server"), "executor")
	executor.Env = append(harness.DatabaseEnv(url), rpcToken)
	executor.Start()
	s := harness.StartServer(t, harness.ServerOptions{
		DatabaseURL: url,
		Model:       model.Start(t, obedientModel),
		Env:         []string{rpcToken, "XAGENT_EXECUTOR_ADDR=" + executor.Addr},
	})
	executor.Kill()

	const order = `use file_read {"file_ref":"file_1"}`
	abandoned, stopped := s.Admin.NewSession(), s.Admin.NewSession()
	s.Admin.Post(abandoned, order)
	s.Admin.Post(abandoned, "hello")
	s.Admin.Post(stopped, order)
	harness.Eventually(t, "the planned call", func() bool { return len(s.Admin.Messages(stopped)) > 1 })
	apiEqual(t, "after /stop", s.Admin.Ask(stopped, "/stop").Text, "Stopped.")

	apiEqual(t, "the answer to the next message", s.Admin.AwaitState(abandoned, "idle").Text, "echo: hello")
	messages := s.Admin.Messages(abandoned)
	apiHolds(t, messages[len(messages)-2].Text, "a step kept failing")
}
