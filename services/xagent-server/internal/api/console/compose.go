package console

import (
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/session"
)

const (
	// keyField names a form's attempts at one message. The script keeps it with the draft, and renews it after a send.
	keyField = "key"
	// attemptCookie does the same without the script. Going back from a failed send loads a form with a new key, but
	// the cookie changes only with an answer that has arrived.
	attemptCookie = "xagent_attempt"

	sampleCommand = `/tool db_query {"resource_key": "shop", "sql": "SELECT * FROM products LIMIT 10"}`
)

const repeatNotice locale.Code = "ui.done.message_repeated"

// offerAttemptKey gives the browser its first attemptCookie.
func (v *visit) offerAttemptKey() {
	if _, err := v.r.Cookie(attemptCookie); err != nil && v.feed == nil {
		v.renewAttemptKey()
	}
}

func (v *visit) renewAttemptKey() { v.setCookie(attemptCookie, protocol.NewID("attempt"), 0) }

// postMessage sends what the message box holds. On the page of a new session it makes the session too.
func postMessage(v *visit) (*page, error) {
	posting := session.Posting{
		SessionID: v.sessionID(),
		Text:      v.text("text"),
		FormKeys:  []string{v.form.Get(keyField)},
	}
	for _, id := range v.form["file"] {
		if id != "" {
			posting.FileIDs = append(posting.FileIDs, core.FileID(id))
		}
	}
	if v.checked("sample") {
		posting.Title = v.t("ui.sessions.sample_shop")
		posting.Text = sampleCommand
	}
	if cookie, err := v.r.Cookie(attemptCookie); err == nil && !v.scripted() {
		posting.FormKeys = append(posting.FormKeys, cookie.Value)
	}
	posted, err := v.services.Sessions.Post(v.ctx, v.user, posting)
	if err != nil {
		return nil, err
	}
	v.renewAttemptKey()
	path := link("sessions", string(posted.SessionID))
	switch {
	case !posted.Repeat:
		return redirect(path), nil
	case v.scripted() && posting.SessionID != "":
		return redirect(path + "#repeat"), nil // the page stays, so its script shows the notice
	}
	return done(path, repeatNotice), nil
}
