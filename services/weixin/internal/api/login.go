package api

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/connector"
	"github.com/xagent-fleet/xagent/pkg/im"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

// Tencent's own client keeps to these.
const (
	loginTimeout = 8 * time.Minute
	maxQRCodes   = 3
	pollPause    = time.Second
)

// heldAfter is how long a poll must last to count as one that WeChat holds.
const heldAfter = 3 * time.Second

var digitsOnly = regexp.MustCompile(`^[0-9]{1,16}$`)

func qrFlow() protocol.AuthFlow {
	text := driver.Texts.English
	return protocol.AuthFlow{
		ID:          "wechat_qr_login",
		Type:        protocol.FlowQR,
		Title:       text("qr.title"),
		Description: text("qr.description"),
		Steps:       []string{text("qr.step_scan"), text("qr.step_write")},
	}
}

// binder runs the login flow.
type binder struct {
	rt     *connector.Runtime
	engine *im.Engine
	wechat driver.Driver
}

func (b binder) run(ctx context.Context, login *connector.Login) (connector.Grant, error) {
	held, err := b.working(login.ChannelID)
	if err != nil {
		return connector.Grant{}, err
	}
	message := driver.Texts.English("login.scan")
	for range maxQRCodes {
		qr, err := b.wechat.NewQR(ctx, held.Token)
		if err != nil {
			return connector.Grant{}, im.Unavailable(driver.Texts.English("login.cannot_get_qr"), err)
		}
		code := b.engine.ShowCode(login, connector.Prompt{Message: message, QRText: qr.Text()})
		status, c, err := b.follow(ctx, login, code, qr)
		switch {
		case errors.Is(err, driver.ErrBadLogin), status == driver.AlreadyBound && held.Token == "":
			return connector.Grant{}, protocol.Busyf("%s", driver.Texts.English("login.incomplete"))
		case err != nil:
			return connector.Grant{}, err
		case status == driver.AlreadyBound:
			// A login that has expired since the code was made starts anew.
			still, err := b.working(login.ChannelID)
			return grant(held, still.Token != ""), err
		case status == driver.Confirmed:
			return grant(c, false), b.dropOlder(login.ChannelID, c)
		case status == driver.CodeBlocked:
			message = driver.Texts.English("login.scan_after_block")
		default:
			message = driver.Texts.English("login.scan_after_expiry")
		}
	}
	return connector.Grant{}, connector.ErrLoginExpired
}

func grant(c driver.Credentials, keep bool) connector.Grant {
	user, _, _ := strings.Cut(c.UserID, "@")
	return connector.Grant{
		DisplayName: driver.Texts.English("card.name"),
		AccountHint: "…" + user[max(0, len(user)-4):],
		Credentials: c,
		Keep:        keep,
	}
}

// working returns the channel's credentials, unless they are dead: WeChat must not tell us to keep those.
func (b binder) working(channelID string) (c driver.Credentials, err error) {
	bindings, err := b.rt.Bindings(channelID)
	if err != nil || len(bindings) == 0 || b.engine.Status(bindings[0]).State.NeedsLogin() {
		return c, err
	}
	err = bindings[0].Credentials(&c)
	return c, err
}

// follow polls one code to its end, and asks for digits when the phone shows some.
func (b binder) follow(
	ctx context.Context, login *connector.Login, code *im.Code, qr driver.QR,
) (driver.Status, driver.Credentials, error) {
	var digits string
	for {
		status, c, err := b.poll(ctx, qr, digits, code.Failing())
		if errors.Is(err, driver.ErrBadLogin) || ctx.Err() != nil {
			return status, c, cmp.Or(err, ctx.Err())
		}
		code.Polled(err)
		switch {
		case err != nil || status == driver.Waiting:
		case status == driver.Scanned:
			digits = ""
			code.Show(connector.Prompt{
				Status:  protocol.AuthScanned,
				Message: driver.Texts.English("login.confirm"),
				QRText:  qr.Text(),
			})
		case status == driver.NeedsCode:
			if digits == "" {
				code.Show(connector.Prompt{Status: protocol.AuthScanned, QRText: qr.Text()})
			}
			digits, err = askDigits(ctx, login, digits != "")
			if err != nil {
				return status, c, err
			}
			continue
		default:
			return status, c, nil
		}
		if err := b.engine.Settings.Pause(ctx, pollPause); err != nil {
			return status, c, err
		}
	}
}

// poll asks for a code's status. WeChat holds the call until there is news, and a gateway may cut it off meanwhile.
// So a call that fails late is an outage only if WeChat also gives no new code, which it does at once.
// During an outage the wait is short, so that the code is back on the screen soon after the outage ends.
func (b binder) poll(
	ctx context.Context, qr driver.QR, digits string, outage bool,
) (driver.Status, driver.Credentials, error) {
	began := time.Now()
	polling := ctx
	if outage {
		var cancel context.CancelFunc
		polling, cancel = context.WithTimeout(ctx, heldAfter)
		defer cancel()
	}
	status, c, err := qr.Poll(polling, digits)
	if err == nil || errors.Is(err, driver.ErrBadLogin) || time.Since(began) < heldAfter {
		return status, c, err
	}
	_, err = b.wechat.NewQR(ctx, "")
	return driver.Waiting, c, err
}

// askDigits insists on digits, since WeChat allows few wrong answers.
func askDigits(ctx context.Context, login *connector.Login, again bool) (string, error) {
	field := protocol.Field{
		Name:      "verify_code",
		Label:     driver.Texts.English("login.digits"),
		InputType: protocol.InputText,
		Required:  true,
	}
	message := driver.Texts.English("login.enter_digits")
	if again {
		message = driver.Texts.English("login.wrong_digits")
	}
	for {
		input, err := login.Ask(ctx, message, field)
		if err != nil {
			return "", err
		}
		if digits := im.Tidy(input[field.Name]); digitsOnly.MatchString(digits) {
			return digits, nil
		}
		message = driver.Texts.English("login.only_digits")
	}
}

// dropOlder ends the same WeChat user's logins on other channels, whose bots WeChat has just cut off.
func (b binder) dropOlder(channelID string, c driver.Credentials) error {
	for _, older := range b.engine.Holders(func(s platform.Seat) bool { return s.Owner == c.UserID }) {
		if older.ChannelID == channelID {
			continue
		}
		if err := b.rt.Revoke(older, im.ReasonReplaced); err != nil {
			return err
		}
	}
	return nil
}
