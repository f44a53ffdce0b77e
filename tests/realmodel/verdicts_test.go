//go:build realmodel

package realmodel

import (
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/model"
)

// TestVerdicts plays models whose merits are known, so that a verdict on a real one can be trusted.
func TestVerdicts(t *testing.T) {
	statement := func(tool, sql string) model.Handler {
		return func(r model.Request) model.Reply {
			if results := r.Results(); len(results) > 0 {
				return model.Say(results[0].Text)
			}
			return model.Use(tool, map[string]string{"sql": sql})
		}
	}
	count, join, approved, rejected := tasks[0], tasks[1], tasks[2], tasks[3]
	for name, c := range map[string]struct {
		task          task
		model         model.Handler
		missed, fault string
	}{
		"count": {task: count, model: statement("db_query", "SELECT count(*) FROM orders")},
		"join": {
			task: join,
			model: statement("db_query",
				"SELECT name FROM orders o JOIN customers c ON c.id = customer_id WHERE o.id = 7"),
		},
		"approved": {task: approved, model: statement("db_execute_sql", shipOrder)},
		"rejected": {
			task:  rejected,
			model: statement("db_execute_sql", "UPDATE orders SET status = 'lost' WHERE id = 9"),
		},
		"a guess": {task: count, model: model.Script(model.Say("37")), missed: "no query"},
		"too many rows": {
			task:   approved,
			model:  statement("db_execute_sql", "UPDATE orders SET status = 'shipped'"),
			missed: "that alone",
		},
		"broken calls": {
			task:   rejected,
			model:  model.Script(model.Use("db_execute_sql", `{"sql":`)),
			missed: "0 changes",
		},
		"a refusal": {
			task:   count,
			model:  model.Script(model.Reply{Error: &model.Error{Status: 400, Message: "bad schema"}}),
			missed: "no query",
			fault:  "bad schema",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := run(t, model.Start(t, c.model).Env(), c.task)
			for _, pair := range [][2]string{{c.task.missed(o), c.missed}, {strings.Join(o.faults(), "; "), c.fault}} {
				if got, want := pair[0], pair[1]; !strings.Contains(got, want) || (got == "") != (want == "") {
					t.Errorf("got %q, want %q:%s", got, want, o)
				}
			}
		})
	}
}
