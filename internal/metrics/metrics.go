// Package metrics reports the daemon to Prometheus. Every label takes its
// values from a fixed list: none is an id, a model's name or a caller's text.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/version"
)

// Stages last from milliseconds (an empty queue) to an hour (deep research).
var stageBuckets = []float64{0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600}

// New observes the core, and returns the handler for /metrics.
func New(core *bridge.Bridge) http.Handler {
	ended := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "w2a_turns_total", Help: "Turns that have ended.",
	}, []string{"status"})
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "w2a_turn_errors_total", Help: "Turns that ended with an error, by its code and whether the prompt was sent.",
	}, []string{"code", "sent"})
	stages := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "w2a_turn_stage_seconds", Help: "Time that completed turns spent in each stage.", Buckets: stageBuckets,
	}, []string{"stage"})
	// A series that starts at 0 lets rate() see its first turn.
	for _, status := range []turn.Status{turn.Completed, turn.Failed, turn.Cancelled, turn.Unknown} {
		ended.WithLabelValues(string(status))
	}
	core.Engine.OnTurnEnd(func(t *turn.Turn) {
		ended.WithLabelValues(string(t.Status)).Inc()
		if t.Error != nil {
			failures.WithLabelValues(string(t.Error.Code), string(t.Sent)).Inc()
		}
		if t.Status == turn.Completed {
			spent := t.Times.Spent()
			for stage, seconds := range map[string]float64{"queue": spent.Queue, "prepare": spent.Prepare, "pace": spent.Pace, "site": spent.Site} {
				stages.WithLabelValues(stage).Observe(seconds)
			}
		}
	})
	registry := prometheus.NewRegistry()
	registry.MustRegister(ended, failures, stages, prometheus.CollectorFunc(gauges(core)),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor would hold more memory than the whole report.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// gauges reads the core's state at each scrape.
func gauges(core *bridge.Bridge) func(chan<- prometheus.Metric) {
	return func(out chan<- prometheus.Metric) {
		gauge := func(name, help string, value float64, labels prometheus.Labels) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
		}
		health := core.Diag.Health()
		pace := health.Pacing
		gauge("w2a_build_info", "The daemon's version.", 1, prometheus.Labels{"version": version.Number})
		gauge("w2a_ready", "1 when the browser is attached and signed in.", oneIf(health.Ready), nil)
		gauge("w2a_turns_queued", "Turns that are waiting to be sent.", float64(health.Queued), nil)
		gauge("w2a_turns_in_progress", "Turns that are waiting for their answer.", float64(health.InProgress), nil)
		gauge("w2a_tabs", "The daemon's own tabs.", float64(len(core.Diag.Browser().Tabs)), nil)
		gauge("w2a_cooldown_remaining_seconds", "What is left of the cooldown after a rate limit.", pace.CooldownRemainingSeconds, nil)
		gauge("w2a_breaker_open", "1 while the breaker is open, until you clear it.", oneIf(pace.BreakerOpen), nil)
		gauge("w2a_site_warnings", "Signs that the site has changed.", float64(len(health.Warnings)), nil)
		for window, use := range map[string]struct{ sends, budget int }{
			"hour": {pace.SendsLastHour, pace.SendBudgetHour}, "day": {pace.SendsLastDay, pace.SendBudgetDay},
		} {
			gauge("w2a_recent_sends", "Prompts sent in the last hour or day.", float64(use.sends), prometheus.Labels{"window": window})
			gauge("w2a_send_budget", "Prompts allowed in an hour or a day; 0 is no limit.", float64(use.budget), prometheus.Labels{"window": window})
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
