package ilink

import (
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/pkg/im/platform"
	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/weixin/internal/driver"
)

// window is what the user's latest message allows the bot to send. Only their next message renews it.
type window struct {
	Token  secret.Value `json:"context_token"`
	Opened time.Time    `json:"opened"`
	// Spent is raised before each attempt, since WeChat may count one whose answer is lost.
	Spent int `json:"spent"`
	// Unsettled is the key of the last send allowed, until WeChat has taken it. It may be tried again.
	Unsettled string `json:"unsettled,omitempty"`
	// Asked is set once the user has been asked to reply.
	Asked   bool `json:"asked,omitempty"`
	Refused bool `json:"refused,omitempty"`
}

// untilTheUserWrites adds the step that mends every closed window to its cause.
func untilTheUserWrites(cause string) string {
	return cause + "; " + driver.Texts.English("window.write_first")
}

func windowKey(user string) string { return "window/" + user }

func renew(tx platform.Tx, user string, token secret.Value, wrote time.Time) error {
	var old window
	if _, err := tx.Get(windowKey(user), &old); err != nil {
		return err
	}
	if wrote.IsZero() || wrote.After(time.Now()) {
		wrote = time.Now()
	}
	if wrote.Before(old.Opened) && old.Opened.Before(time.Now()) {
		return nil // it was overtaken by a newer message
	}
	if token == "" {
		token = old.Token
	}
	return tx.Put(windowKey(user), window{Token: token, Opened: wrote})
}

// blocked says why the part with this key cannot be sent, or is empty.
func (d *Driver) blocked(w window, key string) string {
	switch {
	case w.Token == "":
		return untilTheUserWrites(driver.Texts.English("window.not_open"))
	case time.Since(w.Opened) >= d.Window:
		return untilTheUserWrites(driver.Texts.English("window.over"))
	case w.Refused:
		return untilTheUserWrites(driver.Texts.English("window.refused"))
	case w.Spent >= d.Quota && (key == "" || key != w.Unsettled):
		return untilTheUserWrites(driver.Texts.English("window.used_up", d.Quota))
	}
	return ""
}

func (a *bot) window(user string) (w window, err error) {
	err = a.env.Store.View(func(tx platform.Tx) error {
		_, err := tx.Get(windowKey(user), &w)
		return err
	})
	return w, err
}

// editWindow stores what edit leaves, unless it fails.
func (a *bot) editWindow(user string, edit func(*window) error) (w window, err error) {
	err = a.env.Store.Update(func(tx platform.Tx) error {
		if _, err := tx.Get(windowKey(user), &w); err != nil {
			return err
		}
		if err := edit(&w); err != nil {
			return err
		}
		return tx.Put(windowKey(user), w)
	})
	return w, err
}

// spend takes one send from the window, or fails as platform.Held.
func (a *bot) spend(p platform.Part) (window, error) {
	return a.editWindow(p.To.ID, func(w *window) error {
		if reason := a.d.blocked(*w, p.Key); reason != "" {
			return platform.Errorf(platform.Held, "%s", reason)
		}
		w.Spent++
		if w.Spent >= a.d.Quota {
			w.Unsettled = p.Key
		}
		return nil
	})
}

// reportWindow shows the login as degraded while sending is blocked. A new login
// whose user has yet to write is not: nothing is wrong until a reply is held.
func (a *bot) reportWindow() {
	a.reporting.Lock()
	defer a.reporting.Unlock()
	if w, err := a.window(a.UserID); err == nil && w.Token != "" {
		reason := a.d.blocked(w, w.Unsettled)
		if reason != "" {
			reason = driver.Texts.English("window.replies_held", reason)
		}
		a.env.Warn(reason)
	}
}

// Due implements platform.Reminder. It asks for a reply in the last twenty-fourth of the window.
func (a *bot) Due(to platform.Chat) (key, text string) {
	a.reportWindow()
	w, err := a.window(to.ID)
	if err != nil || w.Asked || a.d.blocked(w, "") != "" || time.Since(w.Opened) < a.d.Window-a.d.Window/24 {
		return "", ""
	}
	return strconv.FormatInt(w.Opened.UnixNano(), 10), a.timeNotice()
}

func (a *bot) timeNotice() string { return a.env.Say(driver.Texts.Text("notice.time")) }

func (a *bot) quotaNotice() string { return a.env.Say(driver.Texts.Text("notice.quota")) }
