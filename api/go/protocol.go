package wakegraph

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// clusterKind is one kind in one cluster.
type clusterKind struct {
	Cluster string `json:"cluster"`
	Group   string `json:"group"`
	Kind    string `json:"kind"`
}

func (k clusterKind) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// ref identifies an object.
type ref struct {
	clusterKind
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r ref) key() reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: r.Namespace, Name: r.Name}}
}

// frame is one line of a subscription.
type frame struct {
	Type  string        `json:"type"`
	Blind []clusterKind `json:"blind"`
	request
}

// request asks for one object to be reconciled, and leases it.
type request struct {
	ID      string  `json:"id"`
	Object  ref     `json:"object"`
	Attempt int     `json:"attempt"`
	Deleted bool    `json:"deleted"`
	After   []after `json:"after"`
	Causes  []cause `json:"causes"`
}

const (
	reasonBackfill = "backfill"
	// reasonUnknown stands for a lost cause, and for one from a newer service.
	reasonUnknown = "unknown"
)

var reasons = []string{
	"self", "enter", "update", "leave", "relink", "reported", "time", "timer", "retry", "manual",
	reasonBackfill, reasonUnknown,
}

// reason gives that of r's first cause, and backfill only if there is no other.
// Causes can be lost, so this may decide when to reconcile but never whether.
func (r request) reason() string {
	reason := reasonUnknown
	for _, c := range r.Causes {
		if !slices.Contains(reasons, c.Reason) {
			return reasonUnknown
		}
		if reason = c.Reason; reason != reasonBackfill {
			break
		}
	}
	return reason
}

// after is a version that a cache must have reached to hold a request's changes.
type after struct {
	clusterKind
	ResourceVersion string `json:"resourceVersion"`
}

type cause struct {
	Reason string `json:"reason"`
}

type outcome string

const (
	outcomeDone     outcome = "done"
	outcomeRetry    outcome = "retry"
	outcomeProgress outcome = "progress"
	outcomeRelease  outcome = "release"
)

// result answers a request.
type result struct {
	ID      string  `json:"id"`
	Outcome outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
}

// dependency is one read: of an object by name, or of a list by selector.
type dependency struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Selector is nil or a string. The empty string selects everything.
	Selector        any    `json:"selector,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
	UID             string `json:"uid,omitempty"`
	Absent          bool   `json:"absent,omitempty"`
}

const (
	allNamespaces = "*"
	// maxDependencies is the most that the service takes in one report.
	maxDependencies = 10_000
)

// report is what one reconcile read.
type report struct {
	Object    ref          `json:"object"`
	DependsOn []dependency `json:"dependsOn"`
}

// controllerInfo is what the service says of a Controller.
type controllerInfo struct {
	For   any           `json:"for"`
	Lease string        `json:"lease"`
	Blind []clusterKind `json:"blind"`
}

type rulesReply struct {
	Changed  []string `json:"changed"`
	Warnings []string `json:"warnings"`
}
