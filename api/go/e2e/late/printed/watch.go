// Watches that `wakegraph late` found missing, for controller-runtime 0.19 and later.
// The operator's role needs list and watch on each kind that they watch.

package controller

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// WatchPoolForClaim4331 reconciles each Claim when any Pool that it depends on
// comes, goes, or changes in one of the fields below. Call it before the builder's Complete.
func WatchPoolForClaim4331(mgr manager.Manager, b *builder.Builder) *builder.Builder {
	source := schema.GroupVersionKind{Group: "late.example.com", Version: "v1", Kind: "Claim"}
	target := schema.GroupVersionKind{Group: "late.example.com", Version: "v1", Kind: "Pool"}
	// With no fields, every change counts. With no references, every Claim may depend on it.
	fields := [][]string{{"status", "free"}}
	references := [][]string{{"spec", "poolRef"}}
	const sameNamespace = true

	// The operator's own type shares its cache, so a reconcile never reads what came before the wake.
	empty := func(kind schema.GroupVersionKind, untyped runtime.Object) runtime.Object {
		if typed, err := mgr.GetScheme().New(kind); err == nil {
			return typed
		}
		untyped.GetObjectKind().SetGroupVersionKind(kind)
		return untyped
	}
	at := func(object runtime.Object, path []string) (value any) {
		value, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		for _, step := range path {
			entries, _ := value.(map[string]any)
			items, _ := value.([]any)
			value = entries[step]
			for _, item := range items {
				if entries, _ := item.(map[string]any); entries["type"] == step {
					value = item
				}
			}
		}
		return value
	}
	mentions := func(object runtime.Object, path []string, name string) bool {
		text, _ := json.Marshal(at(object, path))
		return strings.Contains(string(text), name)
	}

	changed := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return len(fields) == 0 || slices.ContainsFunc(fields, func(path []string) bool {
			return !reflect.DeepEqual(at(e.ObjectOld, path), at(e.ObjectNew, path))
		})
	}}
	dependents := func(ctx context.Context, dependency client.Object) (requests []reconcile.Request) {
		list := empty(source.GroupVersion().WithKind(source.Kind+"List"), &unstructured.UnstructuredList{})
		if err := mgr.GetCache().List(ctx, list.(client.ObjectList)); err != nil {
			mgr.GetLogger().Error(err, "cannot list dependents", "kind", source.Kind)
		}
		objects, _ := meta.ExtractList(list)
		for _, object := range objects {
			names := func(path []string) bool { return mentions(object, path, dependency.GetName()) }
			if (len(references) == 0 || slices.ContainsFunc(references, names)) &&
				(!sameNamespace || mentions(object, nil, dependency.GetNamespace())) {
				key := client.ObjectKeyFromObject(object.(client.Object))
				requests = append(requests, reconcile.Request{NamespacedName: key})
			}
		}
		return requests
	}
	watched := empty(target, &unstructured.Unstructured{}).(client.Object)
	return b.Watches(watched, handler.EnqueueRequestsFromMapFunc(dependents), builder.WithPredicates(changed))
}
