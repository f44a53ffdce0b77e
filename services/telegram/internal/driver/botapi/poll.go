package botapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
)

// nameLife is how long the bot's username is trusted. Its owner can change it.
const nameLife = time.Hour

type pollRequest struct {
	Offset  int64 `json:"offset,omitempty"`
	Timeout int   `json:"timeout"`
	// AllowedUpdates is always sent, because Telegram otherwise keeps what another program last asked for.
	AllowedUpdates []string `json:"allowed_updates"`
}

// Poll's cursor is the offset, which also acknowledges all before it.
func (a *account) Poll(ctx context.Context, cursor string) (platform.Batch, error) {
	updates, err := a.getUpdates(ctx, cursor)
	// A quick poll beside a rival's long one succeeds, and would hide the conflict.
	a.failing = err != nil && !says(err, "other getupdates")
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			a.driver.http.CloseIdleConnections() // they may be as dead as this one
		}
		return platform.Batch{}, a.failure(err)
	}
	var batch platform.Batch
	for _, raw := range updates {
		u := decode(raw)
		if u.ID == 0 {
			continue
		}
		// Ids start anew after a silent week, so the next offset may be lower than the last.
		batch.Cursor = itoa(u.ID + 1)
		update, err := a.translate(u)
		if err != nil {
			return platform.Batch{}, err
		}
		batch.Updates = append(batch.Updates, update)
	}
	return batch, nil
}

func (a *account) getUpdates(ctx context.Context, cursor string) (updates []json.RawMessage, err error) {
	if time.Since(a.named) > nameLife {
		me, err := a.api.GetMe(ctx)
		if err != nil {
			return nil, err
		}
		a.me = identity{me.ID, me.Username}
		a.named = time.Now()
	}
	params := pollRequest{
		Timeout:        int(a.driver.pollTimeout.Seconds()),
		AllowedUpdates: []string{"message", "edited_message", "callback_query", "my_chat_member"},
	}
	params.Offset, _ = strconv.ParseInt(cursor, 10, 64)
	if a.failing {
		params.Timeout = 0 // so that a recovery shows at once
	}
	body, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.methodURL("getUpdates"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	err = a.do(req, "application/json", &updates)
	return updates, err
}

// decode reads an update. If the library cannot read one field of its message, the other fields still count.
func decode(raw json.RawMessage) (u models.Update) {
	if json.Unmarshal(raw, &u) == nil {
		return u
	}
	var loose struct {
		ID      int64                      `json:"update_id"`
		Message map[string]json.RawMessage `json:"message"`
	}
	_ = json.Unmarshal(raw, &loose)
	for name, value := range loose.Message {
		one, _ := json.Marshal(map[string]json.RawMessage{name: value})
		if json.Unmarshal(one, new(models.Message)) != nil {
			delete(loose.Message, name)
		}
	}
	u = models.Update{ID: loose.ID}
	readable, _ := json.Marshal(loose.Message)
	_ = json.Unmarshal(readable, &u.Message)
	return u
}

func (a *account) translate(u models.Update) (out platform.Update, err error) {
	switch m := u.Message; {
	case m != nil && m.MigrateToChatID != 0:
		return out, a.noteUpgrade(m.Chat.ID, m.MigrateToChatID)
	case m != nil && m.MigrateFromChatID != 0:
		return out, a.noteUpgrade(m.MigrateFromChatID, m.Chat.ID)
	case m != nil:
		out.Message = a.me.message(m, false)
	case u.EditedMessage != nil:
		out.Message = a.me.message(u.EditedMessage, true)
	case u.CallbackQuery != nil:
		out.Message = press(u.CallbackQuery)
	case u.MyChatMember != nil:
		out.Access, err = a.access(u.MyChatMember)
		return out, err
	}
	if out.Message == nil {
		return out, nil
	}
	chat, _ := strconv.ParseInt(out.Message.Chat.ID, 10, 64)
	former, err := a.lookup(formerKey, chat)
	if former != 0 {
		out.Message.FormerChatID = itoa(former)
	}
	return out, err
}
