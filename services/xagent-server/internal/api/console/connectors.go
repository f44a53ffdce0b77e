package console

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/connection"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/fleet"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/runtime/registry"
)

func connectorRoutes() []route {
	return []route{
		live("/connectors", admins, showConnectors),
		post("/connectors", admins, addConnector, showConnectors),
		live("/connectors/{connector}", admins, showConnector),
		post("/connectors/{connector}", admins, updateConnector, showConnector),
		post("/connectors/{connector}/disable", admins, disableConnector, showConnector),
		post("/connectors/{connector}/probe", admins, probeConnector, showConnector),
		post("/connectors/{connector}/remove", admins, removeConnector, showConnector),
	}
}

// The probe chart has a place for each probe that the fleet remembers.
const (
	chartSlots  = 60
	chartHeight = 40
)

func showConnectors(v *visit) (*page, error) {
	all, err := v.services.Connectors.List(v.user)
	unerased, _ := strconv.Atoi(v.query("unerased"))
	body := v.connectorsPage(all, unerased)
	return &page{title: v.t("ui.common.connectors"), section: "/connectors", body: body, live: v.connectorList(all)}, err
}

func addConnector(v *visit) (*page, error) {
	s, err := v.services.Connectors.Add(v.ctx, v.user, v.field("url"), secret.Value(v.field("api_key")))
	return done(link("connectors", string(s.ID)), "ui.done.connector_added"), v.connectorProblem("", err)
}

func showConnector(v *visit) (*page, error) {
	s, err := v.services.Connectors.Get(v.ctx, v.user, core.ConnectorID(v.path("connector")))
	if err != nil {
		return nil, err
	}
	return &page{title: v.connectorName(s.Card), section: "/connectors", url: link("connectors", string(s.ID)), body: v.connectorPage(s), live: v.connectorState(s)}, nil
}

func (v *visit) changeConnector(change registry.Change) (*page, error) {
	_, err := v.services.Connectors.Update(v.ctx, v.user, core.ConnectorID(v.path("connector")), change)
	return done(link("connectors", v.path("connector")), "ui.done.saved"), v.connectorProblem("", err)
}

func updateConnector(v *visit) (*page, error) {
	change := registry.Change{URL: new(v.field("url")), Shared: new(v.checked("shared"))}
	if key := v.field("api_key"); key != "" || v.checked("no_key") {
		change.APIKey = new(secret.Value(key))
	}
	return v.changeConnector(change)
}

func disableConnector(v *visit) (*page, error) {
	return v.changeConnector(registry.Change{Disabled: new(v.field("disabled") == "true")})
}

func probeConnector(v *visit) (*page, error) {
	_, err := v.services.Connectors.Probe(v.ctx, v.user, core.ConnectorID(v.path("connector")))
	return done(link("connectors", v.path("connector")), "ui.done.checked"), err
}

func removeConnector(v *visit) (*page, error) {
	unerased, err := v.services.Connectors.Remove(v.ctx, v.user, core.ConnectorID(v.path("connector")))
	if unerased > 0 {
		return redirect(withQuery("/connectors", "unerased", strconv.Itoa(unerased))), err
	}
	return done("/connectors", "ui.done.connector_removed"), err
}

func connectorHealth(s fleet.Status) string {
	return offeringState(connection.Offering{Health: s.Health, Disabled: s.Disabled, WrongKey: s.WrongKey})
}

func cardJSON(s fleet.Status) string {
	data, _ := json.MarshalIndent(s.Card, "", "  ") // it was read from JSON
	return string(data)
}

// bar is one probe in the chart: as high as it was slow, and full height if it failed.
type bar struct {
	fleet.Probe
	slot, height int
}

func probeBars(probes []fleet.Probe) (bars []bar, slowest time.Duration, passed int) {
	probes = probes[max(0, len(probes)-chartSlots):]
	for _, p := range probes {
		if p.OK {
			slowest, passed = max(slowest, p.Took), passed+1
		}
	}
	for i, p := range probes {
		b := bar{p, chartSlots - len(probes) + i, chartHeight}
		if p.OK {
			b.height = 6 + int((chartHeight-6)*p.Took/max(slowest, 10*time.Millisecond))
		}
		bars = append(bars, b)
	}
	return bars, slowest, passed
}
