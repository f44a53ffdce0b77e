package ilink

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/markdown"
	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

const (
	// Longer texts have been cut or refused.
	maxText = 2000
	// noticeRoom is left in each part of a long reply, for the request to write. It
	// is the same in every language, because a held reply must split as it did before.
	noticeRoom = 110

	ticketLife = 10 * time.Minute
	// The values of a typing request's status.
	typingOn  = 1
	typingOff = 2
)

// smallHeadings are marks that WeChat does not show.
var smallHeadings = markdown.Rule{Find: regexp.MustCompile(`(?m)^#{5,6} +`)}

// Split implements platform.Account. Sends are scarce, so a text that fits one is never cut.
func (*bot) Split(source string) []markdown.Text {
	source = markdown.Rewrite(markdown.Portable(source, markdown.Platform{NoCJKItalics: true}), smallHeadings)
	if markdown.UTF16(source) <= maxText {
		return markdown.Split(source, maxText, markdown.UTF16)
	}
	return markdown.Split(source, maxText-noticeRoom, markdown.UTF16)
}

func text(body string) item { return item{Type: textItem, Text: &textBody{body}} }

// Send implements platform.Account.
func (a *bot) Send(ctx context.Context, p platform.Part) (platform.Sent, error) {
	w, err := a.spend(p)
	if err != nil {
		return platform.Sent{}, err
	}
	body := p.Text.Body
	asks := body == a.timeNotice()
	if a.mustAsk(w) && !asks {
		body += "\n\n" + a.quotaNotice()
		asks = true
		if markdown.UTF16(body) > maxText {
			return platform.Sent{}, a.askInstead(ctx, p, w)
		}
	}
	return a.send(ctx, p, w, text(body), asks)
}

// SendFile implements platform.FileSender. Audio goes as a file, since WeChat shows no voice message of a bot.
func (a *bot) SendFile(ctx context.Context, p platform.Part, f platform.File) (platform.Sent, error) {
	w, err := a.window(p.To.ID)
	if err != nil {
		return platform.Sent{}, err
	}
	if reason := a.d.blocked(w, p.Key); reason != "" {
		return platform.Sent{}, platform.Errorf(platform.Held, "%s", reason)
	}
	// The upload comes before the send is counted, so that one that fails costs none.
	it, err := a.upload(ctx, p.To.ID, f)
	if err != nil {
		return platform.Sent{}, err
	}
	w, err = a.spend(p)
	if err != nil {
		return platform.Sent{}, err
	}
	if a.mustAsk(w) {
		return platform.Sent{}, a.askInstead(ctx, p, w)
	}
	return a.send(ctx, p, w, it, false)
}

func (a *bot) mustAsk(w window) bool { return w.Spent >= a.d.Quota && !w.Asked }

// askInstead gives the last send to the request to write, because the part has no room for it. The part is held.
func (a *bot) askInstead(ctx context.Context, p platform.Part, w window) error {
	p.Key += "-ask-" + w.Opened.Format("20060102150405.000")
	if _, err := a.send(ctx, p, w, text(a.quotaNotice()), true); err != nil {
		return err
	}
	return platform.Errorf(platform.Held, "%s", a.d.blocked(w, ""))
}

type outbound struct {
	From     string `json:"from_user_id"`
	To       string `json:"to_user_id"`
	ClientID string `json:"client_id"`
	Type     int    `json:"message_type"`
	State    int    `json:"message_state"`
	Token    string `json:"context_token"`
	Items    []item `json:"item_list"`
}

var errRenewed = driver.Fail(platform.Transient, "window.renewed")

// send makes a send that has been counted in w, and notes its outcome there.
func (a *bot) send(ctx context.Context, p platform.Part, w window, it item, asks bool) (platform.Sent, error) {
	defer a.reportWindow()
	message := outbound{
		To:       p.To.ID,
		ClientID: "xagent-" + p.Key,
		Type:     fromBot,
		State:    finished,
		Token:    w.Token.Reveal(),
		Items:    []item{it},
	}
	in := struct {
		request
		Message outbound `json:"msg"`
	}{a.request(), message}
	var out struct {
		ID id `json:"message_id"`
	}
	err := a.post(ctx, callTimeout, "sendmessage", in, &out)
	refused := closesWindow(err)
	if err != nil && !refused {
		return platform.Sent{}, final(err)
	}
	if refused || asks || w.Unsettled != "" {
		w, err = a.editWindow(p.To.ID, func(now *window) error {
			if !now.Opened.Equal(w.Opened) || now.Token != w.Token {
				return errRenewed
			}
			now.Refused = refused
			now.Asked = now.Asked || asks
			now.Unsettled = ""
			return nil
		})
	}
	switch {
	case !refused: // it went out, whatever became of the note
		return platform.Sent{ID: string(out.ID), Unconfirmed: out.ID == ""}, nil
	case err != nil:
		return platform.Sent{}, err
	}
	return platform.Sent{}, platform.Errorf(platform.Held, "%s", a.d.blocked(w, ""))
}

// closesWindow reports a refusal that only the user's next message lifts: WeChat gives one code for the
// window, the quota and a burst. A session timeout may mean the same, so only a poll declares a token dead.
func closesWindow(err error) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && (e.code == codeSessionTimeout || (e.code == codeRefused && !strings.Contains(e.message, "required")))
}

// final marks WeChat's own refusals as such. Any other failure may pass.
func final(err error) error {
	if codeOf(err) != 0 {
		return platform.Errorf(platform.Refused, "%s", err)
	}
	return err
}

type typingTicket struct {
	value   string
	expires time.Time
}

// Typing implements platform.Typist.
func (a *bot) Typing(ctx context.Context, to platform.Chat, on bool) error {
	w, err := a.window(to.ID)
	if err != nil || (on && a.d.blocked(w, "") != "") {
		return err // no answer could follow
	}
	in := struct {
		request
		User   string `json:"ilink_user_id"`
		Token  string `json:"context_token,omitempty"`
		Ticket string `json:"typing_ticket,omitempty"`
		Status int    `json:"status,omitempty"`
	}{request: a.request(), User: to.ID, Token: w.Token.Reveal()}
	ticket := a.ticket.Load()
	if ticket == nil || time.Now().After(ticket.expires) {
		var out struct {
			Ticket string `json:"typing_ticket"`
		}
		// A refusal is kept as an empty ticket for a minute, so that it is not asked for every few seconds.
		ticket = &typingTicket{expires: time.Now().Add(time.Minute)}
		err = a.post(ctx, callTimeout, "getconfig", in, &out)
		if err == nil {
			ticket = &typingTicket{out.Ticket, time.Now().Add(ticketLife)}
		}
		a.ticket.Store(ticket)
	}
	if ticket.value == "" {
		return final(err)
	}
	in.Token = ""
	in.Ticket = ticket.value
	in.Status = typingOff
	if on {
		in.Status = typingOn
	}
	err = a.post(ctx, callTimeout, "sendtyping", in, nil)
	if codeOf(err) != 0 {
		a.ticket.Store(nil)
	}
	return final(err)
}
