package im

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	inbound, outbound, receives, sends *prometheus.CounterVec
	waiting                            prometheus.Gauge
}

func newMetrics(r prometheus.Registerer) *metrics {
	factory := promauto.With(r)
	counter := func(name, help string) *prometheus.CounterVec {
		options := prometheus.CounterOpts{Name: "xagent_chat_" + name + "_total", Help: help}
		return factory.NewCounterVec(options, []string{"outcome"})
	}
	return &metrics{
		inbound:  counter("inbound", "Inbound messages: stored, duplicate, dropped, delivered, rejected or expired."),
		outbound: counter("outbound", "Outbound messages: accepted, unconfirmed, duplicate, held, retry or failed."),
		receives: counter("receives", "Polls, pushes and heartbeats: ok or failed."),
		sends:    counter("sends", "Attempts to send one part: ok, throttled or failed."),
		waiting: factory.NewGauge(prometheus.GaugeOpts{
			Name: "xagent_chat_inbox_messages",
			Help: "Stored messages that wait for the host.",
		}),
	}
}
