package wakegraph

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// reportSenders is how many reports are in flight at once. The service syncs
// concurrent writes to disk together.
const reportSenders = 8

// reports sends what reconciles read, without holding up the workers. It keeps
// each object's latest report until the service has it.
//
// A report equal to the last is sent all the same: the service ignores one that
// comes before it has seen the object, and then wakes the object to get another.
type reports struct {
	send   func(context.Context, reconcile.Request, []dependency) error
	leases *leases
	log    logr.Logger

	mu sync.Mutex
	// queue gives an object to one sender at a time, which keeps its reports in
	// order. It is nil until run.
	queue   workqueue.TypedDelayingInterface[reconcile.Request]
	pending map[reconcile.Request]*pendingReport
	failing map[reconcile.Request]bool
}

type pendingReport struct {
	reads []dependency
	// answer waits for the report, so that a request is not done before its
	// dependencies are safe. Its ID is empty if there is no lease.
	answer result
}

func newReports(send func(context.Context, reconcile.Request, []dependency) error, l *leases, log logr.Logger) *reports {
	return &reports{
		send:    send,
		leases:  l,
		log:     log,
		pending: map[reconcile.Request]*pendingReport{},
		failing: map[reconcile.Request]bool{},
	}
}

func (r *reports) add(key reconcile.Request, reads []dependency, answer result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier := r.pending[key]; earlier != nil && answer.ID == "" {
		answer = earlier.answer
	}
	r.pending[key] = &pendingReport{reads: reads, answer: answer}
	if r.queue != nil {
		r.queue.Add(key)
	}
}

func (r *reports) areFailing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.failing) > 0
}

// run sends reports until ctx ends.
func (r *reports) run(ctx context.Context) {
	r.mu.Lock()
	r.queue = workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{})
	for key := range r.pending {
		r.queue.Add(key)
	}
	r.mu.Unlock()
	var senders wait.Group
	for range reportSenders {
		senders.Start(func() { r.sendAll(ctx) })
	}
	<-ctx.Done()
	r.queue.ShutDown()
	senders.Wait()
}

func (r *reports) sendAll(ctx context.Context) {
	var pause backoff
	for {
		key, shutDown := r.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		err := r.sendOne(ctx, key)
		r.queue.Done(key)
		switch status := statusOf(err); {
		case err == nil:
			pause.reset()
		case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge:
			// The fault is this report's, and must not slow the others down.
			r.queue.AddAfter(key, time.Minute)
		default:
			r.queue.Add(key)
			sleep(ctx, pause.next(err))
		}
	}
}

func (r *reports) sendOne(ctx context.Context, key reconcile.Request) error {
	r.mu.Lock()
	sending := r.pending[key]
	r.mu.Unlock()
	if sending == nil {
		return nil
	}
	err := r.send(ctx, key, sending.reads)
	if ctx.Err() != nil {
		return ctx.Err() // The lease is left to be released.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		if len(r.failing) == 0 && !errors.Is(err, errNotSubscribed) {
			r.log.Error(err, "Cannot report dependencies; trying again", "object", key)
		}
		r.failing[key] = true
		r.leases.answer(key, result{ID: sending.answer.ID, Outcome: outcomeRetry, Error: errorText(err)})
		return err
	}
	delete(r.failing, key)
	if r.pending[key] == sending {
		delete(r.pending, key)
	}
	r.leases.answer(key, sending.answer)
	return nil
}

var errNotSubscribed = errors.New("not subscribed")

func (s *Subscription) sendReport(ctx context.Context, key reconcile.Request, reads []dependency) error {
	// Until then the rules may not be in place, nor the kind known.
	if !s.health.subscribed.Load() {
		return errNotSubscribed
	}
	kind := s.kind.Load()
	object := ref{clusterKind{s.cluster, kind.Group, kind.Kind}, key.Namespace, key.Name}
	return s.service.call(ctx, http.MethodPost, s.path("/dependencies"), newReport(object, reads), nil)
}

func newReport(object ref, reads []dependency) report {
	// Never nil: an empty list is what clears the last one.
	others := make([]dependency, 0, len(reads))
	for _, read := range reads {
		// The rule's `self` covers the object. Its own status writes would look like stale reads.
		itself := read.Group == object.Group && read.Kind == object.Kind &&
			read.Namespace == object.Namespace && read.Name == object.Name
		if !itself {
			others = append(others, read)
		}
	}
	if len(others) > maxDependencies {
		others = wholeKinds(others)
	}
	return report{Object: object, DependsOn: others}
}

// wholeKinds covers reads with one entry for each kind among them.
func wholeKinds(reads []dependency) []dependency {
	var kinds []dependency
	seen := map[dependency]bool{}
	for _, read := range reads {
		kind := dependency{Group: read.Group, Kind: read.Kind, Namespace: allNamespaces, Selector: ""}
		if !seen[kind] {
			kinds, seen[kind] = append(kinds, kind), true
		}
	}
	return kinds
}
