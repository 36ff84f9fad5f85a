package wakegraph

import (
	"context"
	"errors"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// health is what decides whether the service can be relied on.
type health struct {
	subscribed   atomic.Bool
	blind        atomic.Bool
	rulesRefused atomic.Bool
	// forgotten is set from when the service is found without the controller or
	// its rules until every object has been enqueued. It has woken nothing for
	// them meanwhile, and the rule may ask for no backfill.
	forgotten atomic.Bool
}

func (s *Subscription) setBlind(kinds []clusterKind) {
	blind := len(kinds) > 0
	if s.health.blind.Swap(blind) == blind {
		return
	}
	if blind {
		s.log.Info("The service is not in sync with kinds that the controller needs", "kinds", kinds)
	} else {
		s.log.Info("The service is in sync")
	}
}

// fallBack enqueues every object once a period while wakes may be held up.
func (s *Subscription) fallBack(ctx context.Context) {
	for sleep(ctx, wait.Jitter(s.fallback, 0.1)) {
		if reason := s.trouble(ctx); reason != "" {
			s.enqueueAll(ctx, reason)
		} else {
			s.recoverForgotten(ctx)
		}
	}
}

// trouble says why wakes may be held up, or gives "".
func (s *Subscription) trouble(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, max(s.fallback, s.patience))
	defer cancel()
	switch {
	case !s.health.subscribed.Load():
		return "not subscribed"
	case s.health.rulesRefused.Load() && s.applyRules(ctx) != nil:
		return "the rules were refused"
	// A busy stream has no heartbeats, and so no news of blindness.
	case s.describe(ctx) != nil:
		return "the service does not answer"
	case s.health.blind.Load():
		return "the service is blind"
	case s.reports.areFailing():
		return "dependencies cannot be reported"
	}
	return ""
}

func (s *Subscription) recoverForgotten(ctx context.Context) {
	if s.health.forgotten.Swap(false) && !s.enqueueAll(ctx, "the service lacked the rules") {
		s.health.forgotten.Store(true)
	}
}

// enqueueAll says whether it reached every object.
func (s *Subscription) enqueueAll(ctx context.Context, reason string) bool {
	keys, err := s.allKeys(ctx)
	for _, key := range keys {
		s.enqueueLow(reconcile.Request{NamespacedName: key})
	}
	if err == nil {
		s.log.Info("Enqueued every object", "reason", reason, "count", len(keys))
	} else if ctx.Err() == nil {
		s.log.Error(err, "Cannot enqueue every object", "reason", reason)
	}
	return err == nil
}

func (s *Subscription) allKeys(ctx context.Context) ([]client.ObjectKey, error) {
	kind := s.kind.Load()
	if kind == nil {
		return nil, errors.New("the controller's kind is not known until the service answers; use WithKind or WithRules")
	}
	informers, err := s.informers.of(*kind)
	if err != nil {
		return nil, err
	}
	if len(informers) == 0 {
		return s.listKeys(ctx, *kind)
	}
	var keys []client.ObjectKey
	for _, informer := range informers {
		for _, key := range informer.GetStore().ListKeys() {
			name, err := toolscache.ParseObjectName(key)
			if err != nil {
				return keys, err
			}
			keys = append(keys, name.AsNamespacedName())
		}
	}
	return keys, nil
}

// listKeys asks the API server, for a kind with no informer to be seen.
func (s *Subscription) listKeys(ctx context.Context, kind schema.GroupKind) ([]client.ObjectKey, error) {
	mapping, err := s.mgr.GetRESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	var keys []client.ObjectKey
	for next := ""; ; {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := s.mgr.GetAPIReader().List(ctx, &page, client.Limit(500), client.Continue(next)); err != nil {
			return keys, err
		}
		for i := range page.Items {
			keys = append(keys, client.ObjectKeyFromObject(&page.Items[i]))
		}
		if next = page.Continue; next == "" {
			return keys, nil
		}
	}
}
