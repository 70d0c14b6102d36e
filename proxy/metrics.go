package proxy

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/streamproxy/streamproxy/stream"
)

// metrics have labels from the configuration and from fixed sets, never from a
// request or an answer.
type metrics struct {
	handler                          http.Handler
	endings, tokens, fixes, refusals *prometheus.CounterVec
	attempts, firstPartial, duration *prometheus.HistogramVec
}

func newMetrics(p *Proxy) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("streamproxy_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"task"})
	}
	gauge := func(name, help string, read func() int64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("open_streams", "Streams that this node is producing.", p.openStreams)
	gauge("open_readers", "Readers of streams, by either transport.", p.readers.Load)
	gauge("open_sockets", "WebSocket connections.", p.sockets.Load)
	gauge("memory_bytes", "Memory counted against the limit.", func() int64 { return int64(p.ledger.total().memory()) })
	gauge("retained_bytes", "Memory held by ended streams.", func() int64 { return int64(p.store.Retained()) })
	gauge("redis_down", "1 while Redis cannot be reached.", func() int64 {
		if p.store.Degraded() {
			return 1
		}
		return 0
	})
	seconds := prometheus.ExponentialBuckets(0.05, 2, 14)
	return &metrics{
		handler:      promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		endings:      counter("streams_total", "Ended streams, by done, relayed or the failure's code.", "task", "outcome"),
		tokens:       counter("tokens_total", "Tokens that upstreams reported.", "task", "direction"),
		fixes:        counter("fixes_total", "Fixes in the values of done streams.", "kind"),
		refusals:     counter("refusals_total", "Refused requests and socket messages.", "code"),
		attempts:     histogram("attempts", "Answers asked for in one stream.", []float64{1, 2, 3, 5, 10}),
		firstPartial: histogram("first_partial_seconds", "Time from the request to the first partial.", seconds),
		duration:     histogram("stream_seconds", "Time from the request to the ending.", seconds),
	}
}

func (m *metrics) countEnding(e *Ending) {
	m.endings.WithLabelValues(e.Task, e.Outcome).Inc()
	if e.Attempts > 0 {
		m.attempts.WithLabelValues(e.Task).Observe(float64(e.Attempts))
	}
	m.duration.WithLabelValues(e.Task).Observe(e.Took.Seconds())
	m.tokens.WithLabelValues(e.Task, "input").Add(float64(max(e.Usage.InputTokens, 0))) // an upstream may report anything
	m.tokens.WithLabelValues(e.Task, "output").Add(float64(max(e.Usage.OutputTokens, 0)))
}

func (m *metrics) countFixes(result *stream.Result) {
	for _, fix := range result.Fixes {
		m.fixes.WithLabelValues(fix.Kind).Inc()
	}
	if unlisted := result.FixCount - len(result.Fixes); unlisted > 0 {
		m.fixes.WithLabelValues("unlisted").Add(float64(unlisted))
	}
}
