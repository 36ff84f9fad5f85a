package wakegraph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// scope is which objects of the controller's kind are within its rule's `for`.
type scope struct {
	selector labels.Selector
	// unknown says why only the service can tell. The selector is then nil.
	unknown error
}

// newScope reads a `for`. It evaluates no `where`: a cached object may lack
// fields that the service sees, so even the same CEL could give another answer.
func newScope(end any, cluster string) *scope {
	fields, _ := end.(map[string]any)
	if named, ok := fields["cluster"].(string); ok && named != "*" && named != cluster {
		return &scope{selector: labels.Nothing()}
	}
	for field, value := range fields {
		if value != nil && field != "kind" && field != "cluster" && field != "labels" {
			return &scope{unknown: fmt.Errorf("only the service can evaluate the `%s` of the rule's `for`; state it in WithPredicates instead", field)}
		}
	}
	selector, err := parseSelector(fields["labels"])
	if err != nil {
		return &scope{unknown: fmt.Errorf("reading the `labels` of the rule's `for`: %w", err)}
	}
	return &scope{selector: selector}
}

// parseSelector reads a string, a label map or a LabelSelector.
func parseSelector(value any) (labels.Selector, error) {
	switch value := scalarsAsText(value).(type) {
	case nil:
		return labels.Everything(), nil
	case string:
		return labels.Parse(value)
	default:
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		var set labels.Set
		if json.Unmarshal(text, &set) == nil {
			return labels.SelectorFromSet(set), nil
		}
		var selector metav1.LabelSelector
		decoder := json.NewDecoder(bytes.NewReader(text))
		// A misspelt field would otherwise select everything.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&selector); err != nil {
			return nil, err
		}
		return metav1.LabelSelectorAsSelector(&selector)
	}
}

// scalarsAsText reads numbers and booleans as text and drops null fields, as the service does.
func scalarsAsText(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			if field != nil {
				fields[key] = scalarsAsText(field)
			}
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = scalarsAsText(item)
		}
		return items
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
