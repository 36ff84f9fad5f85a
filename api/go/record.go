package wakegraph

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Record wraps the reconciler of the controller that watches s. What each
// reconcile reads through [Client] or [Reader] is reported to the service, which
// wakes the object when any of it changes, appears or goes away.
//
// The service then also learns how each of its requests ended. The reconciler's
// result, error or panic reaches the controller as it was. Reports are sent in the
// background, also after an error or a panic, and again until they arrive.
func (s *Subscription) Record(reconciler reconcile.Reconciler) reconcile.Reconciler {
	s.recording.Store(true)
	return reconcile.Func(func(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
		reads := &readSet{seen: map[dependency]struct{}{}, warnOfFields: s.warnOfFields}
		// Only a panic leaves this answer standing.
		answer := result{ID: s.leases.take(key), Outcome: outcomeRetry, Error: "the reconciler panicked"}
		// A failure is reported too: what it lacked may appear long before its next retry.
		defer func() { s.reports.add(key, reads.list(), answer) }()

		res, err := reconciler.Reconcile(context.WithValue(ctx, readSetKey{}, reads), key)
		if err == nil || errors.Is(err, reconcile.TerminalError(nil)) {
			answer.Outcome, answer.Error = outcomeDone, ""
		} else {
			answer.Error = errorText(err)
		}
		return res, err
	})
}

// warnOfFields tells, once for each kind, what the service cannot: which List is
// the reason that a controller depends on more than it reads.
func (s *Subscription) warnOfFields(list dependency, fields []string) {
	kind := schema.GroupKind{Group: list.Group, Kind: list.Kind}
	if _, warned := s.warnedOfFields.LoadOrStore(kind, true); !warned {
		s.log.Info("A List is recorded without its field selector, so more objects wake the reader; the rule's `reported` can filter them",
			"kind", kind.String(), "fields", fields)
	}
}

// errorText keeps a batch of results small.
func errorText(err error) string { return fmt.Sprintf("%.1000s", err) }

type readSetKey struct{}

// readSet is what one reconcile has read, on any number of goroutines. An object
// read in two states is in it twice, as the older may have been acted on.
type readSet struct {
	warnOfFields func(list dependency, fields []string)

	mu   sync.Mutex
	seen map[dependency]struct{}
}

// readSetOf gives nil outside a recorded reconcile.
func readSetOf(ctx context.Context) *readSet {
	reads, _ := ctx.Value(readSetKey{}).(*readSet)
	return reads
}

func (r *readSet) add(read dependency) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[read] = struct{}{}
}

func (r *readSet) list() []dependency {
	r.mu.Lock()
	defer r.mu.Unlock()
	reads := make([]dependency, 0, len(r.seen))
	for read := range r.seen {
		reads = append(reads, read)
	}
	return reads
}
