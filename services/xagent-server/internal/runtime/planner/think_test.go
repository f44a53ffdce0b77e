package planner

import (
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"
)

func filtered(pieces ...string) (streamed, text string) {
	f := textFilter{emit: func(s string) { streamed += s }}
	for _, p := range pieces {
		f.write(p)
	}
	text, _ = f.close(false)
	return streamed, text
}

func TestInlineReasoningStaysOut(t *testing.T) {
	for in, want := range map[string]string{
		"<think>a `b</think>\n\n答案":        "答案",
		"\n<thinking>x</thinking>Yes":      "Yes",
		"A<think>x</think>B":               "AB",
		"<think>never closed":              "",
		"The <think> tag is open":          "The <think> tag is open",
		"Use `<think>x</think>` so":        "Use `<think>x</think>` so",
		"```\n`<think>x</think>\n```":      "```\n`<think>x</think>\n```",
		"1 << 2, <b>, <thin, <<think>":     "1 << 2, <b>, <thin, <<think>",
		"`a` <think>x</think>ends in <thi": "`a` ends in <thi",
	} {
		for _, pieces := range [][]string{{in}, strings.Split(in, "")} {
			streamed, text := filtered(pieces...)
			equal(t, in, text, want)
			equal(t, in+" (streamed)", streamed, want)
		}
	}
	_, text := filtered("the template opened it\n</think>\n\nYes")
	equal(t, "no opening tag", text, "Yes")
}

func TestCutsInTheStreamChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := []string{"<think>", "</think>", "<th", "ought>", "</thought>", "`", "```", "\n", " ", "字", "<"}
	for range 2000 {
		var pieces []string
		for range random.IntN(12) {
			pieces = append(pieces, words[random.IntN(len(words))])
		}
		whole := strings.Join(pieces, "")
		streamed, text := filtered(whole)
		s, x := filtered(strings.Split(whole, "")...)
		equal(t, whole, s+"|"+x, streamed+"|"+text)
	}
}

func FuzzStreams(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,` +
		`"function":{"name":"a","arguments":"{}"}}]},"finish_reason":"stop"}]}` + "\n\n")
	f.Add(`data: {"type":"content_block_start","content_block":{"type":"tool_use","input":[1]}}` + "\n\n" +
		`data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}` +
		"\n\n" + `data: {"type":"message_stop"}` + "\n\n")
	f.Add(chatStream([]piece{{0, "x", "a", `{"n"`}, {1, "x", "", `:1}`}, {2, "x", "a", `{"n":1}`}}))
	f.Add(events(`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"x","name":"a"}}`,
		`{"type":"response.function_call_arguments.delta","delta":"{}"}`,
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"b"}]}]}}`))
	responses := func(res *http.Response, a *answer) error { return readResponses(res, a, func(bool) {}) }
	f.Fuzz(func(t *testing.T, body string) {
		for _, read := range []func(*http.Response, *answer) error{readChat, responses, readMessages} {
			a := &answer{
				text: textFilter{emit: func(s string) { equal(t, "a delta is UTF-8", utf8.ValidString(s), true) }},
			}
			if read(&http.Response{Body: io.NopCloser(strings.NewReader(body))}, a) != nil {
				continue
			}
			step, _ := a.step(question{tools: []function{{id: "a", name: "a"}}})
			for _, c := range step.GetCalls() {
				_, ok := parseArguments(c.Arguments)
				equal(t, "arguments are an object", ok, true)
			}
		}
	})
}
