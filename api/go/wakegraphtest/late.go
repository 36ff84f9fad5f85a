package wakegraphtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// A Finding is a watch that an operator lacks: it wrote to its objects long after
// a change that they depend on, with nothing fresher to explain it.
type Finding struct {
	// Group and Kind are those of the objects that were not woken.
	Group string `json:"group"`
	Kind  string `json:"kind"`
	// Manager is the operator's field manager.
	Manager string `json:"manager"`
	// EdgeType leads to the objects that changed, in these Fields.
	EdgeType string   `json:"edgeType"`
	Fields   []string `json:"fields"`
	// Count is how many reactions were late, and Longest the worst delay, such as "63s".
	Count    int       `json:"count"`
	Longest  string    `json:"longest"`
	Examples []Example `json:"examples"`
	// Rule is a wakegraph Controller, as YAML, that ends the delay.
	Rule string `json:"rule"`
	// Go is the controller-runtime watch that ends it.
	Go string `json:"go"`
}

// An Example is one late reaction.
type Example struct {
	Object  Ref    `json:"object"`
	Changed Ref    `json:"changed"`
	Delay   string `json:"delay"`
}

// A Ref identifies an object.
type Ref struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (f Finding) String() string {
	text := fmt.Sprintf("%s does not wake %s over edge type %s", f.Manager, schema.GroupKind{Group: f.Group, Kind: f.Kind}, f.EdgeType)
	if len(f.Fields) > 0 {
		text += " for a change of " + strings.Join(f.Fields, ", ")
	}
	for _, it := range f.Examples {
		text += fmt.Sprintf("\n\t%s was written %s after %s changed", it.Object, it.Delay, it.Changed)
	}
	return strings.TrimSpace(text + "\n\n" + f.Go)
}

// OperatorConfig returns the config for the operator's manager.
//
// Writers are told apart by their field managers, and by default a process has
// only one. With this config the operator's is "operator", and what the test
// itself writes is never taken for a late reaction.
func (s *Service) OperatorConfig() *rest.Config {
	s.operatorNamed.Store(true)
	config := rest.CopyConfig(s.cluster)
	config.UserAgent = "operator"
	return config
}

// Late returns the missed wakes so far, once the service has caught up with the
// cluster. If it could not see everything, it returns them with an error.
func (s *Service) Late(ctx context.Context) ([]Finding, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reply struct {
		Items []Finding
		Blind []struct{ Group, Kind, Reason string }
	}
	err := s.catchUp(ctx)
	if err == nil {
		err = s.get(ctx, "/v1/late", &reply)
	}
	if err != nil {
		return nil, fmt.Errorf("asking wakegraph for missed wakes: %w", err)
	}
	if s.operatorNamed.Load() {
		test, _, _ := strings.Cut(cmp.Or(s.cluster.UserAgent, rest.DefaultKubernetesUserAgent()), "/")
		reply.Items = slices.DeleteFunc(reply.Items, func(f Finding) bool { return f.Manager == test && test != "operator" })
	}
	for _, it := range reply.Blind {
		// A CRD without a schema, and a namespace left out by a flag, are the suite's own choice.
		if it.Reason == "unknown-references" || it.Reason == "namespace" {
			continue
		}
		kind := schema.GroupKind{Group: it.Group, Kind: it.Kind}
		err = errors.Join(err, fmt.Errorf("wakegraph cannot tell of missed wakes for %s: %s", kind, it.Reason))
	}
	return reply.Items, err
}

// CheckLate returns an error that describes each of [Service.Late]'s findings, or
// nil if there is none.
func (s *Service) CheckLate(ctx context.Context) error {
	findings, err := s.Late(ctx)
	for _, f := range findings {
		err = errors.Join(err, fmt.Errorf("missed wake: %s", f))
	}
	return err
}
