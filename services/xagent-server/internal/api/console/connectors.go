package console

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/xagent-fleet/xagent/pkg/secret"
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
	// minBarHeight keeps the fastest probe visible.
	minBarHeight = 6
	// minChartScale is the least time that a full bar stands for, so that fast probes look fast.
	minChartScale = 10 * time.Millisecond
)

func showConnectors(v *visit) (*page, error) {
	all, err := v.services.Connectors.List(v.user)
	if err != nil {
		return nil, err
	}
	unerased, _ := strconv.Atoi(v.query("unerased"))
	body := v.connectorsPage(all, unerased)
	return &page{
		title:   v.t("ui.common.connectors"),
		section: "/connectors",
		body:    body,
		live:    v.connectorList(all),
	}, nil
}

func addConnector(v *visit) (*page, error) {
	entry := registry.Entry{URL: v.field("url"), APIKey: secret.Value(v.field("api_key")), Name: v.field("name")}
	s, err := v.services.Connectors.Add(v.ctx, v.user, entry)
	if err != nil {
		return nil, v.connectorProblem("", err)
	}
	return done(link("connectors", string(s.ID)), "ui.done.connector_added"), nil
}

func showConnector(v *visit) (*page, error) {
	s, err := v.services.Connectors.Get(v.ctx, v.user, v.connectorID())
	if err != nil {
		return nil, err
	}
	return &page{
		title:   s.Title(v.language),
		section: "/connectors",
		url:     link("connectors", string(s.ID)),
		body:    v.connectorPage(s),
		live:    v.connectorState(s),
	}, nil
}

func (v *visit) changeConnector(change registry.Change) (*page, error) {
	_, err := v.services.Connectors.Update(v.ctx, v.user, v.connectorID(), change)
	if err != nil {
		return nil, v.connectorProblem("", err)
	}
	return done(link("connectors", v.path("connector")), "ui.done.saved"), nil
}

func updateConnector(v *visit) (*page, error) {
	change := registry.Change{URL: new(v.field("url")), Shared: new(v.checked("shared"))}
	key := v.field("api_key")
	if key != "" || v.checked("no_key") {
		change.APIKey = new(secret.Value(key))
	}
	return v.changeConnector(change)
}

func disableConnector(v *visit) (*page, error) {
	return v.changeConnector(registry.Change{Disabled: new(v.field("disabled") == "true")})
}

func probeConnector(v *visit) (*page, error) {
	_, err := v.services.Connectors.Probe(v.ctx, v.user, v.connectorID())
	if err != nil {
		return nil, err
	}
	return done(link("connectors", v.path("connector")), "ui.done.checked"), nil
}

func removeConnector(v *visit) (*page, error) {
	unerased, err := v.services.Connectors.Remove(v.ctx, v.user, v.connectorID())
	if err != nil {
		return nil, err
	}
	if unerased > 0 {
		return redirect(withQuery("/connectors", "unerased", strconv.Itoa(unerased))), nil
	}
	return done("/connectors", "ui.done.connector_removed"), nil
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
			slowest = max(slowest, p.Took)
			passed++
		}
	}
	scale := max(slowest, minChartScale)
	firstSlot := chartSlots - len(probes)
	for i, p := range probes {
		b := bar{Probe: p, slot: firstSlot + i, height: chartHeight}
		if p.OK {
			b.height = minBarHeight + int((chartHeight-minBarHeight)*p.Took/scale)
		}
		bars = append(bars, b)
	}
	return bars, slowest, passed
}
