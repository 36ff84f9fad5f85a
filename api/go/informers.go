package wakegraph

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// informers finds the informers that a cache has, and never starts one.
//
// Every public way to reach an informer also creates it, which for a kind that
// the operator reads live would mean caching all Secrets, or a watch that RBAC
// forbids. The cache's Peek method does not, but its result has an internal
// type, and the caches for ByObject and DefaultNamespaces keep their parts in
// private fields. Hence the reflection. A cache of any other shape is opaque,
// which callers allow for.
type informers struct {
	mapper meta.RESTMapper
	// peeks holds the Peek method of each part of the cache.
	peeks []reflect.Value

	mu sync.Mutex
	// unmapped holds, for a kind that the cluster did not serve, the version for
	// which that was found. It spares a discovery call for each object woken.
	unmapped map[schema.GroupKind]uint64
}

func newInformers(c cache.Cache, mapper meta.RESTMapper) *informers {
	return &informers{
		mapper:   mapper,
		peeks:    findPeeks(reflect.ValueOf(c), map[any]bool{}),
		unmapped: map[schema.GroupKind]uint64{},
	}
}

func (i *informers) opaque() bool { return len(i.peeks) == 0 }

// of returns the informers of a kind: typed, unstructured and metadata-only, in
// every API version and namespace.
func (i *informers) of(kind schema.GroupKind) ([]toolscache.SharedIndexInformer, error) {
	// An informer is created through the mapper, which therefore knows its version.
	mappings, err := i.mapper.RESTMappings(kind)
	if err != nil {
		return nil, err
	}
	// Peek looks only at which of the three forms the object has.
	forms := []runtime.Object{&metav1.Status{}, &unstructured.Unstructured{}, &metav1.PartialObjectMetadata{}}
	var found []toolscache.SharedIndexInformer
	for _, mapping := range mappings {
		for _, peek := range i.peeks {
			for _, form := range forms {
				entry := peek.Call([]reflect.Value{reflect.ValueOf(mapping.GroupVersionKind), reflect.ValueOf(form)})[0]
				if !entry.IsNil() {
					found = append(found, entry.Elem().FieldByName("Informer").Interface().(toolscache.SharedIndexInformer))
				}
			}
		}
	}
	return found, nil
}

// olderThan returns the informers of a kind that may have started before the
// change at version. One that starts after this call lists that change.
func (i *informers) olderThan(kind schema.GroupKind, version uint64) []toolscache.SharedIndexInformer {
	i.mu.Lock()
	defer i.mu.Unlock()
	if version <= i.unmapped[kind] {
		return nil
	}
	found, err := i.of(kind)
	if err != nil {
		// The mapper asks the cluster, and so can fail, only for a kind that it has not met.
		i.unmapped[kind] = version
	}
	return found
}

// findPeeks descends through the fields that hold caches, so it also sees
// through an operator's own wrapper.
func findPeeks(v reflect.Value, seen map[any]bool) []reflect.Value {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || (v.Kind() == reflect.Pointer && (v.IsNil() || seen[v.Interface()])) {
		return nil
	}
	if peek := v.MethodByName("Peek"); peek.IsValid() && isPeek(peek.Type()) {
		return []reflect.Value{peek}
	}
	if v.Kind() == reflect.Pointer {
		seen[v.Interface()] = true
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return nil
	}
	if !v.CanAddr() {
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		v = addressable
	}
	var peeks []reflect.Value
	for n := range v.NumField() {
		// Taking the address makes a private field readable.
		field := reflect.NewAt(v.Field(n).Type(), v.Field(n).Addr().UnsafePointer()).Elem()
		if isCache(field.Type()) {
			peeks = append(peeks, findPeeks(field, seen)...)
		} else if field.Kind() == reflect.Map && isCache(field.Type().Elem()) {
			for parts := field.MapRange(); parts.Next(); {
				peeks = append(peeks, findPeeks(parts.Value(), seen)...)
			}
		}
	}
	return peeks
}

func isCache(t reflect.Type) bool { return t.Implements(reflect.TypeFor[cache.Cache]()) }

// isPeek checks everything that [informers.of] assumes.
func isPeek(t reflect.Type) bool {
	if t.NumIn() != 2 || t.In(0) != reflect.TypeFor[schema.GroupVersionKind]() || t.In(1) != reflect.TypeFor[runtime.Object]() {
		return false
	}
	if t.NumOut() == 0 || t.Out(0).Kind() != reflect.Pointer || t.Out(0).Elem().Kind() != reflect.Struct {
		return false
	}
	field, ok := t.Out(0).Elem().FieldByName("Informer")
	return ok && field.Type == reflect.TypeFor[toolscache.SharedIndexInformer]()
}
