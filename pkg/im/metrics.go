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
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(r).NewCounterVec(prometheus.CounterOpts{Name: "xagent_chat_" + name + "_total", Help: help}, []string{"outcome"})
	}
	return &metrics{
		inbound:  counter("inbound", "Inbound messages: stored, duplicate, dropped, delivered, rejected or expired."),
		outbound: counter("outbound", "Outbound messages: accepted, unconfirmed, duplicate, held, retry or failed."),
		receives: counter("receives", "Polls, pushes and heartbeats: ok or failed."),
		sends:    counter("sends", "Attempts to send one part: ok, throttled or failed."),
		waiting:  promauto.With(r).NewGauge(prometheus.GaugeOpts{Name: "xagent_chat_inbox_messages", Help: "Stored messages that wait for the host."}),
	}
}
