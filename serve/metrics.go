package serve

import (
	"bytes"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
)

const metricsType = "text/plain; version=0.0.4; charset=utf-8"

type metrics struct {
	server           *Server
	registry         *prometheus.Registry
	requests, events *prometheus.CounterVec
	seconds          *prometheus.HistogramVec
}

// counts are copied from a sensor after each request, so that a scrape never waits for a refit.
type counts struct {
	rows, refits int64
	labels       []int64 // for each target
	changed      time.Time
}

func (m *sensor) publish() {
	summary := m.stream.Summary()
	c := &counts{rows: summary.Rows, refits: m.stream.Refits(), changed: time.Now()}
	for _, target := range summary.Targets {
		c.labels = append(c.labels, target.Labelled)
	}
	m.counts.Store(c)
}

var (
	rowsMetric    = prometheus.NewDesc("mercer_rows", "Rows that the model has seen, those of its fit too.", []string{"model"}, nil)
	labelsMetric  = prometheus.NewDesc("mercer_labels", "Lab values that the model holds.", []string{"model", "target"}, nil)
	refitsMetric  = prometheus.NewDesc("mercer_refits_total", "Refits since the service started.", []string{"model"}, nil)
	changedMetric = prometheus.NewDesc("mercer_last_request_timestamp_seconds", "When the model last took a request, or started.", []string{"model"}, nil)
)

func newMetrics(s *Server) *metrics {
	// The buckets reach from a quarter of a millisecond to over a minute, which a refit may take.
	const shortest, factor, buckets = 0.00025, 4, 10
	m := &metrics{
		server: s, registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "mercer_requests_total", Help: "Requests, by route and status."}, []string{"route", "status"}),
		events:   prometheus.NewCounterVec(prometheus.CounterOpts{Name: "mercer_events_total", Help: "Events that a person should look at."}, []string{"model", "kind"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mercer_request_duration_seconds", Help: "The time to answer a request.", Buckets: prometheus.ExponentialBuckets(shortest, factor, buckets),
		}, []string{"route"}),
	}
	m.registry.MustRegister(m, m.requests, m.events, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
}

// Describe implements [prometheus.Collector].
func (m *metrics) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{rowsMetric, labelsMetric, refitsMetric, changedMetric} {
		to <- desc
	}
}

// Collect implements [prometheus.Collector].
func (m *metrics) Collect(to chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value int64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, kind, float64(value), labels...); err == nil { // a name may not be UTF-8
			to <- metric
		}
	}
	for name, sensor := range m.server.sensors {
		c := sensor.counts.Load()
		send(rowsMetric, prometheus.GaugeValue, c.rows, name)
		send(refitsMetric, prometheus.CounterValue, c.refits, name)
		send(changedMetric, prometheus.GaugeValue, c.changed.Unix(), name)
		for t, labels := range c.labels {
			send(labelsMetric, prometheus.GaugeValue, labels, name, sensor.like.Targets[t])
		}
	}
}

func (m *metrics) text(*http.Request) ([]byte, error) {
	families, err := m.registry.Gather()
	var text bytes.Buffer
	for i := 0; i < len(families) && err == nil; i++ {
		_, err = expfmt.MetricFamilyToText(&text, families[i])
	}
	return text.Bytes(), err
}
