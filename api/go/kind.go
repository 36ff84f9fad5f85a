package wakegraph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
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
		s.kind.Store(new(gvk.GroupKind()))
	}
	if rule, ok := findController(s.rules, s.name); ok && kindText(rule.For) != "" {
		return s.learnKind(rule)
	}
	return nil
}

// learnKind takes the kind from the controller's rule. It refuses another kind
// than the one known, whose requests would name the wrong objects.
func (s *Subscription) learnKind(rule controllerInfo) error {
	text := kindText(rule.For)
	name, group, qualified := strings.Cut(text, ".")
	if known := s.kind.Load(); known != nil {
		if name != known.Kind || (qualified && group != known.Group) {
			return fmt.Errorf("controller %s is for %s, but this operator reconciles %s", s.name, text, known)
		}
		return nil
	}
	if !qualified {
		var ok bool
		if group, ok = builtinGroup(name, clientgoscheme.Scheme, s.mgr.GetScheme()); !ok {
			return fmt.Errorf("cannot tell the group of %q; write `for` as Kind.group, or use WithKind", text)
		}
	}
	s.kind.Store(&schema.GroupKind{Group: group, Kind: name})
	return nil
}

// findController looks for one Controller among rules. Mistakes in them are for
// the service to report.
func findController(rules []byte, name string) (controllerInfo, bool) {
	documents := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(rules), 4096)
	for {
		var document json.RawMessage
		if documents.Decode(&document) != nil {
			return controllerInfo{}, false
		}
		if !bytes.HasPrefix(document, []byte("[")) {
			document = slices.Concat([]byte("["), document, []byte("]"))
		}
		var list []controllerInfo
		_ = json.Unmarshal(document, &list) // It fills in all that has the right type.
		for _, rule := range list {
			if rule.Kind == "Controller" && rule.Name == name {
				return rule, true
			}
		}
	}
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
