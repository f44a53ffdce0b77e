package planner

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	pb "github.com/xagent-fleet/xagent/proto/xagent/v1"
	"github.com/xagent-fleet/xagent/testbed/model"
)

// piece is one fragment of a call in a chat stream.
type piece struct {
	index               int
	id, name, arguments string
}

func chatStream(pieces []piece) string {
	var chunks []string
	for _, p := range pieces {
		arguments, _ := json.Marshal(p.arguments)
		call := fmt.Sprintf(`{"index":%d,"id":%q,"function":{"name":%q,"arguments":%s}}`,
			p.index, p.id, p.name, arguments)
		chunks = append(chunks, `{"choices":[{"delta":{"tool_calls":[`+call+`]}}]}`)
	}
	return events(append(chunks, `{"choices":[{"finish_reason":"tool_calls"}]}`)...)
}

func TestNeitherIDsNorIndexesAreTrusted(t *testing.T) {
	const q, one, two = "db_query", `{"n":1}`, `{"n":2}`
	for _, c := range []struct {
		name, want string
		pieces     []piece
	}{
		{"one id at two indexes", q + one, []piece{{0, "a", q, one}, {1, "a", q, one}}},
		{"one id twice at one index", q + one, []piece{{0, "a", q, one}, {0, "a", q, one}}},
		{"a repeat without its name", q + one, []piece{{0, "a", q, one}, {0, "a", "", one}}},
		{"a repeat with other spacing", q + `{"a":1,"b":2}`,
			[]piece{{0, "a", q, `{"a":1,"b":2}`}, {1, "a", q, `{"b": 2, "a": 1}`}}},
		{"a repeat after another call", q + one + " " + q + two,
			[]piece{{0, "a", q, one}, {1, "b", q, two}, {2, "a", q, one}}},
		{"repeats that interleave", q + one,
			[]piece{{0, "a", q, `{"n"`}, {1, "a", q, `{"n"`}, {0, "", "", `:1}`}, {1, "", "", `:1}`}}},
		{"a header, then the call", q + one, []piece{{0, "a", q, ""}, {1, "a", q, one}}},
		{"a placeholder, then the call", q + one, []piece{{0, "a", q, "{}"}, {0, "a", q, one}}},
		{"a start, then the call", q + one, []piece{{0, "a", q, `{"n`}, {1, "a", q, one}}},
		{"a new index for each fragment", q + one, []piece{{0, "a", q, `{"n`}, {1, "a", q, `":`}, {2, "a", "", `1}`}}},
		{"a new id for each fragment", q + one, []piece{{0, "a", q, `{"n`}, {0, "b", "", `":`}, {0, "c", "", `1}`}}},
		{"an id that comes late", q + one, []piece{{0, "", q, `{"n`}, {0, "a", "", `":1}`}}},
		{"one id for two calls", q + one + " " + q + two, []piece{{0, "a", q, one}, {1, "a", q, two}}},
		{"one id for two tools", q + "{} db_list{}", []piece{{0, "a", q, "{}"}, {1, "a", "db_list", "{}"}}},
		{"two ids for equal calls", q + one + " " + q + one, []piece{{0, "a", q, one}, {1, "b", q, one}}},
		{"an inner object at another index", "", []piece{{0, "a", q, `{"o":`}, {1, "a", q, one}, {0, "a", q, `}`}}},
	} {
		step := plan(t, request(model.OpenAI, canned(t, 200, chatStream(c.pieces))))
		equal(t, c.name, runnable(step), c.want)
	}
}

func TestARepeatedCallIsOneCallInEveryFormat(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		call := model.Call{ID: "call_a", Name: "db_query", Arguments: `{"sql":"insert into t values (1)"}`}
		fake := model.Start(t, model.Script(model.Reply{Calls: []model.Call{call, call}}))
		equal(t, "calls", len(plan(t, request(format, fake.URL(format))).Calls), 1)
	})
}

func TestACallRunsOnceHoweverItIsCutAndRepeated(t *testing.T) {
	const arguments = `{"sql":"insert into t values (1)","n":[1,2]}`
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var pieces []piece
		index := 0
		for range 1 + random.IntN(3) {
			index++
			wanders := random.IntN(2)
			for rest, name := arguments, "db_query"; rest != ""; name = "" {
				n := 1 + random.IntN(len(rest))
				pieces = append(pieces, piece{index, "a", name, rest[:n]})
				rest = rest[n:]
				index += wanders
			}
		}
		step := plan(t, request(model.OpenAI, canned(t, 200, chatStream(pieces))))
		equal(t, fmt.Sprint(pieces), runnable(step), "db_query"+arguments)
	}
}

func callIDsOf(r model.Request) string {
	var ids []string
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			ids = append(ids, c.ID)
		}
	}
	return strings.Join(ids, " ")
}

func TestAProvidersOwnCallIDsGoBack(t *testing.T) {
	formats(t, func(t *testing.T, format string) {
		fake := model.Start(t, model.Script(model.Reply{Calls: []model.Call{{ID: "call_own", Name: "db_list"}}}))
		req := request(format, fake.URL(format))
		req.Model.ReplayReasoning = "never"
		for range 3 { // the fake refuses a request in which the id stands twice
			req.History = append(req.History, stored(plan(t, req))...)
		}
		equal(t, "the first id", last(fake).Messages[1].Calls[0].ID, "call_own")

		req.Model.Id = "another"
		plan(t, req)
		equal(t, "another model sees it", strings.Contains(callIDsOf(last(fake)), "call_own"), false)
	})
}

func TestKimiSeesOnlyIDsOfItsOwnShape(t *testing.T) {
	fake := model.Start(t, model.Script(model.Use("db_list", "{}")), model.KimiCallIDs())
	req := request(model.OpenAI, fake.OpenAIURL())
	for range 3 {
		req.History = append(req.History, stored(plan(t, req))...)
	}
	equal(t, "its own", callIDsOf(last(fake)), "functions.db_list:0 functions.db_list:1")

	req.History[1].ProviderState = nil
	plan(t, req)
	equal(t, "one is lost", callIDsOf(last(fake)), "functions.db_list:0 functions.db_list:1 functions.db_list:2")

	req.Model.Name = "moonshotai/Kimi-K2-Instruct"
	req.History = []*pb.Message{user("hi"), calling("a"), result("a", "rows")}
	plan(t, req)
	equal(t, "another model's call", callIDsOf(last(fake)), "functions.db_query:0")
}
