package wakegraph

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// admits says whether the operator's predicates let an object be enqueued.
//
// A wake is a generic event, but many predicates that guard an object leave
// GenericFunc out, and so pass all of those. Create is what they are asked about
// each existing object when the operator starts.
func (s *Subscription) admits(object client.Object) bool {
	for _, p := range s.predicates {
		create, generic := p.Create(event.CreateEvent{Object: object}), p.Generic(event.GenericEvent{Object: object})
		if create && !generic && !s.warnedOfGeneric.Swap(true) {
			s.log.Info("A predicate passes this object's creation but refuses generic events, so it is not woken",
				"object", client.ObjectKeyFromObject(object))
		}
		if !create || !generic {
			return false
		}
	}
	return true
}

// admitsKey is [Subscription.admits] for the object's present state. An object
// that is not there passes only if it is known to be gone: one that has yet to
// reach the cache could be reconciled without having been judged, and its
// creation is a wake of its own.
func (s *Subscription) admitsKey(ctx context.Context, key reconcile.Request, gone bool) (bool, error) {
	if len(s.predicates) == 0 {
		return true, nil
	}
	object, err := s.ownObject(ctx, key.NamespacedName)
	for errors.Is(err, errNotSynced) && sleep(ctx, 50*time.Millisecond) {
		object, err = s.ownObject(ctx, key.NamespacedName)
	}
	if err != nil {
		return false, err
	}
	if object == nil {
		return gone, nil
	}
	return s.admits(object), nil
}
