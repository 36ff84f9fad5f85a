package wakegraph

import (
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"wakegraph.invalid/wakegraph/internal/require"
)

// scrape reads the series of the manager's registry that has all those label
// values: a count for a histogram, and -1 if there is none.
func scrape(t *testing.T, name string, values ...string) float64 {
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			matches := 0
			for _, label := range series.GetLabel() {
				if slices.Contains(values, label.GetValue()) {
					matches++
				}
			}
			if family.GetName() == "wakegraph_client_"+name && matches == len(values) {
				return series.GetGauge().GetValue() + series.GetCounter().GetValue() + float64(series.GetHistogram().GetSampleCount())
			}
		}
	}
	return -1
}

func TestMetricsFollowTheSource(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.cache(t, &corev1.Secret{})
	// The registry outlives a test.
	cluster := string(uuid.NewUUID())
	s := o.subscribe(t, f, WithCluster(cluster), withPatience(time.Millisecond))
	expect := func(want float64, name string, values ...string) {
		t.Helper()
		require.Eventually(t, name, func() bool { return scrape(t, name, append(values, "maps", cluster)...) == want })
	}
	expect(1, "connected")

	due := wake("1", "web")
	due.Causes = []cause{{"backfill"}, {"time"}}
	f.send(due)
	f.send(wake("2", "slow", after{clusterKind{cluster, "", "Secret"}, "10"}))
	expect(1, "requests_total", "time")
	expect(1, "requests_total", "unknown")
	expect(0, "requests_total", "backfill")
	expect(1, "cache_wait_seconds", "fresh")
	expect(1, "cache_wait_seconds", "behind")
	expect(0, "fallbacks_total", "disconnected")

	f.change(func() { f.refuse["requests"] = http.StatusServiceUnavailable })
	f.hangUp()
	expect(0, "connected")
	s.enqueueAll(ctx, s.trouble(ctx))
	expect(1, "fallbacks_total", "disconnected")

	o.stop()
	expect(-1, "connected")
}
