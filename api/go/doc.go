// Package wakegraph connects a controller-runtime controller to a wakegraph
// service, which wakes its objects when something that they depend on changes.
//
// [Source] is the whole integration when rules state the dependencies:
//
//	builder.ControllerManagedBy(mgr).
//		For(&Claim{}).
//		WatchesRawSource(wakegraph.Source(mgr, "ipam")).
//		Complete(reconciler)
//
// Without rules, read through [Client] and wrap the reconciler in
// [Subscription.Record]: whatever a reconcile reads then wakes it.
//
// The package keeps four promises:
//   - Only the leader takes requests, and it hands back what it holds when it stops.
//   - A wake is followed by a reconcile on a cache that holds the change behind it.
//   - It starts no informer.
//   - While the service cannot be relied on, every object is enqueued periodically.
package wakegraph
