// Package wakegraph connects a controller-runtime controller to a wakegraph
// service, which wakes its objects when something that they depend on changes.
//
// [Source] is the whole integration when rules state the dependencies:
//
//	builder.ControllerManagedBy(mgr).
//		For(&Claim{}, builder.WithPredicates(notPaused)).
//		WatchesRawSource(wakegraph.Source(mgr, "ipam", wakegraph.WithPredicates(notPaused))).
//		Complete(reconciler)
//
// Without rules, read through [Client] and wrap the reconciler in
// [Subscription.Record]: whatever a reconcile reads then wakes it.
//
// The package keeps five promises:
//   - Only the leader takes requests, and it hands back what it holds when it stops.
//   - A wake is followed by a reconcile on a cache that holds the change behind it.
//   - It starts no informer.
//   - It enqueues no object that the predicates of [WithPredicates] refuse.
//   - While the service cannot be relied on, it periodically enqueues the objects
//     that it can tell are within the rule's `for`.
package wakegraph
