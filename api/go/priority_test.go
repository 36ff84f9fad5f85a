package wakegraph

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wakegraph.invalid/wakegraph/internal/require"
)

type keyQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// This pins what priority.go assumes of the queue that a real controller has.
func TestLowPriorityGoesLastIfTheControllersQueueHasPriorities(t *testing.T) {
	order, gate := make(chan string, 3), make(chan struct{})
	c, err := controller.New("maps", newOperator(t), controller.Options{
		SkipNameValidation: ptr.To(true),
		Reconciler: reconcile.Func(func(_ context.Context, key reconcile.Request) (reconcile.Result, error) {
			order <- key.Name
			<-gate
			return reconcile.Result{}, nil
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	queues := make(chan keyQueue, 1)
	if err := c.Watch(source.Func(func(_ context.Context, queue keyQueue) error { queues <- queue; return nil })); err != nil {
		t.Fatal(err)
	}
	queue := <-queues
	queue.Add(wake("", "busy").Object.key())
	<-order
	lowPriorityAdd(queue)(wake("", "low").Object.key())
	queue.Add(wake("", "urgent").Object.key())
	require.Eventually(t, "both to be queued", func() bool { return queue.Len() == 2 })
	close(gate)

	want := "low urgent"
	if strings.HasPrefix(fmt.Sprintf("%T", queue), "*priorityqueue.") {
		want = "urgent low"
	}
	if got := <-order + " " + <-order; got != want {
		t.Errorf("a %T gave %s", queue, got)
	}
}

// queueOf020 has the priority queue's method as of controller-runtime 0.20 and 0.21.
type queueOf020 struct {
	keyQueue
	priority *int
}

func (q queueOf020) AddWithOpts(opts struct{ Priority int }, _ ...reconcile.Request) {
	*q.priority = opts.Priority
}

func TestAPriorityThatIsNoPointerIsSetToo(t *testing.T) {
	queue := queueOf020{priority: new(int)}
	lowPriorityAdd(queue)(webKey)
	if *queue.priority != lowPriority {
		t.Errorf("priority %d", *queue.priority)
	}
}
