package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/app"
)

func sessionRoutes() []route {
	return []route{
		live("/sessions", users, showNewSession),
		upload("/sessions", startSession, showNewSession),
		live("/sessions/{session}", users, showSession),
		upload("/sessions/{session}/messages", postMessage, showSession),
		post("/sessions/{session}/stop", users, stopSession, showSession),
		post("/sessions/{session}/rename", users, renameSession, showSession),
		post("/sessions/{session}/delete", users, deleteSession, showSession),
		post("/sessions/{session}/resend", users, resendReply, showSession),
		post("/sessions/{session}/revoke", users, revokeGrant, showSession),
		get("/downloads/{file}", users, download),
	}
}

const (
	// messageStep is how many messages a page opens with, and how many "Older messages" adds.
	messageStep = 50
	// maxMessages is the most that one page shows.
	maxMessages = 200

	sampleResource = "shop"
	sampleCommand  = `/tool db_query {"resource_key": "shop", "sql": "SELECT * FROM products LIMIT 10"}`
)

// workspace is what every page of Agent Sessions shows.
type workspace struct {
	sessions core.Page[core.Session]
	// current has no id on the page of a new session.
	current  core.Session
	hasModel bool
	// connected and hasSample are known only while there are no messages.
	connected, hasSample bool

	messages []core.Message
	// first is the Seq at which messages starts.
	first int64
	// planned and answered pair the calls that messages asks for with their results, by call id.
	planned  map[string]core.PlannedCall
	answered map[string]bool
	// approvals holds those that have a prompt among the messages.
	approvals map[string]core.Approval
	grants    []core.Grant
	// waiting holds the ids of the calls that wait for a person.
	waiting map[string]bool
}

func (w *workspace) path(action ...string) string {
	if w.current.ID == "" {
		return "/sessions"
	}
	return link(append([]string{"sessions", w.current.ID}, action...)...)
}

func (w *workspace) busy() bool { return w.current.ID != "" && w.current.State != core.StateIdle }

func (w *workspace) hasNewer() bool {
	return len(w.messages) == maxMessages && w.messages[maxMessages-1].Seq < w.current.LastSeq
}

func (w *workspace) olderLink() string {
	return withQuery(w.path(), "from", decimal(max(1, w.first-messageStep))) + "#m" + decimal(w.first)
}

// open reports whether a planned call is still to run, and not shown as an approval.
func (w *workspace) open(m core.Message, c core.PlannedCall) bool {
	return w.busy() && m.Turn == w.current.Turn && !w.answered[c.ID] && !w.waiting[c.ID]
}

// version changes whenever a message would be rendered differently.
func (w *workspace) version(m core.Message) string {
	parts := []any{m.Queued, m.Delivery, m.DeliveryReason, w.approvals[m.ApprovalID].Status}
	for _, c := range m.Calls {
		parts = append(parts, w.open(m, c), w.current.State == core.StateWaiting && w.open(m, c))
	}
	return fmt.Sprintln(parts...)
}

func (v *visit) sessionTitle(s core.Session) string { return cmp.Or(s.Title, v.t("New session")) }

func (v *visit) loadWorkspace(s core.Session) (w *workspace, err error) {
	w = &workspace{current: s}
	if w.sessions, err = v.app.Sessions(v.ctx, v.user, v.paging()); err != nil {
		return nil, err
	}
	if w.hasModel, err = v.app.HasModel(v.ctx); err != nil || s.LastSeq > 0 {
		return w, err
	}
	connections, err := v.app.Connections(v.ctx, v.user)
	w.connected = len(connections) > 0
	w.hasSample = slices.ContainsFunc(connections, func(c app.Connection) bool {
		return c.ConnectorID == "resource.database" && slices.ContainsFunc(c.Resources(), func(r protocol.ResourceState) bool { return r.Key == sampleResource })
	})
	return w, err
}

func (v *visit) workspacePage(w *workspace, url string) *page {
	return &page{title: v.sessionTitle(w.current), section: "/sessions", url: url, fill: true, body: v.workspace(w),
		live: templ.Join(v.sessionList(w), v.sessionHead(w), v.thread(w), v.sessionState(w))}
}

func showNewSession(v *visit) (*page, error) {
	w, err := v.loadWorkspace(core.Session{})
	if err != nil {
		return nil, err
	}
	return v.workspacePage(w, ""), nil
}

