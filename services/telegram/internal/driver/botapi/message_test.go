package botapi

import (
	"math/rand"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/xagent-fleet/xagent/pkg/im/markdown"
)

var me = identity{7, "my_bot"}

func TestTheMentionIsCutByUTF16Units(t *testing.T) {
	pieces := []string{"a", "你", "👋", "é", "👨‍👩‍👧"}
	random := rand.New(rand.NewSource(1))
	word := func() string {
		var b strings.Builder
		for range 1 + random.Intn(8) {
			b.WriteString(pieces[random.Intn(len(pieces))])
		}
		return b.String()
	}
	for range 1000 {
		before, after := word()+" ", word()
		m := &models.Message{Text: before + "@My_Bot " + after, Entities: []models.MessageEntity{
			{Type: "mention", Offset: markdown.UTF16(before), Length: 7},
			{Type: "bot_command", Offset: random.Intn(60) - 10, Length: 100 * random.Intn(2)}}}
		if got := me.read(m); got.text != before+after || !got.addressed {
			t.Fatalf("%q was read as %+v", m.Text, got)
		}
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add([]byte(`{"update_id":1,"message":{"message_id":2,"chat":{"id":-3,"type":"group"},` +
		`"text":"👋/a@my_bot","dice":1,"entities":[{"type":"bot_command","offset":1,"length":10}]}}`))
	f.Add([]byte(`{"update_id":1,"message":{"text":"a","forward_origin":{"type":"new"},` +
		`"reply_to_message":{"photo":[{}]},"external_reply":{}}}`))
	f.Add([]byte(`{"update_id":1,"callback_query":{"id":"1","message":{"date":0}}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		u := decode(raw)
		if u.CallbackQuery != nil && press(u.CallbackQuery).Press == "" {
			t.Fatal("a press would pass for a message")
		}
		if u.Message == nil {
			return
		}
		if m := me.message(u.Message, false); m != nil && (m.ID == "" || !utf8.ValidString(m.Text+m.Quote)) {
			t.Fatalf("got %+v", m)
		}
	})
}
