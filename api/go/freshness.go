package wakegraph

import (
	"context"
	"strconv"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// standing says whether the cache holds a request's changes.
type standing int

const (
	behind standing = iota
	// unsure is worth a reconcile now, and another once the cache is fresh. With
	// an informer for each namespace it is the rule, since those of the quiet
	// namespaces advance only with the API server's next bookmark.
	unsure
	fresh
)

func (s standing) String() string { return [...]string{"behind", "unsure", "fresh"}[s] }

// mark is the point that the cache of one kind must pass.
type mark struct {
	version   uint64
	informers []toolscache.SharedIndexInformer
	// hidden is set if the informers that matter cannot be found.
	hidden bool
	// assumed is when a cache that does not tell its version is taken to have passed.
	assumed time.Time
}

func (m mark) standing() standing {
	passed, hidden := 0, m.hidden
	for _, informer := range m.informers {
		held, known := holds(informer, m.version)
		if held || !known {
			passed++
		}
		hidden = hidden || !known
	}
	switch {
	case passed == len(m.informers) && !(hidden && time.Now().Before(m.assumed)):
		return fresh
	case passed > 0 || len(m.informers) == 0:
		return unsure
	default:
		return behind
	}
}

type marks map[clusterKind]mark

func (ms marks) standing() standing {
	worst := fresh
	for _, m := range ms {
		worst = min(worst, m.standing())
	}
	return worst
}

// await waits until the cache is no longer behind, for as long as patience.
func (ms marks) await(ctx context.Context, patience time.Duration) standing {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if now := ms.standing(); now != behind || time.Now().After(deadline) || !sleep(ctx, pause) {
			return now
		}
	}
}

// marksFor turns a request's `after` into marks. A kind that has no informer is
// read live or not at all, so its mark is passed from the start.
func (s *Subscription) marksFor(r request) marks {
	ms := marks{}
	for _, a := range r.After {
		version, err := strconv.ParseUint(a.ResourceVersion, 10, 64)
		m := mark{version: version, assumed: time.Now().Add(s.assumedLag)}
		if m.hidden = err != nil || a.Cluster != s.cluster || s.informers.opaque(); !m.hidden {
			m.informers = s.informers.olderThan(a.groupKind(), version)
		}
		ms[a.clusterKind] = m
	}
	return ms
}

// debts holds the objects that were enqueued before the cache was fresh. Each is
// owed another reconcile when it is, however long that takes. They need not
// outlive the process, because the next one starts with a new cache.
type debts struct {
	mu   sync.Mutex
	owed map[reconcile.Request]marks
}

func (d *debts) add(key reconcile.Request, ms marks) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for kind, earlier := range d.owed[key] {
		if later, ok := ms[kind]; !ok || later.version < earlier.version {
			ms[kind] = earlier
		}
	}
	d.owed[key] = ms
}

// pay enqueues the objects whose marks have been passed.
func (d *debts) pay(enqueue func(reconcile.Request)) {
	var due []reconcile.Request
	d.mu.Lock()
	for key, ms := range d.owed {
		if ms.standing() == fresh {
			delete(d.owed, key)
			due = append(due, key)
		}
	}
	d.mu.Unlock()
	for _, key := range due {
		enqueue(key)
	}
}
