package wakegraph

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"wakegraph.invalid/wakegraph/internal/require"
)

func isActive(object client.Object) bool { return object.(*corev1.ConfigMap).Data["paused"] == "" }

var active = WithPredicates(predicate.NewPredicateFuncs(isActive))

func activeMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: inShop(name, "2")}
}

func pausedMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: inShop(name, "2"), Data: map[string]string{"paused": "yes"}}
}

// cacheMaps starts the informer for ConfigMaps with these in it, and returns its feed.
func (o *operator) cacheMaps(t *testing.T, maps ...*corev1.ConfigMap) feed {
	feed := o.cache(t, &corev1.ConfigMap{})[0]
	for _, object := range maps {
		feed.Add(object)
		require.Eventually(t, "the cache", func() bool {
			return o.GetCache().Get(ctx, client.ObjectKeyFromObject(object), &corev1.ConfigMap{}) == nil
		})
	}
	return feed
}

func TestPredicatesGuardRequestsAndTheFallback(t *testing.T) {
	for name, guard := range map[string]predicate.Predicate{
		"every event":  predicate.NewPredicateFuncs(isActive),
		"only create":  predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return isActive(e.Object) }},
		"only generic": predicate.Funcs{GenericFunc: func(e event.GenericEvent) bool { return isActive(e.Object) }},
	} {
		t.Run(name, func(t *testing.T) {
			f, o := newFakeService(t), newOperator(t)
			o.cacheMaps(t, activeMap("web"), pausedMap("paused"))
			s := o.subscribe(t, f, WithPredicates(guard), WithPredicates(predicate.GenerationChangedPredicate{}))
			backfill := wake("backfill", "paused")
			backfill.Causes = []cause{{"backfill"}}
			for _, r := range []request{wake("1", "paused"), backfill, wake("2", "web")} {
				f.send(r)
				f.awaitResult(t, r.ID, outcomeDone)
			}
			s.enqueueAll(ctx, "a test")
			o.assertEnqueued(t, "web", 2)
			o.assertEnqueued(t, "paused", 0)
		})
	}
}

func TestARefusedRequestIsAnsweredThoughNoReconcileIsRecorded(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.cacheMaps(t, pausedMap("paused"))
	o.subscribe(t, f, active).Record(reconcile.Func(nil))
	f.send(wake("1", "paused"))
	f.awaitResult(t, "1", outcomeDone)
}

func TestAnObjectThatTheCacheLacksIsEnqueuedOnlyIfItWasDeleted(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.cacheMaps(t)
	o.subscribe(t, f, active)
	gone := wake("gone", "gone")
	gone.Deleted = true
	for _, r := range []request{gone, wake("coming", "coming")} {
		f.send(r)
		f.awaitResult(t, r.ID, outcomeDone)
	}
	o.assertEnqueued(t, "gone", 1)
	o.assertEnqueued(t, "coming", 0)
}

func TestAWakeThatIsRepeatedOnAFreshCacheIsJudgedAgain(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	feed := o.cacheMaps(t, activeMap("pausing"), pausedMap("resuming"))
	s := o.subscribe(t, f, active, withPatience(time.Millisecond))
	for _, name := range []string{"pausing", "resuming"} {
		r := wake(name, name, after{clusterKind{"default", "", "ConfigMap"}, "9"})
		r.Attempt = cacheAttempts
		f.send(r)
		f.awaitResult(t, name, outcomeDone)
	}
	pausing, resuming := pausedMap("pausing"), activeMap("resuming")
	pausing.ResourceVersion, resuming.ResourceVersion = "8", "9"
	feed.Modify(pausing)
	feed.Modify(resuming)
	o.awaitEnqueued(t, "resuming", 1)
	require.Eventually(t, "the debts to be paid", func() bool {
		s.debts.mu.Lock()
		defer s.debts.mu.Unlock()
		return len(s.debts.owed) == 0
	})
	o.stop()
	o.assertEnqueued(t, "pausing", 1)
	o.assertEnqueued(t, "resuming", 1)
}

func TestPredicatesSeeTheTypedObjectThoughItsMetadataIsCachedToo(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	partial := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: inShop("web", "2")}
	o.cache(t, partial)[0].Add(partial.DeepCopy())
	require.Eventually(t, "the cache", func() bool { return o.GetCache().Get(ctx, webKey.NamespacedName, partial) == nil })
	o.cacheWeb(t)
	o.subscribe(t, f, active)
	f.send(wake("1", "web"))
	o.awaitEnqueued(t, "web", 1)
}

func TestWithNoInformerPredicatesSeeLiveObjects(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	s := o.subscribe(t, f, WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.(*corev1.ConfigMap).Data["owner"] == "live-2"
	})))
	for name, want := range map[string]outcome{"live-1": outcomeDone, "live-2": outcomeDone, "forbidden": outcomeRetry} {
		f.send(wake(name, name))
		f.awaitResult(t, name, want)
	}
	s.enqueueAll(ctx, "a test")
	o.assertEnqueued(t, "live-1", 0)
	o.assertEnqueued(t, "live-2", 2)
	o.assertEnqueued(t, "forbidden", 0)
	if n := o.informerCount(); n != 0 {
		t.Errorf("%d informers were started", n)
	}
}
