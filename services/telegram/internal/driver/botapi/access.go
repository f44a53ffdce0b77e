package botapi

import (
	"context"

	"github.com/go-telegram/bot/models"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/telegram/internal/driver"
)

// Check implements platform.Checker. Only an attempt to write shows a block, so the bot is seen typing for a moment.
func (a *account) Check(ctx context.Context, home platform.Chat) (*platform.Access, error) {
	err := a.Typing(ctx, home, true)
	switch {
	case platform.Is(err, platform.Unreachable):
		return &platform.Access{Problem: err.Error()}, nil
	case platform.Is(err, platform.Refused): // such as a forum's closed first topic, which says nothing of the others
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &platform.Access{}, nil
}

// access reads a change of the bot's own place in a chat.
func (a *account) access(change *models.ChatMemberUpdated) (*platform.Access, error) {
	access := &platform.Access{ChatID: itoa(change.Chat.ID)}
	member := change.NewChatMember
	switch {
	case gone(member) && change.Chat.Type == models.ChatTypePrivate:
		access.Problem = driver.Texts.English("chat.blocked")
	case gone(member), member.Restricted != nil && !member.Restricted.IsMember:
		access.Problem = driver.Texts.English("chat.removed")
	case member.Restricted != nil && !member.Restricted.CanSendMessages:
		access.Problem = driver.Texts.English("chat.muted")
	}
	former, err := a.lookup(formerKey, change.Chat.ID)
	if former != 0 {
		access.FormerChatID = itoa(former)
	}
	return access, err
}
