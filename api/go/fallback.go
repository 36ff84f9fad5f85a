package wakegraph

import (
	"context"
	"net/http"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// health is what decides whether the service can be relied on.
type health struct {
	subscribed   atomic.Bool
	blind        atomic.Bool
	rulesRefused atomic.Bool
	// forgotten is set from when the service is found without the controller or
	// its rules until every object has been enqueued. It has woken nothing for
	// them meanwhile, and the rule may ask for no backfill.
	forgotten atomic.Bool
}

// trouble is why wakes may be held up.
type trouble string

const (
	disconnected   trouble = "disconnected"
	rulesRefused   trouble = "rules-refused"
	notAnswering   trouble = "not-answering"
	serviceBlind   trouble = "blind"
	reportsFailing trouble = "reports-failing"
	rulesMissing   trouble = "rules-missing"
)

var troubles = []trouble{disconnected, rulesRefused, notAnswering, serviceBlind, reportsFailing, rulesMissing}

func (s *Subscription) setBlind(kinds []clusterKind) {
	blind := len(kinds) > 0
	if s.health.blind.Swap(blind) == blind {
		return
	}
	if blind {
		s.log.Info("The service is not in sync with kinds that the controller needs", "kinds", kinds)
	} else {
		s.log.Info("The service is in sync")
	}
}

// fallBack enqueues every object once a period while wakes may be held up.
func (s *Subscription) fallBack(ctx context.Context) {
	for sleep(ctx, wait.Jitter(s.fallback, 0.1)) {
		if reason := s.trouble(ctx); reason == "" {
			s.recoverForgotten(ctx)
		} else if ctx.Err() == nil {
			s.enqueueAll(ctx, reason)
		}
	}
}

// trouble says why wakes may be held up, or gives "".
func (s *Subscription) trouble(ctx context.Context) trouble {
	ctx, cancel := context.WithTimeout(ctx, max(s.fallback, s.patience))
	defer cancel()
	switch {
	case !s.health.subscribed.Load():
		return disconnected
	case s.health.rulesRefused.Load() && s.applyRules(ctx) != nil:
		return rulesRefused
	// A busy stream has no heartbeats, and so no news of blindness.
	case s.describe(ctx) != nil:
		return notAnswering
	case s.health.blind.Load():
		return serviceBlind
	case s.reports.areFailing():
		return reportsFailing
	}
	return ""
}

func (s *Subscription) recoverForgotten(ctx context.Context) {
	if !s.health.forgotten.Swap(false) {
		return
	}
	recovered := false
	if s.scope.Load().unknown == nil {
		recovered = s.enqueueAll(ctx, rulesMissing)
	} else if err := s.service.call(ctx, http.MethodPost, s.path("/wake"), map[string]bool{"all": true}, nil); err == nil {
		recovered = true
	} else if ctx.Err() == nil {
		s.log.Error(err, "Cannot have the service wake every object")
	}
	if !recovered {
		s.health.forgotten.Store(true)
	}
}

// enqueueAll enqueues the objects that the rule's `for` and the predicates pass,
// and says whether it reached all of them.
func (s *Subscription) enqueueAll(ctx context.Context, reason trouble) bool {
	s.meters.fallbacks.WithLabelValues(string(reason)).Inc()
	objects, err := s.ownObjects(ctx)
	scope := s.scope.Load()
	if scope.unknown != nil {
		s.log.Error(scope.unknown, "The fallback enqueues nothing, so wakes wait for the service", "reason", reason)
		return false
	}
	count := 0
	for key, object := range objects {
		if scope.selector.Matches(labels.Set(object.GetLabels())) && s.admits(object) {
			s.enqueueLow(reconcile.Request{NamespacedName: key})
			count++
		}
	}
	if err == nil {
		s.log.Info("Enqueued every object", "reason", reason, "count", count)
	} else if ctx.Err() == nil {
		s.log.Error(err, "Cannot enqueue every object", "reason", reason)
	}
	return err == nil
}
