package api

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/pkg/tool"
	"github.com/xagent-fleet/xagent/services/telegram/internal/driver"
)

const (
	checkTimeout = 20 * time.Second
	codeLength   = 8
	codeAttempts = 3
)

var (
	// The token goes into every URL, so nothing but its own characters may pass.
	tokenPattern = regexp.MustCompile(`^(?i:bot)?([0-9]{1,19}:[A-Za-z0-9_-]{1,200})$`)
	chatPattern  = regexp.MustCompile(`^(-?[0-9]{1,18}|@[A-Za-z0-9_]{1,64})$`)
)

// binder runs the login flow.
type binder struct {
	rt       *connector.Runtime
	engine   *im.Engine
	telegram driver.Driver
}

func (b binder) run(ctx context.Context, login *connector.Login) (connector.Grant, error) {
	var c driver.Credentials
	token, chatID := tokenPattern.FindStringSubmatch(im.Tidy(login.Input["bot_token"])), im.Tidy(login.Input["chat_id"])
	switch {
	case token == nil:
		return connector.Grant{}, refuse(malformedToken)
	case !chatPattern.MatchString(chatID):
		return connector.Grant{}, refuse(malformedChat)
	}
	if owner := im.Tidy(login.Input["owner_user_id"]); owner != "" {
		var err error
		if c.OwnerID, err = strconv.ParseInt(owner, 10, 64); err != nil || c.OwnerID < 1 {
			return connector.Grant{}, refuse(malformedOwner)
		}
	}
	c.Token = secret.Value(token[1])
	bot, chat, err := b.verify(ctx, &c, chatID)
	if err == nil {
		err = b.claim(ctx, login, c, bot, chat)
	}
	if failure, ok := errors.AsType[*platform.Error](err); ok {
		err = im.Unavailable("Cannot check this with Telegram", failure)
	}
	return connector.Grant{DisplayName: chat.Title, AccountHint: "@" + bot.Username, Credentials: c}, err
}

func refuse(why text) error { return tool.Errorf(protocol.CodeInvalidArguments, "%s", why.en) }

// verify checks the token and the chat with Telegram, and completes c.
func (b binder) verify(ctx context.Context, c *driver.Credentials, chatID string) (bot driver.Bot, chat driver.Chat, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	bot, err = b.telegram.Bot(ctx, c.Token)
	switch {
	case platform.Is(err, platform.LoginNeeded) || platform.Is(err, platform.Refused):
		return bot, chat, refuse(wrongToken)
	case err != nil:
		return bot, chat, err
	case bot.Webhook:
		return bot, chat, refuse(webhookSet)
	case chatID == strconv.FormatInt(bot.ID, 10) || strings.EqualFold(chatID, "@"+bot.Username):
		return bot, chat, refuse(ownID)
	}
	chat, err = b.telegram.Chat(ctx, c.Token, chatID)
	unknown := platform.Is(err, platform.Unreachable) || platform.Is(err, platform.Refused)
	switch {
	case unknown && chatID[0] == '@':
		err = refuse(unknownName)
	case unknown && chatID[0] == '-':
		err = refuse(notInGroup)
	case unknown:
		err = refuse(notStarted)
	case err != nil:
	case chat.Channel:
		err = refuse(isChannel)
	case chat.ID > 0 && c.OwnerID != 0 && c.OwnerID != chat.ID:
		err = refuse(ownerOfDirect)
	case chat.ID > 0:
		c.OwnerID = chat.ID
	case c.OwnerID != 0 && b.telegram.Absent(ctx, c.Token, chat.ID, c.OwnerID):
		err = refuse(ownerAbsent)
	}
	c.ChatID = chat.ID
	return bot, chat, err
}

// claim takes a chat from another user only for someone who can read it. Colleagues may
// share a bot's token, and chat ids are no secret, so the two together prove nothing.
func (b binder) claim(ctx context.Context, login *connector.Login, c driver.Credentials, bot driver.Bot, chat driver.Chat) error {
	var others []tool.Binding
	account, id, formerID := strconv.FormatInt(bot.ID, 10), strconv.FormatInt(chat.ID, 10), strconv.FormatInt(chat.FormerID, 10)
	for _, held := range b.engine.Holders(func(s platform.Seat) bool {
		return s.Account == account && (s.Home().ID == id || s.Home().ID == formerID)
	}) {
		if held.ChannelID != login.ChannelID {
			others = append(others, held)
		}
	}
	if len(others) == 0 {
		return nil
	}
	code := secret.Value(rand.Text()[:codeLength])
	tellCtx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := b.telegram.Tell(tellCtx, c.Token, chat.ID, b.engine.Settings.Phrase(codeNotice.en, codeNotice.zh)+"\n\n"+code.Reveal()); err != nil {
		return err
	}
	prompt := alreadyBound
	for range codeAttempts {
		input, err := login.Ask(ctx, prompt.en, protocol.Field{Name: "code", Label: codeLabel.en, InputType: protocol.InputText, Required: true})
		if err != nil {
			return err
		}
		if prompt = wrongCode; code.Equal(strings.ToUpper(im.Tidy(input["code"]))) {
			for _, held := range others {
				err = errors.Join(err, b.rt.Revoke(held, im.ReasonReplaced))
			}
			return err
		}
	}
	return refuse(tooManyCodes)
}
