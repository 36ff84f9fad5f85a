package wakegraph

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"wakegraph.invalid/wakegraph/internal/require"
)

var often = WithFallbackPeriod(20 * time.Millisecond)

// cacheWeb puts the ConfigMap shop/web into the cache.
func (o *operator) cacheWeb(t *testing.T) {
	o.cache(t, &corev1.ConfigMap{})[0].Add(&corev1.ConfigMap{ObjectMeta: inShop("web", "2")})
	require.Eventually(t, "the cache", func() bool {
		return o.GetCache().Get(ctx, webKey.NamespacedName, &corev1.ConfigMap{}) == nil
	})
}

func TestEverythingIsEnqueuedPeriodicallyThoughTheServiceWasNeverReached(t *testing.T) {
	for name, option := range map[string]Option{"rules": WithRules([]byte(mapsRule)), "kind": WithKind(&corev1.ConfigMap{})} {
		t.Run(name, func(t *testing.T) {
			f, o := newFakeService(t), newOperator(t)
			f.refuse["rules"], f.refuse["maps"] = http.StatusBadGateway, http.StatusBadGateway
			o.cacheWeb(t)
			o.subscribe(t, f, often, option)
			o.awaitEnqueued(t, "web", 3)
			if got := o.entries("web")[0].priority; got != lowPriority {
				t.Errorf("priority %d", got)
			}
		})
	}
}

func TestWithNoKindTheFallbackSaysWhatItNeeds(t *testing.T) {
	_, err := newOperator(t).source(newFakeService(t)).ownObjects(ctx)
	if err == nil || !strings.Contains(err.Error(), "WithKind") {
		t.Errorf("got %v", err)
	}
}

func TestTheFallbackRunsOnlyWhileThereIsTrouble(t *testing.T) {
	for name, spoil := range map[string]func(*fakeService, *Subscription){
		"unreachable": func(f *fakeService, _ *Subscription) {
			f.refuse["requests"] = http.StatusServiceUnavailable
			f.hangUp()
		},
		"blind with no heartbeat": func(f *fakeService, _ *Subscription) {
			f.rule = `{"for": "ConfigMap", "blind": [{"cluster": "default", "kind": "Secret"}]}`
		},
		"rules refused": func(f *fakeService, _ *Subscription) {
			f.refuse["rules"] = http.StatusBadRequest
			f.hangUp()
		},
		"reports refused": func(f *fakeService, s *Subscription) {
			f.refuse["dependencies"] = http.StatusForbidden
			s.reports.add(webKey, nil, result{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, o := newFakeService(t), newOperator(t)
			o.cacheWeb(t)
			s := o.subscribe(t, f, often, WithRules([]byte(mapsRule)))
			awaitCalm := func() {
				require.Eventually(t, "three checks that enqueue nothing", func() bool {
					before, checks := len(o.entries("web")), 0
					f.change(func() { checks = f.calls["maps"] })
					f.await(t, "checks", func() bool { return f.calls["maps"] >= checks+3 })
					return s.trouble(context.Background()) == "" && len(o.entries("web")) == before
				})
			}
			awaitCalm()
			f.change(func() { spoil(f, s) })
			o.awaitEnqueued(t, "web", len(o.entries("web"))+10)
			f.change(func() { f.rule = mapsRule; clear(f.refuse) })
			awaitCalm()
		})
	}
}

func TestAKindWithNoInformerIsListedLive(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.refuse["requests"] = http.StatusServiceUnavailable
	o.subscribe(t, f, often)
	o.awaitEnqueued(t, "live-1", 1)
	o.awaitEnqueued(t, "live-2", 1)
	if n := o.informerCount(); n != 0 {
		t.Errorf("%d informers were started", n)
	}
}

func TestTheKindIsReadFromEveryFormOfRule(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	for rules, want := range map[string]string{
		"kind: Controller\nname: maps\nfor: Claim.ipam.example.com":                      "Claim.ipam.example.com",
		"# first\n---\nkind: Controller\nname: other\nfor: Pod\n---\n" + mapsRule:        "ConfigMap",
		"- {kind: EdgeType, name: maps}\n- {kind: Controller, name: maps, for: [Event]}": "Event",
		"{kind: Controller, name: maps, for: {kind: Deployment, labels: a=b}}":           "Deployment.apps",
		`[{"kind": "Controller", "name": "maps", "for": {"kind": ["Ingress"]}}]`:         "Ingress.networking.k8s.io",
		`{"kind": "EdgeType"} {"kind": "Controller", "name": "maps", "for": "Branch."}`:  "Branch",
	} {
		s := o.source(f, WithRules([]byte(rules)))
		if err := s.learnKindOffline(); err != nil || s.kind.Load() == nil || s.kind.Load().String() != want {
			t.Errorf("%q gave %v, %v", rules, s.kind.Load(), err)
		}
	}
}
