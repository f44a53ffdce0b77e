package telegramtest

// SetToken replaces the bot's token, for a login that was stored while another fake ran.
// Ids are counted, so the first bot of each fake has the same one.
func (b *Bot) SetToken(token string) {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	delete(b.s.bots, b.Token)
	b.Token = token
	b.s.bots[token] = b
}

// SkipMessageIDs leaves out the next n ids, as if the chat had that many messages already.
func (c *Chat) SkipMessageIDs(n int) {
	c.Bot.s.locked(func() { c.lastMessage += n })
}
