package console

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"
	"github.com/xagent-fleet/xagent/pkg/locale"
	"github.com/xagent-fleet/xagent/pkg/protocol"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/api/web"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/connection"
)

const (
	// inputPrefix keeps a connector's field names apart from ours.
	inputPrefix = "input."
	// maxRefreshes is how many expired QR codes a page renews unasked, so that a forgotten tab comes to rest.
	maxRefreshes = 3
	// loginInterrupted is the page's own status, for a login whose connector does not answer.
	loginInterrupted protocol.AuthStatus = "interrupted"
)

// chosenFlow is the flow that the request names, or else the first that offers its resource. A Card may have none.
func (v *visit) chosenFlow(card *protocol.Card) protocol.AuthFlow {
	if flow, ok := card.Flow(cmp.Or(v.field("flow"), v.query("flow"))); ok || len(card.AuthFlows) == 0 {
		return flow
	}
	return card.AuthFlows[max(0, slices.IndexFunc(card.AuthFlows, func(f protocol.AuthFlow) bool {
		return slices.ContainsFunc(f.Resources, func(r protocol.Resource) bool { return r.Key == v.query("resource") })
	}))]
}

func showConnect(v *visit) (*page, error) {
	o, err := v.offering(core.ConnectorID(v.path("connector")))
	if err != nil {
		return nil, err
	}
	flow := v.chosenFlow(o.Card)
	return &page{title: v.t("ui.connect.title", v.connectorName(o.Card)), section: "/connections",
		url: v.flowLink(o.Card, flow), body: v.connectPage(o, flow)}, nil
}

// wantedResource is the resource that the user chose in the form, or came to log in to.
func (v *visit) wantedResource() string {
	return cmp.Or(v.field(inputPrefix+protocol.ArgResourceKey), v.query("resource"))
}

func (v *visit) flowLink(card *protocol.Card, flow protocol.AuthFlow) string {
	return withQuery(link("connect", card.ID), "flow", flow.ID, "resource", v.wantedResource())
}

// preselected is the wanted resource, or else the Card's only one. Credentials must not go to one that was not meant.
func (v *visit) preselected(card *protocol.Card) string {
	keys := map[string]bool{}
	only := ""
	for _, flow := range card.AuthFlows {
		for _, r := range flow.Resources {
			keys[r.Key] = true
			only = r.Key
		}
	}
	return cmp.Or(v.wantedResource(), pick(len(keys) == 1, only, ""))
}

// loginInput leaves secrets as they were typed: only the connector knows whether a space counts.
func (v *visit) loginInput() map[string]string {
	input := map[string]string{}
	for name := range v.form {
		if field, ok := strings.CutPrefix(name, inputPrefix); ok {
			input[field] = v.form.Get(name)
		}
	}
	return input
}

func connect(v *visit) (*page, error) {
	login, err := v.services.Connections.Connect(v.ctx, v.user, core.ConnectorID(v.path("connector")), v.field("flow"), v.loginInput())
	if err != nil {
		return nil, v.connectorProblem(core.ConnectorID(v.path("connector")), err)
	}
	if login.Status == protocol.AuthFailed {
		return nil, core.NewError(core.Invalid, "connector.refused", cmp.Or(v.fromConnector(login.ConnectorID, login.Message), v.t("ui.connect.login_failed")))
	}
	return v.pendingLogin(login)
}

