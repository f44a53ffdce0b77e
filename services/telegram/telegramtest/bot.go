package telegramtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Bot is a bot with its queue of updates. Privacy mode is on, as at Telegram.
type Bot struct {
	ID       int64
	Username string
	Token    string

	s       *Server
	chats   map[int64]*Chat
	files   map[string]File // by id
	presses map[string]*Press
	rate    *rate.Limiter
	hearAll bool
	webhook string

	queue      []queued
	nextUpdate int64
	latest     queued
	allowed    []string
	// waiting is the poll that waits. Nil sent to it means "look again".
	waiting    chan *apiError
	lastOffset int64
	lastPoll   time.Time
}

type queued struct {
	id      int64
	kind    string
	body    json.RawMessage
	expires time.Time
}

// AddBot makes a bot.
func (s *Server) AddBot() *Bot {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := s.newID()
	b := &Bot{
		ID:         id,
		Username:   fmt.Sprintf("agent%d_bot", id%100_000),
		Token:      newToken(id),
		s:          s,
		nextUpdate: 900_000_000,
		chats:      map[int64]*Chat{},
		files:      map[string]File{},
		presses:    map[string]*Press{},
		rate:       rate.NewLimiter(30, 30),
	}
	s.bots[b.Token] = b
	return b
}

func newToken(id int64) string { return fmt.Sprintf("%d:AA-%s_%s", id, rand.Text(), rand.Text()[:5]) }

// Revoke makes the token fail, and returns the bot's new one. The field Token keeps the first.
func (b *Bot) Revoke() (token string) {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	for old, bot := range b.s.bots {
		if bot == b {
			delete(b.s.bots, old)
		}
	}
	token = newToken(b.ID)
	b.s.bots[token] = b
	b.endPoll(errUnauthorized)
	return token
}

// SetPrivacy switches privacy mode. With it, the bot hears only commands and replies to itself in a group.
func (b *Bot) SetPrivacy(on bool) { b.s.locked(func() { b.hearAll = !on }) }

// SetWebhook sets a webhook, which the fake never calls, or removes it if the URL is empty.
func (b *Bot) SetWebhook(url string) {
	b.s.locked(func() {
		b.webhook = url
		if url != "" {
			b.endPoll(conflict("terminated by setWebhook request"))
		}
	})
}

// RestartUpdateIDs numbers the next update anew, as Telegram does after a silent week.
func (b *Bot) RestartUpdateIDs(next int64) { b.s.locked(func() { b.nextUpdate = next }) }

// Pending counts the updates that no poll has acknowledged.
func (b *Bot) Pending() (n int) {
	b.s.locked(func() { n = len(b.queue) })
	return n
}

// Push queues any update, such as a "message" with a body that Post cannot make.
func (b *Bot) Push(kind string, body any) { b.s.locked(func() { b.push(kind, body) }) }

// Repeat queues the latest update again, as a lost acknowledgement does.
func (b *Bot) Repeat() { b.s.locked(func() { b.push(b.latest.kind, b.latest.body) }) }

func (b *Bot) push(kind string, body any) {
	if len(b.allowed) > 0 && !slices.Contains(b.allowed, kind) {
		return
	}
	life := 24 * time.Hour
	if kind == "callback_query" {
		life = 150 * time.Second
	}
	b.latest = queued{b.nextUpdate, kind, encode(body), time.Now().Add(life)}
	b.queue = append(b.queue, b.latest)
	b.nextUpdate++
	b.endPoll(nil)
}

func encode(v any) json.RawMessage {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (b *Bot) endPoll(why *apiError) {
	if b.waiting != nil {
		b.waiting <- why
		b.waiting = nil
	}
}

func conflict(description string) *apiError {
	return &apiError{code: http.StatusConflict, description: "Conflict: " + description}
}

func (b *Bot) user() object {
	return object{"id": b.ID, "is_bot": true, "first_name": "Agent", "username": b.Username}
}

func (c *call) getUpdates() (any, *apiError) {
	b := c.bot
	s := c.bot.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.webhook != "" {
		return nil, conflict(
			"can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	if list, ok := c.params["allowed_updates"]; ok && json.Unmarshal([]byte(list), &b.allowed) != nil {
		return nil, badRequest("can't parse allowed_updates")
	}
	offset := c.number("offset")
	limit := min(max(cmp.Or(c.number("limit"), 100), 1), 100)
	timeout := time.Duration(min(c.number("timeout"), 50)) * time.Second
	if since := time.Since(b.lastPoll); s.limited && offset == b.lastOffset && since < 3*time.Second {
		timeout = max(timeout, 3*time.Second)
		if since < 500*time.Millisecond {
			limit = 1
		}
	}
	b.lastOffset = offset
	b.lastPoll = time.Now()
	if offset < 0 {
		b.queue = b.queue[max(0, len(b.queue)+int(offset)):]
	}
	// An offset far past the queue counts as none.
	b.queue = slices.DeleteFunc(b.queue, func(u queued) bool {
		return (u.id < offset && offset <= b.nextUpdate+10) || time.Now().After(u.expires)
	})
	b.endPoll(conflict("terminated by other getUpdates request; make sure that only one bot instance is running"))
	if len(b.queue) == 0 && timeout > 0 {
		var ended *apiError
		waiting := make(chan *apiError, 1)
		b.waiting = waiting
		s.mu.Unlock()
		select {
		case ended = <-waiting:
		case <-time.After(timeout):
		case <-c.Context().Done():
		case <-s.closed:
		}
		s.mu.Lock()
		if b.waiting == waiting {
			b.waiting = nil
		}
		if ended != nil {
			return nil, ended
		}
	}
	updates := []object{}
	for _, u := range b.queue[:min(len(b.queue), int(limit))] {
		updates = append(updates, object{"update_id": u.id, u.kind: u.body})
	}
	return updates, nil
}
