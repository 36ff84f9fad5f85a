package wakegraph

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"wakegraph.invalid/wakegraph/internal/require"
)

const briefLeaseRule = `{"kind": "Controller", "name": "maps", "for": "ConfigMap", "lease": "60ms"}`

func TestARequestIsEnqueuedAndThenDone(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	s := o.subscribe(t, f)
	f.frames <- `{"type": "from-the-future", "object": 7}`
	f.send(wake("1", "web"))
	f.awaitResult(t, "1", outcomeDone)
	o.assertEnqueued(t, "web", 1)
	o.stop()
	if len(s.debts.owed) != 0 || f.calls["requests"] != 1 {
		t.Errorf("debts %v after %d connections", s.debts.owed, f.calls["requests"])
	}
}

func TestOnlyPureBackfillHasLowPriority(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.subscribe(t, f)
	for name, c := range map[string]struct {
		causes   []cause
		priority int
	}{
		"backfill": {[]cause{{"backfill"}}, lowPriority},
		"mixed":    {[]cause{{"backfill"}, {"enter"}}, 0},
		"time":     {[]cause{{"time"}, {"backfill"}}, 0},
		"newer":    {[]cause{{"backfill"}, {"from-the-future"}}, 0},
		"unknown":  {nil, 0},
	} {
		r := wake(name, name)
		r.Causes = c.causes
		f.send(r)
		f.awaitResult(t, name, outcomeDone)
		if got := o.entries(name); !slices.Equal(got, []entry{{name, c.priority}}) {
			t.Errorf("%s was enqueued as %v", name, got)
		}
	}
}

func TestStoppingReleasesLeasesBeforeTheManagerReturns(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.rule = briefLeaseRule
	o.cache(t, &corev1.Secret{})
	o.subscribe(t, f)
	f.send(wake("1", "web", secretsAt("9")))
	f.awaitResult(t, "1", outcomeProgress)
	o.stop()
	if !f.holds(func() bool { return slices.Contains(f.results, result{ID: "1", Outcome: outcomeRelease}) }) {
		t.Error("the lease was not released")
	}
	o.assertEnqueued(t, "web", 0)
}

func TestAResultIsSentAgainUntilItArrives(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.refuse["results"] = http.StatusServiceUnavailable
	s := o.subscribe(t, f)
	f.send(wake("1", "web"))
	f.await(t, "two tries", func() bool { return f.calls["results"] >= 2 })
	f.change(func() { clear(f.refuse) })
	f.awaitResult(t, "1", outcomeDone)
	require.Eventually(t, "the lease to be forgotten", func() bool {
		s.leases.mu.Lock()
		defer s.leases.mu.Unlock()
		return len(s.leases.held) == 0
	})
}

func TestASilentStreamIsReplaced(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.subscribe(t, f, func(c *config) { c.silence = 100 * time.Millisecond })
	f.await(t, "a second connection", func() bool { return f.calls["requests"] >= 2 })
}

func TestLostRulesAreAppliedAgainAndEverythingIsEnqueued(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.cacheWeb(t)
	s := o.subscribe(t, f, WithRules([]byte(mapsRule)))
	require.Eventually(t, "the subscription", s.health.subscribed.Load)
	f.hangUp()
	f.await(t, "a second connection", func() bool { return f.calls["requests"] == 2 })
	f.send(wake("1", "other"))
	f.awaitResult(t, "1", outcomeDone)
	o.assertEnqueued(t, "web", 0)

	f.change(func() { f.rule = "" })
	f.hangUp()
	o.awaitEnqueued(t, "web", 1)
	f.await(t, "the rules", func() bool { return f.rule == mapsRule })
}

func TestRefusedRulesDoNotStopRequests(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.refuse["rules"] = http.StatusForbidden
	o.subscribe(t, f, WithRules([]byte(mapsRule)))
	f.send(wake("1", "web"))
	f.awaitResult(t, "1", outcomeDone)
}

func TestAControllerForAnotherKindIsNotSubscribedTo(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	o.subscribe(t, f, WithKind(&corev1.Secret{}))
	f.await(t, "two tries", func() bool { return f.calls["maps"] >= 2 })
	if f.holds(func() bool { return f.calls["requests"] > 0 }) {
		t.Error("it subscribed")
	}
}

func TestMistakesInTheOptionsFailTheStartAndNameTheCause(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	empty := filepath.Join(t.TempDir(), "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, options := range map[string][]Option{
		`"wakegraph:7420" is not a URL`: {WithServer("wakegraph:7420")},
		"no server":                     {WithServer(" , ")},
		"reading the token":             {WithTokenFile(empty + ".not")},
		"is empty":                      {WithTokenFile(empty)},
		"no PEM certificate":            {WithCAFile(empty)},
		`cluster "*"`:                   {WithCluster("*")},
		"not UTF-8":                     {WithCluster("\xff")},
		"predicate is nil":              {WithPredicates(nil)},
		"must be positive":              {WithFallbackPeriod(0)},
		"is for ConfigMap":              {WithKind(&corev1.Secret{}), WithRules([]byte(mapsRule))},
	} {
		err := o.source(f, options...).Start(context.Background(), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := o.subscribe(t, f).Start(context.Background(), nil); err == nil {
		t.Error("a source was started twice")
	}
}
