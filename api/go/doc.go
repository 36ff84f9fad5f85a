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
//
// # Waiting for the cache
//
// A request is enqueued once the manager's informers have reached its `after`,
// and its lease is renewed meanwhile. A kind that has no informer is not waited
// for. In these cases the object is enqueued twice:
//   - The cache is still behind after three waits of 3 seconds: then, and again
//     when it has caught up. A cache that is limited by namespace or label may get
//     there only with the API server's next bookmark.
//   - The cache has an informer for each of several namespaces: when the first has
//     caught up, and again when all have.
//   - The version cannot be seen, as for another cluster's kinds or with a custom
//     NewCache that hides its informers: at once, and again 10 seconds later.
//
// # Priorities
//
// Backfill and the fallback get low priority. That needs the controller's priority
// queue, which is an option since controller-runtime 0.20 and the default since
// 0.23. Without it, objects are enqueued in order.
//
// # Outages
//
// When the stream ends, or is silent for 35 seconds, the source connects again
// after jittered pauses that grow to 10 seconds, plus any Retry-After. If the
// service turns out to have lacked the rules of [WithRules], the source applies
// them and falls back once. If the rule's `for` has a `where`, it has the service
// wake every object instead.
//
// # Metrics
//
// The manager serves these, with the labels controller and cluster:
//   - wakegraph_client_connected is 1 while the source is subscribed, and 0 while
//     it tries to. A standby has no series.
//   - wakegraph_client_requests_total counts requests by the reason of their first
//     cause. That is backfill only if there is no other, and unknown if the causes
//     were lost.
//   - wakegraph_client_cache_wait_seconds has each request's wait by its result:
//     fresh, behind, or unsure if only a part of the cache was seen to catch up.
//   - wakegraph_client_fallbacks_total counts runs of the fallback by their reason:
//     disconnected, not-answering, blind, rules-refused, rules-missing or
//     reports-failing.
package wakegraph
