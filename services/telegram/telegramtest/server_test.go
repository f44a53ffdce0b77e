package telegramtest

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func ask(t *testing.T, b *Bot, method string, pairs ...string) string {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	resp, err := http.PostForm(b.s.URL+"/bot"+b.Token+"/"+method, form)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

func want(t *testing.T, answer, text string) {
	t.Helper()
	if !strings.Contains(answer, text) {
		t.Errorf("got %s, want %s", answer, text)
	}
}

func TestItRefusesWhatTelegramDoes(t *testing.T) {
	s := Start(t)
	b := s.AddBot()
	id := strconv.FormatInt(b.AddChat().ID, 10)
	send := func(text string, more ...string) string {
		return ask(t, b, "sendMessage", append([]string{"chat_id", id, "text", text}, more...)...)
	}
	want(t, send(strings.Repeat("😀", 4096)), `"ok":true`)
	want(t, send(strings.Repeat("😀", 4097)), "message is too long")
	want(t, send(" \n"), "message text is empty")
	want(t, send("a", "message_thread_id", "1"), "thread not found")
	want(t, send("😀", "entities", `[{"type":"bold","offset":0,"length":1}]`), "can't parse entities")
	want(t, send("a", "reply_markup",
		`{"inline_keyboard":[[{"text":"a","callback_data":"`+strings.Repeat("中", 22)+`"}]]}`), "BUTTON_DATA_INVALID")
	want(t, ask(t, b, "sendMessageDraft", "chat_id", id, "draft_id", "abc"), "RANDOM_ID_INVALID")
	s.SetRateLimits(true)
	for range 1000 {
		if strings.Contains(send("a"), `"retry_after":1`) {
			return
		}
	}
	t.Error("no rate limit was met")
}

func TestOnlyALaterOffsetAcknowledges(t *testing.T) {
	s := Start(t)
	b := s.AddBot()
	team := b.AddGroup("Team", s.AddUser("Ann"))
	team.Say("unheard in privacy mode, @" + b.Username)
	team.Say("/heard")
	for range 2 {
		want(t, ask(t, b, "getUpdates"), `"text":"/heard"},"update_id":900000000}]`)
	}
	want(t, ask(t, b, "getUpdates", "offset", "900000001"), `"result":[]`)
	want(t, ask(t, b, "getUpdates"), `"result":[]`)

	answers := make(chan string, 2)
	for range 2 {
		go func() { answers <- ask(t, b, "getUpdates", "timeout", "50") }()
	}
	want(t, <-answers, "terminated by other getUpdates request")
	b.SetWebhook("https://hook.example")
	want(t, <-answers, "terminated by setWebhook request")
	want(t, ask(t, b, "getUpdates"), "webhook is active")
}