func showPendingLogin(v *visit) (*page, error) {
	login, err := v.services.Connections.ContinueLogin(v.ctx, v.user, core.ConnectionID(v.path("connection")), nil, false)
	if err == nil && login.Status == protocol.AuthRefreshRequired && v.feed != nil && v.feed.refreshes < maxRefreshes {
		v.feed.refreshes++
		login, err = v.services.Connections.ContinueLogin(v.ctx, v.user, core.ConnectionID(v.path("connection")), nil, true)
	}
	if core.KindOf(err) == core.Unavailable && login.ConnectorID != "" {
		// The code that the page shows leads nowhere until the connector is back.
		login.Status = loginInterrupted
		login.Message = v.explain(v.connectorProblem(login.ConnectorID, err))
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return v.pendingLogin(login)
}

func continueLogin(v *visit) (*page, error) {
	login, err := v.services.Connections.ContinueLogin(v.ctx, v.user, core.ConnectionID(v.path("connection")), v.loginInput(), v.checked("refresh"))
	if err != nil {
		return nil, v.connectorProblem(login.ConnectorID, err)
	}
	return v.pendingLogin(login)
}

// pendingLogin answers a form directly, without a redirect, because a connector may send its code only once.
func (v *visit) pendingLogin(login connection.Login) (*page, error) {
	if login.Status == protocol.AuthAuthenticated {
		c, err := v.services.Connections.Get(v.ctx, v.user, login.ConnectionID)
		works := err == nil && c.Status() == protocol.StatusConnected
		flash := pick[locale.Code](works, "ui.done.connected", "ui.done.login_saved")
		return done(link("connections", string(login.ConnectionID)), flash), nil
	}
	o, err := v.offering(login.ConnectorID)
	if err != nil {
		return nil, err
	}
	flow, _ := o.Card.Flow(login.FlowID)
	body := v.pendingLoginPage(o.Card, flow, login)
	return &page{title: v.t("ui.connect.title", v.connectorName(o.Card)), section: "/connections", url: link("connections", string(login.ConnectionID), "login"),
		body: body, live: body, settled: !login.Status.Waiting() && login.Status != loginInterrupted,
		poll: time.Duration(min(max(login.PollInterval, 1000), 10_000)) * time.Millisecond}, nil
}

func cancelLogin(v *visit) (*page, error) {
	return redirect("/connections"), v.services.Connections.CancelLogin(v.ctx, v.user, core.ConnectionID(v.path("connection")))
}

func (v *visit) loginState(card *protocol.Card, flow protocol.AuthFlow, login connection.Login) label {
	switch {
	case login.Status.Waiting() && len(login.Fields) > 0:
		return label{v.t("ui.connect.one_more_step"), info}
	case login.Status.Waiting() && login.Message != "":
		return label{v.reason(card, login.Message), pick(login.Status == protocol.AuthScanned, good, info)}
	case login.Status == loginInterrupted:
		return label{v.t("ui.connect.login_stalled"), bad}
	case login.Status == protocol.AuthScanned:
		return label{v.t("ui.connect.scanned"), good}
	case login.Status == protocol.AuthPending && flow.Type == protocol.FlowQR && hasCode(login):
		return label{v.t("ui.connect.scan_code"), info}
	case login.Status == protocol.AuthPending:
		return label{v.t("ui.connect.waiting"), info}
	case login.Status == protocol.AuthFailed:
		return label{v.t("ui.connect.login_failed"), bad}
	case login.Status == protocol.AuthUnauthenticated:
		return label{v.t("ui.connect.no_login_running"), warn}
	}
	return label{v.t("ui.connect.code_expired"), warn}
}

func hasCode(login connection.Login) bool { return login.QRText+login.QRImage+login.PairingCode != "" }

// awaitsCode reports whether a QR login has nothing to scan, as when its platform is down.
func awaitsCode(flow protocol.AuthFlow, login connection.Login) bool {
	return flow.Type == protocol.FlowQR && login.Status == protocol.AuthPending && !hasCode(login)
}

// qrPath draws a QR code, with its quiet zone, as an SVG path on a square of the returned side.
func qrPath(text string) (d string, side int) {
	code, err := qrcode.New(text, qrcode.Medium)
	if err != nil {
		return "", 0
	}
	var b strings.Builder
	modules := code.Bitmap()
	for y, row := range modules {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&b, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	return b.String(), len(modules)
}

var inlinePicture = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+$`)

// qrPicture is a connector's own picture of its code, as a data URL. It is empty for one on another site.
func qrPicture(image string) string {
	if !strings.Contains(image, ":") {
		image = "data:image/png;base64," + image
	}
	return pick(inlinePicture.MatchString(image), image, "")
}

func downloadForFlow(v *visit) (*page, error) {
	o, err := v.offering(core.ConnectorID(v.path("connector")))
	if err != nil {
		return nil, err
	}
	f, data, err := v.services.Connections.FlowDownload(v.ctx, core.ConnectorID(o.Card.ID), v.query("flow"))
	if err != nil {
		return nil, err
	}
	if flow, _ := o.Card.Flow(v.query("flow")); flow.Download != nil && path.Ext(f.Name) == "" {
		f.Name = path.Base(flow.Download.Path)
	}
	web.ServeFile(v.w, v.r, core.File{Name: f.Name, MIMEType: f.MIMEType, Size: int64(len(data))}, bytes.NewReader(data))
	return nil, nil
}

func (v *visit) fieldControl(card *protocol.Card, f protocol.Field) control {
	c := control{name: inputPrefix + f.Name, label: cmp.Or(v.fromCard(card, f.Label), f.Name), value: f.DefaultValue,
		help: v.fromCard(card, f.HelpText), placeholder: v.fromCard(card, f.Placeholder), required: f.Required}
	if f.Secret || f.InputType == protocol.InputPassword {
		c.kind, c.autocomplete = "password", "new-password" // or the browser offers the console's own password
	}
	if f.Name == protocol.ArgResourceKey {
		c.value = cmp.Or(v.query("resource"), c.value)
	}
	return c
}
