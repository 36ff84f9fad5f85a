package wakegraph

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func typedSecret(version string) client.Object {
	return &corev1.Secret{ObjectMeta: inShop("db", version)}
}

func retyped(obj client.Object, version string) client.Object {
	obj.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	obj.SetName("db")
	obj.SetResourceVersion(version)
	return obj
}

func wrapCache(wrap func(cache.Cache) cache.Cache) func(*manager.Options) {
	return func(o *manager.Options) {
		o.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
			inner, err := cache.New(config, options)
			return wrap(inner), err
		}
	}
}

type wrappedCache struct{ cache.Cache }

// opaqueCache has no field that is a cache.
type opaqueCache struct {
	client.Reader
	cache.Informers
}

// This also pins what informers.go assumes of controller-runtime.
func TestARequestWaitsForEveryShapeOfCacheAndFormOfInformer(t *testing.T) {
	shapes := map[string]func(*manager.Options){
		"plain":     func(*manager.Options) {},
		"namespace": func(o *manager.Options) { o.Cache.DefaultNamespaces = map[string]cache.Config{"shop": {}} },
		"by object": func(o *manager.Options) {
			o.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Secret{}: {Label: labels.Everything()}}
		},
		"wrapped": wrapCache(func(c cache.Cache) cache.Cache { return wrappedCache{c} }),
	}
	forms := map[string]func(string) client.Object{
		"typed":        typedSecret,
		"unstructured": func(version string) client.Object { return retyped(&unstructured.Unstructured{}, version) },
		"metadata":     func(version string) client.Object { return retyped(&metav1.PartialObjectMetadata{}, version) },
	}
	for shapeName, shape := range shapes {
		for formName, form := range forms {
			t.Run(shapeName+"/"+formName, func(t *testing.T) {
				t.Parallel()
				f, o := newFakeService(t), newOperator(t, shape)
				f.rule = briefLeaseRule
				feed := o.cache(t, form(""))[0]
				o.subscribe(t, f)
				feed.Add(form("9"))
				f.send(wake("1", "web", secretsAt("10")))
				f.awaitResult(t, "1", outcomeProgress)
				o.assertEnqueued(t, "web", 0)

				feed.Delete(form("10"))
				f.awaitResult(t, "1", outcomeDone)
				o.assertEnqueued(t, "web", 1)
			})
		}
	}
}

func TestAKindWithNoInformerIsNotWaitedForAndGetsNone(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.subscribe(t, f)
	f.send(wake("1", "web", secretsAt("10"), after{clusterKind{"default", "git.example", "Branch"}, "4"}))
	f.awaitResult(t, "1", outcomeDone)
	if n := o.informerCount(); n != 0 {
		t.Errorf("%d informers were started", n)
	}
}

func TestAWaitingRequestHoldsUpNoOther(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.cache(t, &corev1.Secret{})
	o.subscribe(t, f)
	f.send(wake("1", "slow", secretsAt("10")))
	f.send(wake("2", "quick"))
	f.awaitResult(t, "2", outcomeDone)
	o.assertEnqueued(t, "slow", 0)
}

func TestACacheThatStaysBehindGetsRetriesThenAReconcileAndAnotherWhenItCatchesUp(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	feed := o.cache(t, &corev1.Secret{})[0]
	s := o.subscribe(t, f, withPatience(time.Millisecond))
	f.send(wake("1", "web", secretsAt("10")))
	f.awaitResult(t, "1", outcomeRetry)
	o.assertEnqueued(t, "web", 0)

	last := wake("2", "web", secretsAt("10"))
	last.Attempt = cacheAttempts
	f.send(last)
	f.awaitResult(t, "2", outcomeDone)
	s.debts.pay(s.queue.Add)
	o.assertEnqueued(t, "web", 1)

	feed.Action(watch.Bookmark, typedSecret("12"))
	o.awaitEnqueued(t, "web", 2)
	o.stop()
	if len(s.debts.owed) != 0 {
		t.Errorf("debts remain: %v", s.debts.owed)
	}
}

func TestAQuietNamespaceDelaysNoReconcileButIsFollowedByAnother(t *testing.T) {
	f := newFakeService(t)
	o := newOperator(t, func(o *manager.Options) {
		o.Cache.DefaultNamespaces = map[string]cache.Config{"shop": {}, "lab": {}}
	})
	feeds := o.cache(t, &corev1.Secret{})
	s := o.subscribe(t, f)
	feeds[0].Add(typedSecret("10"))
	f.send(wake("1", "web", secretsAt("10")))
	f.awaitResult(t, "1", outcomeDone)
	s.debts.pay(s.queue.Add)
	o.assertEnqueued(t, "web", 1)

	feeds[1].Action(watch.Bookmark, typedSecret("11"))
	o.awaitEnqueued(t, "web", 2)
}

func TestAWakeIsRepeatedIfThereIsNoTellingHowNewTheCacheIs(t *testing.T) {
	soon := func(c *config) { c.assumedLag = 500 * time.Millisecond }
	t.Run("opaque cache", func(t *testing.T) {
		f, o := newFakeService(t), newOperator(t, wrapCache(func(c cache.Cache) cache.Cache { return opaqueCache{c, c} }))
		o.subscribe(t, f, soon)
		f.send(wake("1", "web", secretsAt("10")))
		o.awaitEnqueued(t, "web", 2)
	})
	t.Run("other cluster", func(t *testing.T) {
		f, o := newFakeService(t), newOperator(t)
		o.cache(t, &corev1.Secret{})
		o.subscribe(t, f, soon)
		f.send(wake("1", "web", after{clusterKind{"edge", "", "Secret"}, "10"}))
		o.awaitEnqueued(t, "web", 2)
	})
}
