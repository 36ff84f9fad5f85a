package wakegraph

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// leases tracks the leases that this process holds: it renews them, sends their
// results in batches, and releases what is left at the end.
//
// A result that never arrives loses nothing. The lease runs out, and the service
// delivers the request again.
type leases struct {
	send func(context.Context, []result) error
	log  logr.Logger
	// stirred tells run that there is a result to send, or a new term.
	stirred chan struct{}

	mu sync.Mutex
	// held has one lease for each object: the service grants another only once
	// the last has ended.
	held map[reconcile.Request]*lease
	// term is how long a lease lasts without a word.
	term time.Duration
}

type lease struct {
	// result has outcomeProgress until the lease is answered.
	result
	// offered is set while the lease waits for the object's next reconcile.
	offered bool
}

const defaultTerm = 30 * time.Second

func newLeases(send func(context.Context, []result) error, log logr.Logger) *leases {
	return &leases{
		send:    send,
		log:     log,
		stirred: make(chan struct{}, 1),
		held:    map[reconcile.Request]*lease{},
		term:    defaultTerm,
	}
}

// setTerm takes the `lease` of the controller's rule.
func (l *leases) setTerm(text string) {
	term, err := time.ParseDuration(text)
	if text == "" {
		term = defaultTerm
	} else if err != nil {
		term = 3 * time.Second // The service knows more units than Go. Renewing early is harmless.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.term = term
	l.stir()
}

func (l *leases) stir() {
	select {
	case l.stirred <- struct{}{}:
	default:
	}
}

func (l *leases) hold(key reconcile.Request, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[key] = &lease{result: result{ID: id, Outcome: outcomeProgress}}
}

// offer leaves a lease for the next reconcile of its object to answer.
func (l *leases) offer(key reconcile.Request, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[key]; held != nil && held.ID == id {
		held.offered = true
	}
}

// take returns the id of the lease on offer, or "". A reconcile calls it on
// entry only: a lease offered later is for a change that it may not have read.
func (l *leases) take(key reconcile.Request) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.held[key]
	if held == nil || !held.offered {
		return ""
	}
	held.offered = false
	return held.ID
}

// answer ends a lease, unless it is over or answered already.
func (l *leases) answer(key reconcile.Request, r result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[key]; held != nil && held.ID == r.ID && held.Outcome == outcomeProgress {
		held.result = r
		l.stir()
	}
}

// run sends results and renewals until ctx ends.
func (l *leases) run(ctx context.Context) {
	var pause backoff
	for renewed := time.Now(); ; {
		due := renewed.Add(l.renewalPeriod())
		select {
		case <-ctx.Done():
			return
		case <-l.stirred:
		case <-time.After(time.Until(due)):
		}
		var unanswered outcome
		started := time.Now()
		if !started.Before(due) {
			unanswered = outcomeProgress
		}
		if err := l.flush(ctx, unanswered); err != nil {
			if ctx.Err() == nil && pause.delay == 0 {
				l.log.Error(err, "Cannot send results; trying again")
			}
			sleep(ctx, pause.next(err))
			l.stir()
			continue
		}
		pause.reset()
		if unanswered != "" {
			renewed = started
		}
	}
}

func (l *leases) renewalPeriod() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(l.term/3, 10*time.Millisecond)
}

// releaseAll sends the last results, and hands back every other lease so that
// the next leader need not wait for it to run out.
func (l *leases) releaseAll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := l.flush(ctx, outcomeRelease); err != nil {
		l.log.Error(err, "Cannot release the leases; they will run out")
	}
}

// flush sends the results that are ready and, if unanswered is not empty, that
// outcome for every other lease.
func (l *leases) flush(ctx context.Context, unanswered outcome) error {
	var batch []result
	ended := map[reconcile.Request]*lease{}
	l.mu.Lock()
	for key, held := range l.held {
		if held.Outcome != outcomeProgress {
			batch, ended[key] = append(batch, held.result), held
		} else if unanswered != "" {
			batch = append(batch, result{ID: held.ID, Outcome: unanswered})
		}
	}
	l.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	if err := l.send(ctx, batch); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, held := range ended {
		if l.held[key] == held {
			delete(l.held, key)
		}
	}
	return nil
}
