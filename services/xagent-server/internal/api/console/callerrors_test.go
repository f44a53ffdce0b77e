package console

import "testing"

func TestEveryCallErrorHasItsChinese(t *testing.T) {
	wording := map[string]int{
		"protocol.Errorf": 1, "protocol.Busyf": 0, "tool.Failf": 0, "deny": 1, "c.Fail": 2, "w.Fail": 2,
	}
	texts := literalArguments(t, wording, "../../runtime/executor")
	if len(texts) < 20 {
		t.Fatalf("only %d texts were found in the source", len(texts))
	}
	for text := range texts {
		if words.MatchString(text) && chinese[text] == "" {
			t.Errorf("locales/zh-CN lacks %q", text)
		}
	}
}
