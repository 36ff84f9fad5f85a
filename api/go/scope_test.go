package wakegraph

import (
	"net/http"
	"testing"

	"wakegraph.invalid/wakegraph/internal/require"
)

// cacheTiers caches the ConfigMaps "in" and "out", which differ in every label.
func (o *operator) cacheTiers(t *testing.T) {
	in, out := activeMap("in"), activeMap("out")
	in.Labels = map[string]string{"tier": "web", "version": "1.10", "on": "yes", "ready": "true", "shard": "1000000"}
	out.Labels = map[string]string{"tier": "db", "version": "1.1", "on": "true", "old": ""}
	o.cacheMaps(t, in, out)
}

func TestTheFallbackKeepsWithinTheRulesFor(t *testing.T) {
	for fields, want := range map[string][2]int{
		"cluster: default":                         {1, 1},
		"cluster: hub":                             {0, 0},
		"labels: {}":                               {1, 1},
		"labels: tier=web":                         {1, 0},
		"labels: 'tier in (web, edge),!old'":       {1, 0},
		"labels: {tier: web}":                      {1, 0},
		"labels: {version: 1.10}":                  {1, 0},
		"labels: {on: yes}":                        {1, 0},
		"labels: {matchLabels: {ready: true}}":     {1, 0},
		"labels: {matchLabel: {tier: web}}":        {0, 0},
		"where: self.metadata.labels.tier == \"\"": {0, 0},
		"labels: {matchExpressions: [{key: old, operator: DoesNotExist}]}": {1, 0},
	} {
		t.Run(fields, func(t *testing.T) {
			f, o := newFakeService(t), newOperator(t)
			f.refuse["rules"] = http.StatusBadGateway
			o.cacheTiers(t)
			rule := "kind: Controller\r\nname: maps\r\nfor:\r\n  kind: ConfigMap\r\n  " + fields
			o.subscribe(t, f, WithRules([]byte(rule))).enqueueAll(ctx, "a test")
			o.assertEnqueued(t, "in", want[0])
			o.assertEnqueued(t, "out", want[1])
		})
	}
}

func TestTheFallbackRemembersTheServicesRule(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.rule = `{"for": {"kind": "ConfigMap", "labels": {"ready": true, "shard": 1000000}}}`
	o.cacheTiers(t)
	s := o.subscribe(t, f, often)
	require.Eventually(t, "the subscription", s.health.subscribed.Load)
	f.change(func() { f.refuse["maps"] = http.StatusBadGateway })
	o.awaitEnqueued(t, "in", 3)
	o.assertEnqueued(t, "out", 0)
}

func TestAServiceThatLackedARuleWithAWhereIsAskedToWakeItsObjects(t *testing.T) {
	f, o := newFakeService(t), newOperator(t)
	f.rule = ""
	o.cacheTiers(t)
	o.subscribe(t, f, WithRules([]byte(`{"kind": "Controller", "name": "maps", "for": {"kind": "ConfigMap", "where": "has(self.data)"}}`)))
	f.await(t, "the wake", func() bool { return f.calls["wake"] == 1 })
	o.assertEnqueued(t, "out", 0)
}
