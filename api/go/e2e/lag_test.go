//go:build e2e

package e2e

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"wakegraph.invalid/wakegraph"
	"wakegraph.invalid/wakegraph/examples/ipam"
	"wakegraph.invalid/wakegraph/internal/require"
)

// lag holds up the events on their way to an operator's cache of pools.
type lag struct{ gate sync.Mutex }

func (l *lag) install(o *manager.Options) {
	o.Cache.HTTPClient = &http.Client{Transport: l}
}

func (l *lag) RoundTrip(request *http.Request) (*http.Response, error) {
	real, err := rest.TransportFor(cluster)
	if err != nil {
		return nil, err
	}
	response, err := real.RoundTrip(request)
	if err == nil && strings.HasSuffix(request.URL.Path, "/pools") && request.URL.Query().Has("watch") {
		response.Body = laggingBody{response.Body, l}
	}
	return response, err
}

type laggingBody struct {
	io.ReadCloser
	lag *lag
}

func (b laggingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.lag.gate.Lock()
	defer b.lag.gate.Unlock()
	return n, err
}

func (l *lag) begin(t *testing.T) (end func()) {
	l.gate.Lock()
	end = sync.OnceFunc(l.gate.Unlock)
	t.Cleanup(end)
	return end
}

func TestARequestWaitsForALaggingCache(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		var pools lag
		w.operator(w.with(setup), pools.install)
		_, waiter := w.exhaustAndSettle()
		catchUp := pools.begin(w.T)
		w.growPool()
		w.awaitQueue("the request to be held", func(q queueDepth) bool { return q.Leased > 0 })
		w.drainOperator()
		catchUp()
		w.awaitStatus(waiter, secondAddress)
	})
}

func TestACacheThatLagsForLongerThanRequestsWaitDoesNotSettleOnStaleData(t *testing.T) {
	w := newWorld(t)
	var pools lag
	w.operator(w.with(ipam.SetupWithRules), pools.install)
	_, waiter := w.exhaustAndSettle()
	catchUp := pools.begin(t)
	w.growPool()
	w.awaitIngested("Pool", w.pool())
	w.settle(waiter)
	if got := w.status(waiter); got != poolFull {
		t.Fatalf("the cache did not lag: the claim has %+v", got)
	}
	catchUp()
	w.awaitStatus(waiter, secondAddress)
}

// The pool changes while nothing depends on it, so that change wakes nothing.
func TestANewClaimDoesNotSettleOnAStalePool(t *testing.T) {
	withEachAdapter(t, func(w *world, setup adapter) {
		var pools lag
		w.operator(w.with(setup), pools.install)
		_, waiter := w.exhaustAndSettle()
		require.NoError(w.T, live.Delete(ctx, waiter))
		w.drainOperator()
		catchUp := pools.begin(w.T)
		w.growPool()
		w.awaitIngested("Pool", w.pool())
		late := w.createClaim("late", "nodes")
		w.awaitStatus(late, poolFull)
		w.awaitIngested("Claim", late)
		time.Sleep(time.Second) // A longer lag only makes the test stricter.
		catchUp()
		w.awaitStatus(late, secondAddress)
	})
}

// A list has no version to dispute, so the service wakes its reader once more.
func TestANewListDoesNotSettleOnAStaleCache(t *testing.T) {
	w := newWorld(t)
	var pools lag
	var reconciles, seen atomic.Int32
	countPools := func(mgr manager.Manager, options ...wakegraph.Option) error {
		rules := "{kind: Controller, name: ipam, for: Claim.ipam.example.com, self: false}"
		source, reader := wakegraph.Source(mgr, "ipam", append(options, wakegraph.WithRules([]byte(rules)))...), wakegraph.Client(mgr.GetClient())
		count := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			if req.Name == "other" { // It keeps the service watching pools.
				return reconcile.Result{}, client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: "none"}, &ipam.Pool{}))
			}
			var list ipam.PoolList
			err := reader.List(ctx, &list, client.InNamespace(req.Namespace))
			seen.Store(int32(len(list.Items)))
			reconciles.Add(1)
			return reconcile.Result{}, err
		}
		return builder.ControllerManagedBy(mgr).For(&ipam.Claim{}).WatchesRawSource(source).Complete(source.Record(reconcile.Func(count)))
	}
	w.operator(w.with(countPools), pools.install)
	w.createClaim("other", "none")
	require.Eventually(t, "the first report", func() bool {
		var edges struct{ Items []any }
		return w.ask("/v1/objects/default/Claim.ipam.example.com/"+w.namespace+"/other/dependencies", &edges) && len(edges.Items) > 0
	})
	catchUp := pools.begin(t)
	w.createPool()
	w.awaitIngested("Pool", w.pool())
	w.awaitIngested("Claim", w.createClaim("lister", "none"))
	require.Eventually(t, "a reconcile", func() bool { return reconciles.Load() > 0 })
	time.Sleep(time.Second) // A longer lag only makes the test stricter.
	catchUp()
	require.Eventually(t, "the pool to be listed", func() bool { return seen.Load() == 1 })
}
