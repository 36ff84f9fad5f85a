package wakegraph

import (
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wakegraph.invalid/wakegraph/internal/require"
)

func (o *operator) secretInformer(t *testing.T) toolscache.SharedIndexInformer {
	found, err := newInformers(o.GetCache(), o.GetRESTMapper()).of(schema.GroupKind{Kind: "Secret"})
	if err != nil || len(found) != 1 {
		t.Fatalf("found %v, %v", found, err)
	}
	return found[0]
}

// An index function runs as the store takes an object, so a slow one keeps the
// store behind the version that the informer has published.
func TestAVersionThatIsReceivedButNotStoredIsNotHeld(t *testing.T) {
	o := newOperator(t)
	feed := o.cache(t, &corev1.Secret{})[0]
	informer, gate := o.secretInformer(t), make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	if err := o.GetCache().IndexField(ctx, &corev1.Secret{}, "slow", func(client.Object) []string { <-gate; return nil }); err != nil {
		t.Fatal(err)
	}
	feed.Add(typedSecret("10"))
	require.Eventually(t, "the version to be received", func() bool { return informer.LastSyncResourceVersion() == "10" })

	answer := make(chan bool, 1)
	go func() {
		held, _ := holds(informer, 10)
		answer <- held
	}()
	select {
	case held := <-answer:
		if held {
			t.Fatal("the store is said to hold what it is still indexing")
		}
	case <-time.After(200 * time.Millisecond): // A longer wait only makes the test stricter.
	}
	open()
	require.Eventually(t, "the version to be held", func() bool { held, known := holds(informer, 10); return held && known })
}

// This pins what progress.go assumes of client-go.
func TestTheQueueIsFoundAlsoInAWrappedInformer(t *testing.T) {
	o := newOperator(t)
	o.cache(t, &corev1.Secret{})
	type wrapped struct{ toolscache.SharedIndexInformer }
	type renamed interface{ toolscache.SharedIndexInformer }
	informer := o.secretInformer(t)
	for _, it := range []toolscache.SharedIndexInformer{informer, &wrapped{wrapped{informer}}} {
		require.Eventually(t, "an empty queue", func() bool { empty, known := queueIsEmpty(it); return empty && known })
	}
	if _, known := queueIsEmpty(struct{ renamed }{informer}); known {
		t.Error("the queue of an informer of unknown shape was read")
	}
}
