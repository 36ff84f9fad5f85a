package wakegraph

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// learnKindOffline finds the kind of the controller's objects in the options. A
// source is not told it, and the fallback cannot count on asking the service.
func (s *Subscription) learnKindOffline() error {
	if s.object != nil {
		gvk, err := apiutil.GVKForObject(s.object, s.mgr.GetScheme())
		if err != nil {
			return err
		}
		s.kind.Store(&schema.GroupKind{Group: gvk.Group, Kind: gvk.Kind})
	}
	if end := findController(s.rules, s.name); kindText(end) != "" {
		return s.learnFor(end)
	}
	return nil
}

// learnFor takes the kind and the scope from the `for` of the controller's rule.
func (s *Subscription) learnFor(end any) error {
	kind, err := s.resolveKind(kindText(end))
	if err != nil {
		return err
	}
	// The scope comes first, so that whoever finds the kind finds its scope too.
	s.scope.Store(newScope(end, s.cluster))
	s.kind.Store(kind)
	return nil
}

// resolveKind refuses another kind than the one known, whose requests would name
// the wrong objects.
func (s *Subscription) resolveKind(text string) (*schema.GroupKind, error) {
	name, group, qualified := strings.Cut(text, ".")
	if known := s.kind.Load(); known != nil {
		if name != known.Kind || (qualified && group != known.Group) {
			return nil, fmt.Errorf("controller %s is for %s, but this operator reconciles %s", s.name, text, known)
		}
		return known, nil
	}
	if !qualified {
		var ok bool
		if group, ok = builtinGroup(name, clientgoscheme.Scheme, s.mgr.GetScheme()); !ok {
			return nil, fmt.Errorf("cannot tell the group of %q; write `for` as Kind.group, or use WithKind", text)
		}
	}
	return &schema.GroupKind{Group: group, Kind: name}, nil
}

// kindText reads a `for`: a kind, a list of one, or a map that has either as `kind`.
func kindText(end any) string {
	switch end := end.(type) {
	case string:
		return end
	case []any:
		if len(end) > 0 {
			return kindText(end[0])
		}
	case map[string]any:
		return kindText(end["kind"])
	}
	return ""
}

// builtinGroup finds the group of one of Kubernetes' own kinds, which rules may
// write without it.
func builtinGroup(kind string, schemes ...*runtime.Scheme) (string, bool) {
	for _, scheme := range schemes {
		var groups []string
		for gvk := range scheme.AllKnownTypes() {
			builtin := !strings.Contains(gvk.Group, ".") || strings.HasSuffix(gvk.Group, ".k8s.io")
			if gvk.Kind == kind && builtin && gvk.Group != "extensions" {
				groups = append(groups, gvk.Group)
			}
		}
		if len(groups) > 0 {
			return slices.Min(groups), true // Event is in two, and means the core one.
		}
	}
	return "", false
}
