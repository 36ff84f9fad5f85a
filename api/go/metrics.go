package wakegraph

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	connectedGauge = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "wakegraph_client_connected",
		Help: "1 while the source is subscribed to the service. Only the leader has it.",
	}, []string{"controller", "cluster"})
	requestsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "wakegraph_client_requests_total",
		Help: "Requests received from the service, by the reason of their first cause.",
	}, []string{"controller", "cluster", "reason"})
	cacheWaitSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "wakegraph_client_cache_wait_seconds",
		Help:    "How long requests waited for the manager's cache, by how the cache then stood.",
		Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 5},
	}, []string{"controller", "cluster", "result"})
	fallbacksTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "wakegraph_client_fallbacks_total",
		Help: "Times that the source fell back because the service could not be relied on.",
	}, []string{"controller", "cluster", "reason"})
)

// Every manager serves this one registry.
func init() {
	metrics.Registry.MustRegister(connectedGauge, requestsTotal, cacheWaitSeconds, fallbacksTotal)
}

// meters are the series of one source.
type meters struct {
	labels     prometheus.Labels
	requests   *prometheus.CounterVec
	cacheWaits prometheus.ObserverVec
	fallbacks  *prometheus.CounterVec
}

// newMeters starts each counter at zero, or its first increase would go unseen.
func newMeters(controller, cluster string) meters {
	labels := prometheus.Labels{"controller": controller, "cluster": cluster}
	m := meters{
		labels:     labels,
		requests:   requestsTotal.MustCurryWith(labels),
		cacheWaits: cacheWaitSeconds.MustCurryWith(labels),
		fallbacks:  fallbacksTotal.MustCurryWith(labels),
	}
	for _, reason := range reasons {
		m.requests.WithLabelValues(reason)
	}
	for _, result := range []standing{behind, unsure, fresh} {
		m.cacheWaits.WithLabelValues(result.String())
	}
	for _, reason := range troubles {
		m.fallbacks.WithLabelValues(string(reason))
	}
	return m
}

func (s *Subscription) setSubscribed(subscribed bool) {
	value := 0.0
	if subscribed {
		value = 1
	}
	connectedGauge.With(s.meters.labels).Set(value)
	s.health.subscribed.Store(subscribed)
}
