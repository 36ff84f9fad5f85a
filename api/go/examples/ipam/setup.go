package ipam

import (
	_ "embed"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wakegraph.invalid/wakegraph"
)

//go:embed rules.yaml
var rules []byte

var notPaused = predicate.NewPredicateFuncs(func(claim client.Object) bool {
	_, paused := claim.GetAnnotations()["ipam.example.com/paused"]
	return !paused
})

// SetupWithRules adds a controller whose dependencies are stated in rules.yaml.
func SetupWithRules(mgr manager.Manager, options ...wakegraph.Option) error {
	options = append(options, wakegraph.WithRules(rules), wakegraph.WithPredicates(notPaused))
	return builder.ControllerManagedBy(mgr).
		For(&Claim{}, builder.WithPredicates(notPaused)).
		WatchesRawSource(wakegraph.Source(mgr, "ipam", options...)).
		Complete(&Reconciler{Client: mgr.GetClient()})
}

//go:embed recorded.yaml
var recordedRules []byte

// SetupWithRecording adds a controller that depends on whatever it reads.
func SetupWithRecording(mgr manager.Manager, options ...wakegraph.Option) error {
	options = append(options, wakegraph.WithRules(recordedRules), wakegraph.WithPredicates(notPaused))
	source := wakegraph.Source(mgr, "ipam", options...)
	return builder.ControllerManagedBy(mgr).
		For(&Claim{}, builder.WithPredicates(notPaused)).
		WatchesRawSource(source).
		Complete(source.Record(&Reconciler{Client: wakegraph.Client(mgr.GetClient())}))
}

// SetupAlone adds the controller without wakegraph. A claim that finds its pool
// full then stays unbound, even once there is room.
func SetupAlone(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&Claim{}, builder.WithPredicates(notPaused)).
		Complete(&Reconciler{Client: mgr.GetClient()})
}
