package connector

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// NewRegistry returns a registry that has the Go and process metrics.
func NewRegistry() *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

type metrics struct {
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	logins   *prometheus.CounterVec
	links    prometheus.Gauge
	configOK prometheus.Gauge
}

func newMetrics(r prometheus.Registerer) *metrics {
	m := &metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "xagent_connector_calls_total",
			Help: "Tool calls, by outcome: ok or an error code.",
		}, []string{"tool", "outcome"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "xagent_connector_call_seconds",
			Help: "Time taken by tool calls.",
		}, []string{"tool"}),
		logins: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "xagent_connector_logins_total",
			Help: "Finished logins, by status.",
		}, []string{"status"}),
		links: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "xagent_connector_links",
			Help: "Open links from hosts.",
		}),
		configOK: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "xagent_connector_config_ok",
			Help: "1 unless the last change of the config file was refused.",
		}),
	}
	m.configOK.Set(1)
	r.MustRegister(m.calls, m.seconds, m.logins, m.links, m.configOK)
	return m
}

func (m *metrics) countCall(toolID string, err error, took time.Duration) {
	outcome := cmp.Or(string(protocol.CodeOf(err)), "ok")
	m.calls.WithLabelValues(toolID, outcome).Inc()
	m.seconds.WithLabelValues(toolID).Observe(took.Seconds())
}
