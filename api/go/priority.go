package wakegraph

import (
	"reflect"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// lowPriority is handler.LowPriority, which controller-runtime 0.19 lacks.
const lowPriority = -100

// lowPriorityAdd returns the way to enqueue behind other work, or Add for a queue
// without priorities. The priority queue's types cannot be named here: they came
// with controller-runtime 0.20, and Priority became a pointer in 0.22.
func lowPriorityAdd(queue workqueue.TypedRateLimitingInterface[reconcile.Request]) func(reconcile.Request) {
	add := reflect.ValueOf(queue).MethodByName("AddWithOpts")
	if !add.IsValid() || add.Type().NumIn() != 2 || !add.Type().IsVariadic() || add.Type().In(1) != reflect.TypeFor[[]reconcile.Request]() {
		return queue.Add
	}
	options := reflect.New(add.Type().In(0)).Elem()
	priority := field(options, "Priority")
	if priority.Kind() == reflect.Pointer {
		priority.Set(reflect.New(priority.Type().Elem()))
		priority = priority.Elem()
	}
	if !priority.CanInt() {
		return queue.Add
	}
	priority.SetInt(lowPriority)
	return func(key reconcile.Request) { add.Call([]reflect.Value{options, reflect.ValueOf(key)}) }
}
