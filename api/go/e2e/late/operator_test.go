//go:build e2e

package late

import (
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var group = schema.GroupVersion{Group: "late.example.com", Version: "v1"}

// Claim has a Go type and Pool has none, so the printed watch is tried with both.
type Claim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		PoolRef struct {
			Name string `json:"name"`
		} `json:"poolRef"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase,omitempty"`
		Checked string `json:"checked,omitempty"`
	} `json:"status"`
}

type ClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Claim `json:"items"`
}

func (c *Claim) DeepCopyObject() runtime.Object {
	copied := *c
	c.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

func (l *ClaimList) DeepCopyObject() runtime.Object {
	copied := &ClaimList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopyObject().(*Claim))
	}
	return copied
}

func newPool(namespace string) *unstructured.Unstructured {
	pool := &unstructured.Unstructured{}
	pool.SetGroupVersionKind(group.WithKind("Pool"))
	pool.SetNamespace(namespace)
	pool.SetName("pool")
	return pool
}

// operator binds a claim once its pool has room. Unless it is fixed, a predicate keeps it from
// seeing a pool's status.
type operator struct {
	fixed     bool
	extra     func(manager.Manager, *builder.Builder) *builder.Builder
	elects    bool          // It takes a Lease.
	stamps    bool          // Each reconcile writes the time.
	work      time.Duration // How long binding takes.
	announces bool          // It says so first.

	// approved stands for something outside the cluster, which lets a claim be bound without room.
	approved atomic.Bool
	resyncs  chan event.GenericEvent
	client   client.Client
}

func (o *operator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claim, pool := &Claim{}, newPool(request.Namespace)
	if err := o.client.Get(ctx, request.NamespacedName, claim); err != nil || claim.Status.Phase == "Bound" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := o.client.Get(ctx, client.ObjectKeyFromObject(pool), pool); err != nil {
		return reconcile.Result{}, err
	}
	set := func(phase string) error {
		patch := client.MergeFrom(claim.DeepCopyObject().(*Claim))
		if claim.Status.Phase = phase; o.stamps {
			claim.Status.Checked = time.Now().Format(time.RFC3339Nano)
		}
		return o.client.Status().Patch(ctx, claim, patch)
	}
	if free, _, _ := unstructured.NestedInt64(pool.Object, "status", "free"); free == 0 && !o.approved.Load() {
		return reconcile.Result{}, set("Waiting")
	}
	if o.announces {
		if err := set("Ordered"); err != nil {
			return reconcile.Result{}, err
		}
	}
	time.Sleep(o.work)
	return reconcile.Result{}, set("Bound")
}

// start runs it in one namespace, with name as its field manager.
func (o *operator) start(name, namespace string) (stop func() error, err error) {
	own := rest.CopyConfig(cluster)
	own.UserAgent = name
	mgr, err := manager.New(own, manager.Options{
		Scheme:                        scheme,
		Metrics:                       metrics.Options{BindAddress: "0"},
		Cache:                         cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Client:                        client.Options{Cache: &client.CacheOptions{Unstructured: true}},
		Controller:                    config.Controller{SkipNameValidation: ptr.To(true)},
		LeaderElection:                o.elects,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, err
	}
	o.client, o.resyncs = mgr.GetClient(), make(chan event.GenericEvent)

	claims := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (all []reconcile.Request) {
		var list ClaimList
		if err := mgr.GetClient().List(ctx, &list); err != nil {
			return nil
		}
		for i := range list.Items {
			all = append(all, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
		}
		return all
	})
	var tooTight []predicate.Predicate
	if !o.fixed {
		tooTight = append(tooTight, predicate.GenerationChangedPredicate{})
	}
	edits := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	b := builder.ControllerManagedBy(mgr).
		For(&Claim{}, builder.WithPredicates(edits)).
		Watches(newPool(namespace), claims, builder.WithPredicates(tooTight...)).
		WatchesRawSource(source.Channel(o.resyncs, claims))
	if o.extra != nil {
		b = o.extra(mgr, b)
	}
	if err := b.Complete(o); err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- mgr.Start(running) }()
	return func() error { cancel(); return <-ended }, nil
}