// showSession shows the messages from the Seq "from" on, or else the newest. A stream
// names the Seq "since" at which its page began, so that nothing slides away from a reader.
func showSession(v *visit) (*page, error) {
	s, err := v.app.Session(v.ctx, v.user, v.path("session"))
	if err != nil {
		return nil, err
	}
	w, err := v.loadWorkspace(s)
	if err != nil {
		return nil, err
	}
	from, _ := strconv.ParseInt(v.query("from"), 10, 64)
	since, _ := strconv.ParseInt(v.query("since"), 10, 64)
	anchor := "since"
	switch {
	case from > 0:
		w.first, anchor = from, "from"
	case since > 0:
		w.first = max(since, s.LastSeq-maxMessages+1)
	default:
		w.first = max(1, s.LastSeq-messageStep+1)
	}
	if err := v.loadThread(w); err != nil {
		return nil, err
	}
	return v.workspacePage(w, withQuery(w.path(), anchor, decimal(w.first), "cursor", v.query("cursor"))), nil
}

func (v *visit) loadThread(w *workspace) (err error) {
	id := w.current.ID
	if w.messages, err = v.app.MessagesAfter(v.ctx, v.user, id, w.first-1, maxMessages); err != nil {
		return err
	}
	if w.grants, err = v.app.Grants(v.ctx, v.user, id); err != nil {
		return err
	}
	w.planned, w.answered, w.waiting, w.approvals = map[string]core.PlannedCall{}, map[string]bool{}, map[string]bool{}, map[string]core.Approval{}
	for _, m := range w.messages {
		for _, c := range m.Calls {
			w.planned[c.ID] = c
		}
		if m.Role == core.FromTool {
			w.answered[m.CallID] = true
		}
		if v.feed != nil && m.ID == v.feed.draftID {
			v.feed.draft = nil
		}
		if m.ApprovalID != "" {
			if a, err := v.app.Approval(v.ctx, v.user, m.ApprovalID); err == nil {
				w.approvals[a.ID], w.waiting[a.CallID] = a, a.Status == core.ApprovalPending
			} else if !core.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

func (v *visit) draftText() string {
	if v.feed == nil {
		return ""
	}
	return string(v.feed.draft)
}

func startSession(v *visit) (*page, error) {
	s, err := v.app.CreateSession(v.ctx, v.user, pick(v.checked("sample"), v.t("The sample shop"), ""))
	if err != nil {
		return nil, err
	}
	p, err := v.postTo(s.ID)
	if err != nil {
		v.app.LogFailure("console", v.app.DeleteSession(v.ctx, v.user, s.ID))
	}
	return p, err
}

func postMessage(v *visit) (*page, error) {
	return v.postTo(v.path("session"))
}

func (v *visit) postTo(sessionID string) (*page, error) {
	files := slices.DeleteFunc(v.form["file"], func(id string) bool { return id == "" })
	_, err := v.app.Post(v.ctx, v.user, sessionID, pick(v.checked("sample"), sampleCommand, v.text("text")), files)
	return redirect(link("sessions", sessionID)), err
}

func (v *visit) backToSession(err error) (*page, error) {
	return redirect(link("sessions", v.path("session"))), err
}

func stopSession(v *visit) (*page, error) {
	return v.backToSession(v.app.StopSession(v.ctx, v.user, v.path("session")))
}

func renameSession(v *visit) (*page, error) {
	return v.backToSession(v.app.RenameSession(v.ctx, v.user, v.path("session"), v.field("title")))
}

func resendReply(v *visit) (*page, error) {
	seq, _ := strconv.ParseInt(v.field("seq"), 10, 64) // no message has the Seq 0
	return v.backToSession(v.app.Resend(v.ctx, v.user, v.path("session"), seq))
}

func revokeGrant(v *visit) (*page, error) {
	return v.backToSession(v.app.RevokeGrant(v.ctx, v.user, v.field("grant")))
}

func deleteSession(v *visit) (*page, error) {
	return done("/sessions", msg("The session was deleted.")), v.app.DeleteSession(v.ctx, v.user, v.path("session"))
}

func download(v *visit) (*page, error) {
	f, content, err := v.app.File(v.ctx, v.user, v.path("file"))
	if err == nil {
		web.ServeFile(v.w, v.r, f, content)
	}
	return nil, err
}
