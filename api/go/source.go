package wakegraph

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// A Subscription feeds one controller's queue with the requests of one wakegraph
// Controller. Make it with [Source].
//
// It has no WaitForSync, so that an operator can start while the service is down.
type Subscription struct {
	config
	mgr       manager.Manager
	name      string
	log       logr.Logger
	informers *informers
	leases    *leases
	reports   *reports
	debts     debts
	health    health

	started atomic.Bool
	// recording is set once a reconciler is wrapped, which then answers the leases.
	recording atomic.Bool
	// kind is that of the controller's objects, or nil while it is not known.
	kind atomic.Pointer[schema.GroupKind]
	// scope is never nil. It is the whole kind while the rule is not known.
	scope           atomic.Pointer[scope]
	warnedOfGeneric atomic.Bool
	// warnedOfFields holds the kinds that were listed by a field that cannot be recorded.
	warnedOfFields sync.Map

	// Start sets these.
	meters     meters
	service    *service
	queue      workqueue.TypedRateLimitingInterface[reconcile.Request]
	enqueueLow func(reconcile.Request)
}

var _ source.Source = (*Subscription)(nil)

// Source returns a source of the requests for the wakegraph Controller of that
// name, to be passed to a builder's WatchesRawSource. A mistake in the options
// fails the manager's start; a service that is down does not.
//
// The builder's predicates do not reach a raw source, so give them to
// [WithPredicates] too. Keep the builder's For: it is what reconciles every
// object after the operator restarts, and one that a predicate stops refusing.
func Source(mgr manager.Manager, controller string, options ...Option) *Subscription {
	s := &Subscription{
		config:    newConfig(options),
		mgr:       mgr,
		name:      controller,
		log:       mgr.GetLogger().WithName("wakegraph").WithValues("controller", controller),
		informers: newInformers(mgr.GetCache(), mgr.GetRESTMapper()),
		debts:     debts{owed: map[reconcile.Request]marks{}},
	}
	s.scope.Store(newScope(nil, s.cluster))
	s.leases = newLeases(func(ctx context.Context, batch []result) error {
		return s.service.call(ctx, http.MethodPost, s.path("/results"), batch, nil)
	}, s.log)
	s.reports = newReports(s.sendReport, s.leases, s.log)
	return s
}

// String names the source in the controller's logs.
func (s *Subscription) String() string { return "wakegraph source: " + s.name }

// Start implements [source.Source]. The controller calls it.
func (s *Subscription) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	if err := s.configure(); err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	s.meters = newMeters(s.name, s.cluster)
	s.queue, s.enqueueLow = queue, lowPriorityAdd(queue)
	// Warm-up starts sources on standbys too. The manager starts a runnable only
	// on the leader, and lets it finish before it gives up the leadership.
	return s.mgr.Add(manager.RunnableFunc(func(leading context.Context) error {
		leading, cancel := context.WithCancel(leading)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		s.run(leading)
		return nil
	}))
}

func (s *Subscription) configure() (err error) {
	switch {
	case s.started.Swap(true):
		return errors.New("it was started twice; give each controller a Source of its own")
	case s.name == "":
		return errors.New("the controller's name is empty")
	case s.cluster == "" || s.cluster == "*":
		return fmt.Errorf("cluster %q does not name the manager's cluster", s.cluster)
	case !utf8.ValidString(s.name + " " + s.cluster):
		return errors.New("the name of the controller or the cluster is not UTF-8")
	case slices.Contains(s.predicates, nil):
		return errors.New("a predicate is nil")
	case s.fallback <= 0:
		return fmt.Errorf("the fallback period must be positive, not %s", s.fallback)
	}
	if s.service, err = newService(s.config); err != nil {
		return err
	}
	return s.learnKindOffline()
}

func (s *Subscription) run(ctx context.Context) {
	if s.informers.opaque() {
		s.log.Info("Cannot tell how new the cache is, so each wake is enqueued again after a delay", "delay", s.assumedLag)
	}
	s.setSubscribed(false)
	defer connectedGauge.Delete(s.meters.labels)
	var tasks wait.Group
	tasks.Start(func() { s.leases.run(ctx) })
	tasks.Start(func() { s.reports.run(ctx) })
	tasks.Start(func() { s.fallBack(ctx) })
	tasks.Start(func() {
		for sleep(ctx, 250*time.Millisecond) {
			s.debts.pay(func(key reconcile.Request) { s.repeat(ctx, key) })
		}
	})
	s.subscribe(ctx, func(r request) {
		s.meters.requests.WithLabelValues(r.reason()).Inc()
		s.leases.hold(r.Object.key(), r.ID)
		// The subscription's window bounds how many of these there are.
		tasks.Start(func() { s.deliver(ctx, r) })
	})
	tasks.Wait()
	// The stream is closed by now, or it would be handed these requests again.
	s.leases.releaseAll(ctx)
	s.service.http.CloseIdleConnections()
}

// cacheAttempts bounds the waits for a cache. One that is limited by label or
// namespace may not be sent the change at all.
const cacheAttempts = 3

// deliver moves a request into the controller's queue once the cache allows.
func (s *Subscription) deliver(ctx context.Context, r request) {
	key, ms := r.Object.key(), s.marksFor(r)
	began := time.Now()
	now := ms.await(ctx, s.patience)
	if ctx.Err() != nil {
		return // The queue may be shut down, so the lease is left to be released.
	}
	s.meters.cacheWaits.WithLabelValues(now.String()).Observe(time.Since(began).Seconds())
	if now == behind {
		if r.Attempt < cacheAttempts {
			s.leases.answer(key, result{ID: r.ID, Outcome: outcomeRetry, Error: "the operator's cache is behind"})
			return
		}
		s.log.Info("The cache is behind; reconciling now, and again when it has caught up", "object", key, "after", r.After)
	}
	if now != fresh {
		s.debts.add(key, ms)
	}
	admitted, err := s.admitsKey(ctx, key, r.Deleted)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		s.log.Error(err, "Cannot read the object for the predicates; trying again", "object", key)
		s.leases.answer(key, result{ID: r.ID, Outcome: outcomeRetry, Error: errorText(err)})
		return
	case !admitted:
		s.log.V(1).Info("The predicates do not pass the object", "object", key)
	case r.reason() == reasonBackfill:
		// Its lease is never held: in a busy queue it would keep urgent requests out of the window.
		s.enqueueLow(key)
	case s.recording.Load():
		s.leases.offer(key, r.ID)
		s.queue.Add(key)
		return
	default:
		s.queue.Add(key)
	}
	if ctx.Err() == nil {
		s.leases.answer(key, result{ID: r.ID, Outcome: outcomeDone})
	}
}

// repeat pays a debt. The cache is fresh by now, so an object that it lacks is gone.
func (s *Subscription) repeat(ctx context.Context, key reconcile.Request) {
	if admitted, err := s.admitsKey(ctx, key, true); err != nil {
		s.debts.add(key, marks{{}: {hidden: true, assumed: time.Now().Add(s.assumedLag)}})
	} else if admitted {
		s.queue.Add(key)
	}
}

// path gives the path of one of the controller's routes.
func (s *Subscription) path(route string) string {
	return "/v1/controllers/" + url.PathEscape(s.name) + route
}
