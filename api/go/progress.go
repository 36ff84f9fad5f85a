package wakegraph

import (
	"reflect"
	"strconv"
	"sync"

	"k8s.io/client-go/features"
	toolscache "k8s.io/client-go/tools/cache"
)

// holds says whether an informer's store has every change up to version, and
// whether that can be told at all.
//
// The informer's LastSyncResourceVersion runs ahead of its store. Nor would the
// highest version given to an event handler do: a list is stored in no order, a
// deletion found by a list has an old version, and handlers see no bookmarks.
func holds(informer toolscache.SharedIndexInformer, version uint64) (held, known bool) {
	if informer.IsStopped() {
		return true, true
	}
	// Stores keep a version since client-go 0.36, unless this gate is turned off.
	// Older releases panic at the gate's name.
	store, ok := informer.GetStore().(interface{ LastStoreSyncResourceVersion() string })
	if ok && features.FeatureGates().Enabled("AtomicFIFO") {
		return reaches(store.LastStoreSyncResourceVersion(), version), true
	}
	// Otherwise a change is queued before its version is published, and stored
	// under the queue's lock. So a queue that is empty afterwards has stored it.
	if !reaches(informer.LastSyncResourceVersion(), version) {
		return false, true
	}
	return queueIsEmpty(informer)
}

func reaches(text string, version uint64) bool {
	reached, err := strconv.ParseUint(text, 10, 64)
	return err == nil && reached >= version
}

// queueIsEmpty looks at the DeltaFIFO or RealFIFO of an informer that has
// published a version, after which the fields on the way to it do not change.
func queueIsEmpty(informer toolscache.SharedIndexInformer) (empty, known bool) {
	v := reflect.ValueOf(informer)
	// An operator's NewInformer may wrap the real one.
	for field(v, "SharedIndexInformer").IsValid() {
		v = field(v, "SharedIndexInformer")
	}
	queue := field(field(field(v, "controller"), "config"), "Queue")
	lock, items := field(queue, "lock"), field(queue, "items")
	if !lock.CanAddr() || lock.Type() != reflect.TypeFor[sync.RWMutex]() || (items.Kind() != reflect.Map && items.Kind() != reflect.Slice) {
		return false, false
	}
	mu := (*sync.RWMutex)(lock.Addr().UnsafePointer())
	mu.RLock()
	defer mu.RUnlock()
	return items.Len() == 0, true
}

// field gives a field of the struct that v holds or points to, or the zero Value.
func field(v reflect.Value, name string) reflect.Value {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}
