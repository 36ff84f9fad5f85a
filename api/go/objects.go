package wakegraph

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// errNotSynced means that an object's absence from the cache proves nothing yet.
var errNotSynced = errors.New("the operator's cache has not synced")

// ownStores returns the stores that cache the controller's objects, and their kind.
func (s *Subscription) ownStores() (schema.GroupKind, []toolscache.Store, error) {
	kind := s.kind.Load()
	if kind == nil {
		return schema.GroupKind{}, nil, errors.New("the controller's kind is not known until the service answers; use WithKind or WithRules")
	}
	informers, err := s.informers.of(*kind)
	var stores []toolscache.Store
	for _, informer := range informers {
		if !informer.HasSynced() {
			return *kind, nil, errNotSynced
		}
		stores = append(stores, informer.GetStore())
	}
	return *kind, stores, err
}

// ownObject reads one of the controller's objects, and gives nil if there is
// none. It asks the API server only if the kind has no informer.
func (s *Subscription) ownObject(ctx context.Context, key client.ObjectKey) (client.Object, error) {
	kind, stores, err := s.ownStores()
	if err != nil {
		return nil, err
	}
	if len(stores) == 0 {
		return s.getLive(ctx, kind, key)
	}
	var best client.Object
	for _, store := range stores {
		item, _, err := store.GetByKey(toolscache.NamespacedNameAsObjectName(key).String())
		if err != nil {
			return nil, err
		}
		best = s.prefer(best, item)
	}
	return best, nil
}

// ownObjects is [Subscription.ownObject] for all of them.
func (s *Subscription) ownObjects(ctx context.Context) (map[client.ObjectKey]client.Object, error) {
	kind, stores, err := s.ownStores()
	if err != nil {
		return nil, err
	}
	if len(stores) == 0 {
		return s.listLive(ctx, kind)
	}
	objects := map[client.ObjectKey]client.Object{}
	for _, store := range stores {
		for _, item := range store.List() {
			key := client.ObjectKeyFromObject(item.(client.Object))
			objects[key] = s.prefer(objects[key], item)
		}
	}
	return objects, nil
}

// prefer chooses between two cached forms of an object, of which either may be
// nil. A predicate may assert the type that the builder's For gives it.
func (s *Subscription) prefer(best client.Object, item any) client.Object {
	rank := func(object any) int {
		if reflect.TypeOf(object) == reflect.TypeOf(s.object) {
			return 3
		}
		switch object.(type) {
		case *metav1.PartialObjectMetadata:
			return 0
		case *unstructured.Unstructured:
			return 1
		}
		return 2
	}
	if object, ok := item.(client.Object); ok && (best == nil || rank(object) > rank(best)) {
		return object
	}
	return best
}

func (s *Subscription) getLive(ctx context.Context, kind schema.GroupKind, key client.ObjectKey) (client.Object, error) {
	gvk, err := s.liveVersion(kind)
	if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	object.SetGroupVersionKind(gvk)
	if err := s.mgr.GetAPIReader().Get(ctx, key, &object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return s.typed(&object)
}

// listLive returns what it has read, also with an error.
func (s *Subscription) listLive(ctx context.Context, kind schema.GroupKind) (map[client.ObjectKey]client.Object, error) {
	gvk, err := s.liveVersion(kind)
	if err != nil {
		return nil, err
	}
	objects := map[client.ObjectKey]client.Object{}
	for next := ""; ; {
		// Only predicates look beyond the metadata.
		var page client.ObjectList = &metav1.PartialObjectMetadataList{}
		if len(s.predicates) > 0 {
			page = &unstructured.UnstructuredList{}
		}
		page.GetObjectKind().SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err := s.mgr.GetAPIReader().List(ctx, page, client.Limit(500), client.Continue(next)); err != nil {
			return objects, err
		}
		err := meta.EachListItem(page, func(item runtime.Object) error {
			object, err := s.typed(item.(client.Object))
			if err == nil {
				objects[client.ObjectKeyFromObject(object)] = object
			}
			return err
		})
		if next = page.GetContinue(); next == "" || err != nil {
			return objects, err
		}
	}
}

// liveVersion prefers a version for which the operator has a Go type.
func (s *Subscription) liveVersion(kind schema.GroupKind) (schema.GroupVersionKind, error) {
	if s.object != nil {
		return apiutil.GVKForObject(s.object, s.mgr.GetScheme())
	}
	mappings, err := s.mgr.GetRESTMapper().RESTMappings(kind)
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	for _, mapping := range mappings {
		if s.mgr.GetScheme().Recognizes(mapping.GroupVersionKind) {
			return mapping.GroupVersionKind, nil
		}
	}
	return mappings[0].GroupVersionKind, nil
}

// typed gives an unstructured object the operator's Go type for it, if it uses one.
func (s *Subscription) typed(object client.Object) (client.Object, error) {
	content, ok := object.(*unstructured.Unstructured)
	if _, untyped := s.object.(*unstructured.Unstructured); !ok || untyped {
		return object, nil
	}
	typed, err := s.mgr.GetScheme().New(content.GroupVersionKind())
	if err != nil {
		return object, nil
	}
	return typed.(client.Object), runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, typed)
}
