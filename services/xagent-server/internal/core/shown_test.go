package core

import (
	"fmt"
	"math/rand"
	"strings"
	"testing"
)

func TestOnlyTrulyHiddenCharactersAreFlagged(t *testing.T) {
	const england = "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
	for text, want := range map[string]string{
		"你好\u3000世界，（全角）ＡＢＣ ｶﾀｶﾅ 한국어":                    "",
		"❤\ufe0f ☺\ufe0e 1\ufe0f\u20e3 👍🏽 🇨🇳 \U0001fae9": "",
		"👨\u200d👩\u200d👧 🏳\ufe0f\u200d🌈 🧑🏽\u200d💻":       "",
		england:                   "",
		"葛\U000e0100城 \U0002ebf0": "",
		"می\u200cخواهم क्\u200dष": "",

		"rm\u00a0-rf":                     "U+00A0",
		"pay\u202e 1":                     "U+202E",
		"ad\u200dmin\ufe0f 1\ufe0f":       "U+200D U+FE0F U+FE0F",
		"中\u200b文\u200d字\u3164":           "U+200B U+200D U+3164",
		"😀\u200d":                         "U+200D",
		"😀\u200d\u200d😀":                  "U+200D U+200D",
		"😀\ufe0f\ufe0f\U000e0101":         "U+FE0F U+E0101",
		"葛\U000e0100\U000e0101":           "U+E0101",
		"🏴\U000e0072\U000e006d\U000e007f": "U+E0072 U+E006D U+E007F",
		england + "\U000e0041":            "U+E0041",
		"م\u200c\u061c":                   "U+200C U+061C",
	} {
		var flagged []string
		for _, character := range HiddenCharacters(text) {
			flagged = append(flagged, fmt.Sprintf("%U", character))
		}
		if got := strings.Join(flagged, " "); got != want {
			t.Errorf("%+q has %q flagged, want %q", text, got, want)
		}
	}
}

func TestASetbackIsReadFromAResultsShape(t *testing.T) {
	for result, want := range map[string]Setback{
		`{"stdout":"","exit_code":0,"timed_out":false}`: {},
		`{"exit_code":3}`:                                 {ExitCode: 3},
		`{"exit_code":"127"}`:                             {ExitCode: 127},
		`{"exit_code":null,"signal":"KILL"}`:              {Signal: "KILL"},
		`{"exit_code":-1,"timed_out":true}`:               {ExitCode: -1, TimedOut: true},
		`{"timed_out":true,"scene":{}}`:                   {TimedOut: true},
		`{"files":[{"filename":"a","error":"gone"}]}`:     {MissingFile: true},
		`{"signal":"strong"}`:                             {},
		`{"columns":[{"name":"exit_code"}],"rows":[[3]]}`: {},
		`{"job":{"exit_code":3}}`:                         {},
		`[3]`:                                             {},
		``:                                                {},
	} {
		if got := SetbackOf([]byte(result)); got != want {
			t.Errorf("%s gave %+v, want %+v", result, got, want)
		}
	}
}

func TestStorableKeysStayApart(t *testing.T) {
	long := strings.Repeat("k", 600)
	keys := []string{
		"", "a", "a ", "a\x00", "a\xe9", "a\xe8", "a\xe9\xe9", "a\ufffd",
		long + "1", long + "2", StorableKey("a\xe9"),
	}
	taken := map[string]string{}
	for _, key := range keys {
		stored := StorableKey(key)
		if stored != Storable(stored) || len(stored) > maxPlainKeyBytes {
			t.Errorf("%q became %q, which the store does not keep", key, stored)
		}
		if other, isTaken := taken[stored]; isTaken {
			t.Errorf("%q and %q are stored alike", key, other)
		}
		taken[stored] = key
	}
	if StorableKey("order-é") != "order-é" {
		t.Error("a plain key has changed, so a stored one would not be found")
	}
}

// randomSession plays a session in which questions queue up, and /status is answered at once.
func randomSession(random *rand.Rand) (messages []Message, running int64) {
	var queue []int64
	add := func(role, text string, turn int64) int64 {
		seq := int64(len(messages) + 1)
		if turn == 0 {
			turn = seq
		}
		messages = append(messages, Message{Seq: seq, Turn: turn, Role: role, Text: text})
		return seq
	}
	for range 40 {
		switch move := random.Intn(5); {
		case move < 2:
			queue = append(queue, add(FromUser, "question", 0))
		case move == 2:
			add(FromUser, "/status", 0)
			add(FromAssistant, "status", 0)
		case running > 0:
			add(FromAssistant, "reply", running)
			if move == 4 {
				running = 0
			}
		}
		if running == 0 && len(queue) > 0 {
			running, queue = queue[0], queue[1:]
		}
	}
	return messages, running
}

func TestAnAnswerStandsUnderItsQuestion(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 500 {
		messages, running := randomSession(random)
		thread := NewThread(messages, running)
		if len(thread.Messages)+len(thread.Waiting) != len(messages) {
			t.Fatalf("%+v lost a message of %+v", thread, messages)
		}
		var question, lastOther int64
		for _, m := range thread.Messages {
			if m.IsQuestion() {
				question = m.Seq
				continue
			}
			if m.Text == "reply" && m.Turn != question {
				t.Fatalf("reply %d stands under question %d in %+v", m.Seq, question, thread)
			}
			if m.Seq < lastOther {
				t.Fatalf("message %d is out of the order of arrival in %+v", m.Seq, thread)
			}
			lastOther = m.Seq
		}
		if running > 0 && question != running {
			t.Fatalf("the answer to %d would be written under question %d in %+v", running, question, thread)
		}
	}
}
